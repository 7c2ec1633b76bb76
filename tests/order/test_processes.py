"""Forks, the interpreter's exit, and kernel faults."""

import pytest

PRELUDE = """
    import os, sys, threading, time, warnings
    import numpy as np
    import pytest
    import cudawrap as cw
    from support import compile_kernels

    kernels = compile_kernels()
"""


def test_a_forked_child_is_refused_and_harms_nothing(run_script):
    result = run_script(
        PRELUDE
        + """
    warnings.simplefilter("ignore", DeprecationWarning)
    values = np.arange(1 << 20, dtype=np.int32)
    a, stream, event, context = cw.to_device(values), cw.Stream(), cw.Event(), cw.Context(0)
    pinned, managed = (cw.ones(8, memory=memory) for memory in ("pinned", "managed"))
    add = kernels["slow_add"][4, 128, stream]
    a.get()
    results = [a.get(), a.get(), a.get_async().result()]  # recycled pages, and new ones
    small = a[:8].get()
    add(a, 1, a.size, 200_000)
    transfer = a.get_async(stream=stream)
    parent = os.getpid()
    stream.add_callback(lambda: print("callback in the parent:", os.getpid() == parent))

    if not os.fork():
        for use in (
            a.get, a.copy, a.free, a.get_async, a.borrow().__enter__, pinned.get, managed.get,
            lambda: a.ptr, lambda: a.fill(0), lambda: a.set(values), lambda: add(a, 1, 1, 0),
            lambda: cw.empty(a.size, np.int32), lambda: cw.Context(0), cw.Stream, cw.Event,
            stream.synchronize, stream.done, stream.record, lambda: stream.add_callback(print),
            event.record, event.synchronize, transfer.result, context.synchronize,
            cw.synchronize, cw.init, cw.memory.stats, cw.memory.trim,
            a.__dlpack__, lambda: np.asarray(pinned), lambda: np.asarray(managed),
        ):
            with pytest.raises(cw.Error, match="fork.*spawn"):
                use()
        assert not cw.is_available()
        assert all(np.array_equal(result, values) for result in results)
        assert small.tolist() == list(range(8))
        results[0][:] = -1
        del use, a, stream, event, context, pinned, managed, add, transfer, results
        sys.exit()

    assert os.wait()[1] == 0
    assert all(np.array_equal(result, values) for result in results)
    assert np.array_equal(transfer.result(), values + 1)
    del results
    assert np.array_equal(a.get(), values + 1)
    assert pinned.get().sum() == managed.get().sum() == 8
    """
    )
    assert (result.stdout, result.stderr) == ("callback in the parent: True\n", "")


def test_a_child_forked_before_cuda_was_used_can_use_it(run_on_fake):
    run_on_fake("""
        import os, sys
        import cudawrap as cw

        if not os.fork():
            sys.exit(int(cw.ones(4).get().sum() != 4))
        assert os.wait()[1] == 0
    """)


def test_spawned_workers_work_and_forked_ones_say_why_not(run_on_fake):
    run_on_fake("""
        import multiprocessing
        import pytest
        import cudawrap as cw

        def work():
            return cw.ones(4).get().sum()

        if __name__ == "__main__":
            work()
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(work) == 4
            with multiprocessing.get_context("fork").Pool(1) as pool:
                with pytest.raises(cw.Error, match="spawn"):
                    pool.apply(work)
    """)


def test_exit_finishes_callbacks_and_transfers_silently(run_script, tmp_path):
    path = tmp_path / "downloaded"
    result = run_script(
        PRELUDE
        + f"""
    stream, context = cw.Stream(), cw.Context(0)
    kept = [cw.ones(8, memory=memory) for memory in ("device", "pinned", "managed")]
    kept += [cw.ones(8, device=context), cw.Event(), kept]
    a = cw.zeros(1 << 18, np.int32)
    kernels["slow_fill"][4, 128, stream](a, 7, a.size, 100_000)
    a.get_async(np.memmap({str(path)!r}, np.int32, "w+", shape=a.shape), stream=stream)
    stream.add_callback(lambda: print(a[0]))

    def again():
        stream.add_callback(again)

    again()
    kernels["slow_fill"][1, 1](cw.empty(1, np.int32), 0, 1, 200_000)
    """
    )
    assert (result.stdout, result.stderr) == ("7\n", "")
    assert path.read_bytes() == (7).to_bytes(4, "little") * (1 << 18)


