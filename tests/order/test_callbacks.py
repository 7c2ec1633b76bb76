"""Stream callbacks, and `await`."""

import asyncio
import gc
import sys
import threading
import weakref

import numpy as np
import pytest
from support.gates import LIMIT_US, eventually, held

import cudawrap as cw

pytestmark = pytest.mark.threads
N = 1 << 16
SLOW_US = 10_000


async def wait_for(work):
    return await asyncio.wait_for(asyncio.ensure_future(work), LIMIT_US / 1e6)


def test_callbacks_run_in_order_after_the_work_before_them(kernels):
    stream, calls = cw.Stream(), []
    with held(kernels, stream):
        for i in range(100):
            stream.add_callback(lambda i=i: calls.append((i, threading.get_ident())))
        assert not any(stream.done() or calls for _ in range(100))
    stream.synchronize()
    assert [i for i, _ in calls] == list(range(100))
    assert threading.get_ident() not in {thread for _, thread in calls}


def test_a_callback_follows_an_earlier_transfer(kernels):
    a, stream, out, seen = cw.zeros(N, np.int32), cw.Stream(), np.zeros(N, np.int32), []
    kernels["slow_fill"][4, 128, stream](a, 1, N, SLOW_US)
    a.get_async(out, stream=stream)
    stream.add_callback(lambda: seen.append(out.sum()))
    cw.synchronize()
    assert seen == [N]


def test_a_stream_is_not_done_while_its_callback_runs_but_its_work_goes_on():
    stream, released = cw.Stream(), threading.Event()
    stream.add_callback(lambda: released.wait(LIMIT_US / 1e6) or 1 / 0)
    assert cw.ones(N, stream=stream).get_async(stream=stream).result().all()
    assert not stream.done()
    released.set()
    stream.synchronize()
    assert stream.done()


@pytest.mark.parametrize(
    "wait",
    [cw.Stream.synchronize, lambda stream: cw.synchronize(), lambda s: asyncio.run(wait_for(s))],
    ids=["stream", "device", "await"],
)
def test_a_wait_raises_once_what_a_callback_raised(wait):
    stream, later = cw.Stream(), []
    stream.add_callback(lambda: {}["missing"])
    stream.add_callback(stream.synchronize)
    stream.add_callback(lambda: later.append(1))
    with pytest.raises(KeyError, match="missing") as raised:
        wait(stream)
    assert later == [1] and raised.traceback[-1].name == "<lambda>"
    wait(stream)


def test_no_failure_is_lost(monkeypatch):
    stream, printed = cw.Stream(), []
    monkeypatch.setattr(sys, "unraisablehook", lambda lost: printed.append(lost.exc_type))
    stream.add_callback(lambda: 1 / 0)
    stream.add_callback(sys.exit)
    with pytest.raises(ZeroDivisionError):
        stream.synchronize()
    assert printed == [SystemExit]
    cw.Stream().add_callback(lambda: [][0])
    assert eventually(lambda: printed == [SystemExit, IndexError])


CALLS = {
    "download": lambda a, stream: a.get(stream=stream),
    "transfer": lambda a, stream: a.get_async(stream=stream).result(),
    "allocate and free": lambda a, stream: a.copy(stream=stream).free(),
    "pinned": lambda a, stream: a.copy(memory="pinned").get(),
    "own stream": lambda a, stream: (stream.synchronize(), stream.done()),
    "event": lambda a, stream: stream.record().synchronize(),
    "device": lambda a, stream: cw.synchronize(),
    "trim": lambda a, stream: cw.memory.trim(),
    "another callback": lambda a, stream: (stream.add_callback(gc.collect), stream.synchronize()),
    "await the stream": lambda a, stream: asyncio.run(wait_for(stream)),
    "await a transfer": lambda a, stream: asyncio.run(wait_for(a.get_async(stream=stream))),
}


@pytest.mark.parametrize("call", CALLS)
def test_cudawrap_works_inside_a_callback(kernels, call):
    a, stream, finished = cw.zeros(N, np.int32), cw.Stream(), []

    def callback():
        kernels["slow_add"][4, 128, stream](a, 1, N, SLOW_US)
        CALLS[call](a, stream)
        finished.append(a[0])

    stream.add_callback(callback)
    stream.synchronize()
    assert finished == [1]


def test_two_callbacks_may_wait_for_each_others_streams():
    first, second, both = cw.Stream(), cw.Stream(), threading.Barrier(2, timeout=LIMIT_US / 1e6)
    first.add_callback(lambda: (both.wait(), second.synchronize(), both.wait()))
    second.add_callback(lambda: (both.wait(), first.synchronize(), both.wait()))
    cw.synchronize()
    assert not both.broken


def test_a_pending_callback_blocks_neither_frees_nor_a_full_launch_queue(kernels):
    a, stream, calls = cw.zeros(1, np.int32), cw.Stream(), []
    kernels["slow_add"][1, 1, stream](a, 0, 1, SLOW_US)
    stream.add_callback(lambda: calls.append(1))
    cw.empty(8, memory="managed").free()
    add = kernels["add"][1, 1, stream]
    for _ in range(5000):
        add(a, 1, 1)
    stream.synchronize()
    assert (a.item(), calls) == (5000, [1])


def test_a_callback_is_let_go_once_it_has_run():
    a, stream = cw.ones(1), cw.Stream()
    alive = weakref.ref(a)
    stream.add_callback(a.get)
    del a
    stream.synchronize()
    assert not alive()


def test_a_callback_must_be_callable():
    with pytest.raises(TypeError, match="callable"):
        cw.Stream().add_callback(None)


def test_await_leaves_the_loop_free(kernels):
    stream = cw.Stream()

    async def main():
        with held(kernels, stream):
            waiting = asyncio.ensure_future(stream)
            await asyncio.sleep(0.01)
            assert not waiting.done()
        await wait_for(waiting)

    asyncio.run(main())
    assert stream.done()


def test_a_cancelled_await_does_no_harm(kernels):
    stream = cw.Stream()

    async def main():
        await asyncio.wait_for(asyncio.ensure_future(stream), 0.01)

    with held(kernels, stream), pytest.raises(TimeoutError):
        asyncio.run(main())
    stream.synchronize()


def test_awaiting_a_transfer_does_not_wait_for_callbacks(kernels):
    a, stream, released = cw.zeros(N, np.int32), cw.Stream(), threading.Event()
    kernels["slow_fill"][4, 128, stream](a, 1, N, 5 * SLOW_US)
    transfer = a.get_async(stream=stream)
    stream.add_callback(lambda: released.wait(2 * LIMIT_US / 1e6))
    try:
        assert asyncio.run(wait_for(transfer)).all()
    finally:
        released.set()


def test_await_works_in_an_exit_handler(run_on_fake):
    result = run_on_fake("""
        import asyncio, atexit

        async def report():
            print((await cw.ones(1 << 16).get_async()).sum(), await cw.Stream())

        atexit.register(lambda: loop.run_until_complete(report()))
        import cudawrap as cw

        loop = asyncio.new_event_loop()
    """)
    assert (result.stdout, result.stderr) == ("65536.0 None\n", "")
