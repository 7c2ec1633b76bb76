"""Streams, events, timers and contexts."""

import asyncio
import gc
import weakref

import numpy as np
import pytest
from support.gates import eventually, held, settle
from support.raw_driver import LEGACY_STREAM, PER_THREAD_STREAM, RawDriver

import cudawrap as cw

SLOW_US = 10_000


@pytest.fixture
def driver():
    driver = RawDriver()
    driver.use_device(0)
    return driver


class Foreign:
    """Another library's stream."""

    def __init__(self, driver):
        self.driver, self.handle = driver, driver.stream()

    def __cuda_stream__(self):
        return 0, self.handle

    def __del__(self):
        self.driver.cuStreamDestroy(self.handle)


def stays_busy(work):
    return not any(work.done() for _ in range(10))


def test_with_blocks_nest_and_unwind():
    default, outer, inner = cw.current_stream(), cw.Stream(), cw.Stream(priority=-1)
    with outer as entered:
        with pytest.raises(KeyError), inner, inner:
            assert cw.current_stream() is inner
            raise KeyError
        assert cw.current_stream() is entered is outer
    assert cw.current_stream() is default
    assert default.__cuda_stream__() == (0, LEGACY_STREAM)


def test_each_asyncio_task_has_its_own_current_stream():
    async def task():
        with cw.Stream() as own:
            await asyncio.sleep(0)
            return cw.current_stream() is own

    async def main():
        return await asyncio.gather(task(), task())

    assert asyncio.run(main()) == [True, True]


def test_a_stream_does_not_block_the_default_stream(kernels):
    stream = cw.Stream()
    with held(kernels, stream):
        assert cw.ones(4).get().sum() == 4
        assert stays_busy(stream)
    stream.synchronize()
    assert stream.done()


@pytest.mark.parametrize("through", ["event", "stream"])
def test_one_stream_can_wait_for_another(kernels, through):
    first, second = cw.Stream(), cw.Stream()
    with held(kernels, first):
        second.wait(first.record() if through == "event" else first)
        assert stays_busy(second)
    second.synchronize()


def test_an_event_marks_the_work_before_it_only(kernels):
    stream, event = cw.Stream(), cw.Event()
    assert event.done()
    event.record(stream)
    with held(kernels, stream):
        event.synchronize()
        assert event.done()
        event.record(stream)
        assert stays_busy(event)
    event.synchronize()


def test_an_event_and_a_stream_cover_earlier_transfers(kernels):
    a, stream = cw.zeros(1 << 16, np.int32), cw.Stream()
    for value, wait in enumerate([stream.synchronize, lambda: stream.record().synchronize()], 1):
        out = np.zeros(a.shape, np.int32)
        kernels["slow_fill"][4, 128, stream](a, value, a.size, SLOW_US)
        a.get_async(out, stream=stream)
        wait()
        assert np.all(out == value)


def test_a_timer_covers_the_work_of_its_block(kernels):
    a, stream = cw.zeros(1, np.int32), cw.Stream()
    with cw.timer(stream=stream) as timer:
        kernels["slow_fill"][1, 1, stream](a, 1, 1, SLOW_US)
        with pytest.raises(ValueError, match="after its `with` block"):
            timer.ms  # noqa: B018
    assert timer.ms >= 0.9 * SLOW_US / 1000
    assert stream.done()


def test_misused_events_say_what_is_wrong():
    timed, unrecorded = cw.Event(timing=True), cw.Event(timing=True)
    timed.record()
    with pytest.raises(ValueError, match="timing=True"):
        cw.current_stream().record().elapsed_ms(timed)
    with pytest.raises(ValueError, match="recorded"):
        timed.elapsed_ms(unrecorded)
    with pytest.raises(ValueError, match="not been recorded"):
        cw.Stream().wait(unrecorded)


def test_wrap_gives_one_stream_for_a_handle_and_keeps_its_owner(driver):
    foreign = Foreign(driver)
    stream, owner = cw.Stream.wrap(foreign), weakref.ref(foreign)
    assert cw.Stream.wrap(foreign.handle) is stream and stream.handle == foreign.handle
    del foreign
    assert cw.ones(4, stream=stream).get().sum() == 4
    assert owner()
    del stream
    assert not owner()


