"""Work on an array takes effect in the order of issue, and unrelated work overlaps."""

import numpy as np
import pytest
from support.gates import Gate, settle, warm_up
from support.raw_driver import RawDriver

import cudawrap as cw

N = 1024
STAGED = 1 << 16
SLOW_US = 10_000


@pytest.fixture
def streams(kernels):
    warm_up(kernels)
    settle()
    return cw.Stream(), cw.Stream()


def ready(size=N, value=0):
    array = cw.full(size, value, np.int32)
    cw.synchronize()
    return array


READS = {
    "get": lambda kernels, a: a.get(),
    "get_async": lambda kernels, a: a.get_async().result(),
    "strided get": lambda kernels, a: a[::-2].get(),
    "copy": lambda kernels, a: a.copy().get(),
    "element": lambda kernels, a: a[-1],
}
WRITES = {
    "set": lambda kernels, a: a.set(np.full(a.size, 2, np.int32)),
    "set_async": lambda kernels, a: a.set_async(np.full(a.size, 2, np.int32)),
    "fill": lambda kernels, a: a.fill(2),
    "assignment": lambda kernels, a: a.__setitem__(..., cw.full_like(a, 2)),
    "kernel": lambda kernels, a: kernels["fill"][4, 128](a, 2, a.size),
}


@pytest.mark.parametrize("size", [N, STAGED])
@pytest.mark.parametrize("read", READS)
def test_a_read_follows_a_slow_write(kernels, streams, read, size):
    a = ready(size)
    kernels["slow_fill"][4, 128, streams[0]](a, 1, size, SLOW_US)
    with streams[1]:
        assert np.all(READS[read](kernels, a) == 1)


@pytest.mark.parametrize("size", [N, STAGED])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_follows_a_slow_read(kernels, streams, write, size):
    a, seen = ready(size, 1), ready(size)
    kernels["slow_copy"][4, 128, streams[0]](a, seen, size, SLOW_US)
    with streams[1]:
        WRITES[write](kernels, a)
        assert np.all(a.get() == 2)
    assert np.all(seen.get() == 1)


@pytest.mark.parametrize("write", WRITES)
def test_a_write_follows_a_slow_write(kernels, streams, write):
    a = ready()
    kernels["slow_fill"][4, 128, streams[0]](a, 1, N, SLOW_US)
    with streams[1]:
        WRITES[write](kernels, a)
    streams[1].synchronize()
    cw.synchronize()
    assert np.all(a.get() == 2)


@pytest.mark.parametrize("release", ["del", "free"])
@pytest.mark.parametrize("size", [N, 300 << 18], ids=["kept as a spare", "given to the driver"])
def test_memory_is_not_reused_while_another_stream_reads_it(kernels, streams, release, size):
    seen = ready()
    with streams[0]:
        a = cw.empty(size, np.int32)
        a[:N] = 1
    kernels["slow_copy"][4, 128, streams[1]](a, seen, N, SLOW_US)
    if release == "free":
        a.free()
    del a
    with streams[0]:
        successor = cw.empty(size, np.int32)
        successor[:N] = 2
        assert np.all(successor[:N].get() == 2)
    assert np.all(seen.get() == 1)


def test_work_outlives_its_stream(kernels, streams):
    a = ready()
    kernels["slow_fill"][4, 128, cw.Stream()](a, 1, N, SLOW_US)
    assert np.all(a.get() == 1)


def test_work_outlives_a_foreign_stream(kernels, streams):
    a, seen, driver = ready(value=1), ready(), RawDriver()
    driver.use_device(0)
    handle = driver.stream()
    kernels["slow_copy"][4, 128, cw.Stream.wrap(handle)](a, seen, N, SLOW_US)
    driver.cuStreamDestroy(handle)
    del a
    assert np.all(seen.get() == 1)
    cw.memory.trim()


def test_two_readers_overlap(kernels, streams):
    a, seen = ready(value=1), ready()
    with Gate(kernels, streams[0], reading=a):
        kernels["copy"][4, 128, streams[1]](a, seen, N)
        assert np.all(seen.get(stream=streams[1]) == 1)


def test_a_readonly_view_counts_as_a_read(kernels, streams):
    a, seen = ready(value=1), ready()
    with Gate(kernels, streams[0], reading=a):
        kernels["add"].with_signature("void*, int32, int64")[1, 1, streams[1]](a.readonly(), 0, 0)
        kernels["copy"][4, 128, streams[1]](a, seen, N)
        streams[1].synchronize()


