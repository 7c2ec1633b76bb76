"""GPUs and hosts that are unlike the one that cudawrap is measured on. The fake stands in."""

import pytest

import cudawrap as cw

EVERYDAY_WORK = """
    import warnings
    import numpy as np
    import cudawrap as cw
    from support import compile_kernels
    from support.limits import room_for

    add = compile_kernels()["add"]
    for count in 8, 10_000, 1 << 18:
        host = np.arange(count, dtype="i4")
        for memory in "device", "pinned", "managed":
            with cw.Stream():
                a = cw.to_device(host, memory=memory)
                add[1, 32](a, 1, count)
            a[::2] = host[::2] + 1
            for _ in range(3):
                assert np.array_equal(a.get(), host + 1)
            assert np.array_equal(a[::-3].get_async().result(), host[::-3] + 1)
            assert np.array_equal(a.copy(device=1).get(), host + 1)
            a.free()
        with cw.pinned(host):
            assert np.array_equal(cw.to_device(host).get(), host)

    graph, a, result = cw.Graph(), cw.ones(64, "i4"), np.zeros(32, "i4")
    graph.add_memcpy(result, a[::2])
    graph.launch()
    cw.synchronize()
    assert result.sum() == 32
    del graph, a

    warnings.filterwarnings("ignore", "the device's memory is full")
    with room_for(1 << 20):
        arrays = [cw.full(1 << 17, i, "i4") for i in range(5)]
        assert cw.memory.stats().spilled
        assert [a.copy()[-1] for a in arrays] == list(range(5))
    del arrays
    cw.memory.trim()
    stats = cw.memory.stats()
    assert (stats.in_use, stats.cached, stats.spilled) == (0, 0, 0), stats
"""


@pytest.mark.parametrize(
    "settings",
    [
        {"host_pointer_usable": False},
        {"host_registration": False},
        {"pools_supported": False},
        {"peer_copies_arrive": False},
        {"reads_pageable_late": True},
        {"integrated": True},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_everyday_work(run_on_fake, settings):
    run_on_fake(EVERYDAY_WORK, **settings)


def test_memory_that_another_library_registered_at_another_address_is_refused(run_on_fake):
    script = """
        import numpy as np, pytest
        import cudawrap as cw
        from support.raw_driver import RawDriver

        host, other = np.zeros(1024, "i4"), RawDriver()
        other.use_device(0)
        other.cuMemHostRegister(host, host.nbytes, 0)
        with pytest.raises(ValueError, match="can't reach the pinned memory"):
            cw.from_pointer(host.ctypes.data, host.shape, host.dtype)
    """
    run_on_fake(script, host_pointer_usable=False)


@pytest.mark.parametrize("arrive", [True, False])
def test_a_pair_of_devices_is_tried_once(run_on_fake, arrive):
    script = f"""
        import numpy as np
        import cudawrap as cw
        from support.fake import Fake

        host = np.arange(9 << 20, dtype="i4")
        source, target = cw.to_device(host), cw.empty(host.size, "i4", device=1)
        for _ in range(3):
            target.fill(0)
            target.set(source)
            assert np.array_equal(target.get(), host)
        assert Fake().cuMemcpyPeerAsync == {4 if arrive else 1}
    """
    run_on_fake(script, peer_copies_arrive=arrive)


@pytest.mark.parametrize("scope", ["cw.Device(0)", "cw.Stream()", "cw.Context(0)"])
def test_small_uploads_keep_their_bytes_until_the_driver_has_read_them(run_on_fake, scope):
    script = f"""
        import numpy as np
        import cudawrap as cw

        with {scope}:
            a, host = cw.empty((400, 1000), "i4"), np.empty(1000, "i4")
            for i in range(400):
                host[:] = i
                a[i].set(host)
            assert np.array_equal(a.get(), np.repeat(np.arange(400), 1000).reshape(a.shape))
    """
    run_on_fake(script, reads_pageable_late=True)


@pytest.mark.parametrize("first", range(3), ids=["default", "own", "per thread"])
def test_a_wait_frees_only_the_bytes_of_the_uploads_that_it_covers(run_on_fake, first):
    script = f"""
        import random
        import numpy as np
        import cudawrap as cw
        from support.raw_driver import PER_THREAD_STREAM
        from support.threads import together

        random.seed(0)
        which = {first}
        streams = [cw.current_stream(), cw.Stream(), cw.Stream.wrap(PER_THREAD_STREAM)]
        probes, arrays = [cw.zeros(1, stream=stream) for stream in streams], []
        for i in range(1000):
            which = random.randrange(3) if i % 4 == 0 and i > 20 else which
            stream = streams[which]
            arrays.append(cw.to_device(np.full(100, i), stream=stream))
            waits = [stream.synchronize, lambda: probes[which].get(stream=stream), int]
            waits.append(lambda: together(lambda _: streams[2].synchronize(), 1))
            random.choice(waits)()
        assert [set(array.get()) for array in arrays] == [{{i}} for i in range(1000)]
    """
    run_on_fake(script, reads_pageable_late=True)


def test_an_integrated_gpu_does_not_spill_into_its_own_memory(run_on_fake):
    script = """
        import pytest
        import cudawrap as cw

        kept = cw.ones(10 << 20, "u1")
        with pytest.raises(cw.OutOfMemoryError, match="shares the host's memory"):
            cw.empty(10 << 20, "u1")
        assert kept.resident
    """
    run_on_fake(script, integrated=True, memory_size=16 << 20)


@pytest.mark.parametrize("code", [226, 721, 810])
def test_errors_that_end_cuda_say_so(fake, code):
    fake.fail_call(result=code, function="cuMemsetD8Async")
    with pytest.raises(cw.DriverError, match="CUDA is lost for this process"):
        cw.zeros(8)