def test_wrap_knows_cudawraps_own_streams():
    own = cw.Stream()
    assert cw.Stream.wrap(own) is cw.Stream.wrap(own.handle) is own
    assert cw.Stream.wrap(0) is cw.Stream.wrap(LEGACY_STREAM) is cw.current_stream()


@pytest.mark.parametrize("kind", ["object", "per thread"])
def test_foreign_streams_are_ordered_like_any_other(kernels, driver, kind):
    a, own = cw.zeros(8, np.int32), cw.Stream()
    foreign = Foreign(driver) if kind == "object" else cw.Stream.wrap(PER_THREAD_STREAM)
    kernels["slow_fill"][1, 8, own](a, 1, 8, SLOW_US)
    kernels["slow_add"][1, 8, foreign](a, 1, 8, SLOW_US)
    assert a.get(stream=own).tolist() == [2] * 8


@pytest.mark.parametrize(
    ("bad", "error"), [(None, TypeError), ("1", TypeError), (-1, ValueError), (7, ValueError)]
)
def test_wrap_refuses_what_is_no_stream(bad, error):
    with pytest.raises(error, match="stream"):
        cw.Stream.wrap(bad)


def test_a_context_of_ones_own(kernels, driver):
    primary = driver.get("cuCtxGetCurrent")
    with cw.Context(0) as context:
        a, stream = cw.zeros(8, np.int32), cw.Stream()
        kernels["slow_add"][1, 8, stream](a, 1, 8, SLOW_US)
    assert context.device == a.device == cw.Device(0)
    with pytest.raises(ValueError, match="another context"):
        a.get(stream=cw.Stream())
    del context
    outside = cw.zeros(8, np.int32)
    outside[...] = a
    assert a.get().tolist() == outside.get().tolist() == [1] * 8
    assert driver.get("cuCtxGetCurrent") == primary


def test_a_context_goes_with_the_last_thing_made_in_it(fake):
    cw.Device(1).synchronize()  # starts the primary context, which pinned buffers belong to
    settle()
    before = fake.contexts
    with cw.Context(1):
        a, stream = cw.ones(1 << 16), cw.Stream()
        a.get_async(stream=stream).result()
    del stream
    settle()
    assert fake.contexts == before + 1
    del a
    gc.collect()
    assert eventually(lambda: fake.contexts == before)


def test_another_librarys_current_context_is_left_alone(fake, driver):
    theirs = driver.get("cuCtxCreate", 0, 1)
    try:
        assert cw.ones(1 << 16, stream=cw.Stream()).get().all()
        cw.memory.trim()
        assert driver.get("cuCtxGetCurrent") == theirs
    finally:
        driver.cuCtxDestroy(theirs)


def test_a_stream_selects_its_device(fake):
    stream = cw.Stream(device=1)
    with stream:
        assert cw.current_device() == cw.empty(1).device == cw.Device(1)
    with pytest.raises(ValueError, match="on device 1"):
        cw.empty(1).get(stream=stream)


def test_a_cluster_launch_is_ordered(kernels):
    if cw.current_device().compute_capability < (9, 0):
        pytest.skip("needs clusters")
    ranks = cw.empty(8, np.int32)
    kernels["slow_fill"][1, 8, cw.Stream()](ranks, -1, 8, SLOW_US)
    kernels["cluster_ranks"].configure(8, 1, cluster=4, stream=cw.Stream())(ranks)
    assert ranks.get().tolist() == [0, 1, 2, 3] * 2


def test_a_cooperative_launch_is_ordered(kernels):
    arrived, counts = cw.ones(1, np.int32), cw.empty(64, np.int32)
    kernels["slow_fill"][1, 1, cw.Stream()](arrived, 0, 1, SLOW_US)
    kernels["count_blocks"].configure(64, 32, cooperative=True, stream=cw.Stream())(arrived, counts)
    assert counts.get().tolist() == [64] * 64