def test_disjoint_slices_overlap(kernels, streams):
    a = ready()
    with Gate(kernels, streams[0]):
        for start in range(0, N // 2, 16):
            kernels["add"][1, 16, streams[0]](a[start : start + 16], 1, 16)
        kernels["add"][4, 128, streams[1]](a[N // 2 :], 2, N // 2)
        assert np.all(a[N // 2 :].get(stream=streams[1]) == 2)
    assert np.all(a[: N // 2].get() == 1)


def test_slices_that_share_one_element_are_ordered(kernels, streams):
    a = ready()
    with Gate(kernels, streams[0]):
        kernels["fill"][1, 32, streams[0]](a[:11], 1, 11)
        kernels["add"][1, 32, streams[1]](a[10:20], 2, 10)
        assert not any(streams[1].done() for _ in range(10))
    assert a[9:12].get().tolist() == [1, 3, 2]


def test_a_stream_does_not_wait_for_later_unrelated_work(kernels, streams):
    a = ready()
    kernels["fill"][4, 128, streams[0]](a, 1, N)
    with Gate(kernels, streams[0]):
        kernels["add"][4, 128, streams[1]](a, 1, N)
        assert np.all(a.get(stream=streams[1]) == 2)


def test_a_new_array_does_not_wait_for_a_dropped_one(kernels, streams):
    with Gate(kernels, streams[0], reading=ready()), streams[1]:
        assert np.all(cw.ones(N, np.int32).get() == 1)


def test_an_unfinished_transfer_holds_up_only_its_own_bytes(kernels, streams):
    a = ready(2 * STAGED)
    with Gate(kernels, streams[0]):
        transfer = a[:STAGED].set_async(np.ones(STAGED, np.int32), stream=streams[0])
        kernels["fill"][4, 128, streams[1]](a[STAGED:], 2, STAGED)
        streams[1].synchronize()
        assert not transfer.done()
    assert np.array_equal(a.get(), np.repeat([1, 2], STAGED))


def test_many_slices_keep_their_order(kernels, streams):
    a = ready()
    kernels["slow_fill"][1, 1, streams[0]](ready(), 0, 0, SLOW_US)
    for i in np.random.default_rng(0).permutation(N)[:200]:
        kernels["fill"][1, 1, streams[0]](a[i : i + 1], 1, 1)
    assert a.get(stream=streams[1]).sum() == 200


def test_many_slices_take_a_bounded_number_of_events(kernels, streams, fake):
    a = ready(5000)
    before = fake.events
    for i in range(a.size):
        kernels["fill"][1, 1, streams[i % 2]](a[i : i + 1], i, 1)
    assert fake.events - before < 50
    assert np.array_equal(a.get(), np.arange(a.size))


def test_one_stream_never_waits_for_itself(kernels, streams, fake):
    with streams[0]:
        a = ready()
        before = fake.cuStreamWaitEvent
        for _ in range(10):
            kernels["add"][1, 32](a, 1, N)
    assert fake.cuStreamWaitEvent == before


def test_a_program_with_one_stream_records_no_events(run_on_fake):
    run_on_fake("""
        import cudawrap as cw
        from support import compile_kernels
        from support.fake import Fake

        a, kernels = cw.zeros(8, "i4"), compile_kernels()
        kernels["slow_add"][1, 8](a, 1, 8, 1000)
        assert Fake().cuEventRecord == 0
        assert a.get(stream=cw.Stream()).tolist() == [1] * 8
    """)


def test_borrowed_work_is_ordered_before_and_after(kernels, streams):
    a, seen, driver = ready(), ready(), RawDriver()
    driver.use_device(0)
    kernels["slow_fill"][4, 128, streams[0]](a, 1, N, SLOW_US)
    with a[8:].borrow(stream=streams[1]) as address:
        kernels["slow_fill"][1, 1, streams[1]](seen, 0, 0, SLOW_US)
        driver.cuMemsetD32Async(address, 2, N - 8, streams[1].handle)
    assert a.get(stream=streams[0]).tolist() == [1] * 8 + [2] * (N - 8)


def test_borrowing_a_readonly_view_overlaps_with_readers(kernels, streams):
    a = ready()
    with Gate(kernels, streams[0], reading=a), a.readonly().borrow(stream=streams[1]):
        streams[1].synchronize()


def test_a_borrowed_array_cannot_be_freed():
    a = ready()
    with a.borrow(), pytest.raises(BufferError, match="borrow"):
        a.free()
    a.free()
    with pytest.raises(ValueError, match="free"), a.borrow():
        pass