@pytest.mark.threads
def test_exit_with_busy_daemon_threads_is_silent(run_script):
    result = run_script(
        PRELUDE
        + """
    warnings.simplefilter("ignore", RuntimeWarning)
    cw.memory.set_limit(80 << 20)
    large = np.zeros(8 << 20, np.int32)
    a = cw.zeros(1024, np.int32)
    hoard = [cw.empty_like(large) for _ in range(3)]
    jobs = [
        lambda: kernels["add"][1, 32](a, 1, 32) or a.get(),
        lambda: kernels["slow_add"][1, 32](a, 1, 32, 3000) or cw.synchronize(),
        lambda: cw.to_device(large).get(),
        lambda: a.get_async().result(),
        lambda: cw.Stream().add_callback(lambda: a.get()) or time.sleep(0.001),
        lambda: [each.fill(0) for each in hoard],
    ]
    started = threading.Barrier(len(jobs) + 1)

    def repeat(job):
        with cw.Stream():
            job()
            started.wait()
            while True:
                job()

    for job in jobs:
        threading.Thread(target=repeat, args=(job,), daemon=True).start()
    started.wait()
    time.sleep(0.05)
    """
    )
    assert (result.stdout, result.stderr) == ("", "")


def test_a_callback_failure_that_no_one_saw_is_printed_at_exit(run_on_fake):
    result = run_on_fake("""
        import cudawrap as cw

        stream = cw.Stream()
        stream.add_callback(lambda: 1 / 0)
        cw.current_stream().add_callback(lambda: [][0])
    """)
    assert "ZeroDivisionError" in result.stderr and "IndexError" in result.stderr


def test_a_fault_says_that_cuda_is_lost_and_nothing_hangs(run_script):
    result = run_script(
        PRELUDE
        + """
    import asyncio

    async def wait_for(work):
        await work

    a, stream = cw.zeros(1 << 18, np.int32), cw.Stream()
    fault = kernels["fault"][1, 1, stream]
    kernels["fault"].attributes
    from support.gates import Gate, warm_up

    warm_up(kernels)
    gate = Gate(kernels, stream).__enter__()
    fault()
    event = stream.record()
    stream.add_callback(lambda: print("a callback ran after the fault"))
    transfer = a.get_async(stream=stream)
    gate.open()
    for use in (
        lambda: asyncio.run(wait_for(stream)), lambda: asyncio.run(wait_for(transfer)),
        stream.synchronize, event.synchronize, transfer.result, a.get, a[:1].get, fault,
        lambda: cw.zeros(1 << 28), cw.synchronize, cw.memory.trim,
    ):
        with pytest.raises(cw.DriverError, match="lost for this process.*CUDAWRAP_SYNC=1") as info:
            use()
        assert info.value.name == "CUDA_ERROR_ILLEGAL_ADDRESS"
    del a, stream, event, transfer, gate
    """
    )
    assert (result.stdout, result.stderr) == ("", "")


def test_cudawrap_sync_names_the_kernel_that_faulted(run_script):
    run_script(
        PRELUDE
        + """
    kernels["slow_fill"][1, 1](cw.empty(1, np.int32), 0, 1, 20_000)
    assert cw.current_stream().done()
    with pytest.raises(cw.DriverError, match="the kernel that faulted is fault"):
        kernels["fault"][1, 1]()
    """,
        env={"CUDAWRAP_SYNC": "1"},
    )
