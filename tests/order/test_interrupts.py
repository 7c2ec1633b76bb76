"""Ctrl-C ends every long wait, and what it interrupted stays usable."""

import asyncio
import queue
import signal
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from support.gates import LIMIT_US, Gate, settle, warm_up
from support.limits import ignore_spill_warning, room_for
from support.raw_driver import RawDriver

import cudawrap as cw

pytestmark = [ignore_spill_warning, pytest.mark.threads]
N = 1 << 16


class Interrupted(Exception):
    """Stands for KeyboardInterrupt, which would end the whole run if it came late."""


def interrupt():
    raise Interrupted


@contextmanager
def ctrl_c(handler=interrupt):
    """Only the block is interrupted, so one that does not wait raises nothing."""
    armed = True

    def handle_once(*ignored):
        nonlocal armed
        if armed:
            armed = False
            handler()

    before = signal.signal(signal.SIGINT, handle_once)
    targets = queue.SimpleQueue()  # so that the signal can't come while the thread is being started

    def send():
        target = targets.get()
        time.sleep(0.02)
        while armed:  # ThreadSanitizer queues signals itself, so one may not arrive
            signal.pthread_kill(target, signal.SIGINT)
            time.sleep(0.01)

    timer = threading.Thread(target=send)
    timer.start()
    try:
        targets.put(threading.get_ident())
        yield
    finally:
        armed = False
        timer.join()
        signal.signal(signal.SIGINT, before)


async def wait_for(work):
    await work


def elapsed(a, stream):
    with cw.timer() as timer:
        pass
    return timer.ms


def after_transfer(action):
    """A strided one, since a dense one into recycled pages is queued, and blocks nothing."""
    return lambda a, stream: (a[::2].get_async(), action(a, stream))


WAITS = {
    "stream": lambda a, stream: stream.synchronize(),
    "device": lambda a, stream: cw.synchronize(),
    "event": lambda a, stream: stream.record().synchronize(),
    "timer": elapsed,
    "small get": lambda a, stream: a[:8].get(),
    "large get": lambda a, stream: a.get(),
    "large set": lambda a, stream: a[::2].set(np.ones(N // 2, np.int32)),
    "result": lambda a, stream: a.get_async().result(),
    "await": lambda a, stream: asyncio.run(wait_for(stream)),
    "trim": lambda a, stream: cw.memory.trim(),
    "work after a transfer": after_transfer(lambda a, stream: a.fill(1)),
    "free after a transfer": after_transfer(lambda a, stream: a.free()),
}


@pytest.fixture
def stream(kernels):
    warm_up(kernels)
    settle()
    return cw.Stream()


@pytest.mark.parametrize("wait", WAITS)
def test_a_wait_for_a_kernel(kernels, stream, wait):
    a = cw.zeros(N, np.int32)
    with Gate(kernels, stream), stream:
        kernels["add"][4, 128](a, 1, N)
        with pytest.raises(Interrupted), ctrl_c():
            WAITS[wait](a, stream)
    assert np.all(a.get() == 1) and np.all(a[:8].get() == 1)
    stream.synchronize()


@pytest.mark.parametrize("work", ["launch", "fill", "copy", "upload", "larger upload"])
def test_work_on_a_full_queue(kernels, stream, work):
    a, b, host = cw.zeros(8, np.int32), cw.zeros(8, np.int32), np.ones(8, np.int32)
    larger = cw.zeros(4096, np.int32)
    queue = {
        "launch": lambda: kernels["add"][1, 8](a, 1, 8),
        "fill": lambda: a.fill(1),
        "copy": lambda: a.set(b),
        "upload": lambda: a.set(host),
        "larger upload": lambda: larger.set(np.ones(larger.size, np.int32)),
    }[work]
    queued = 0
    with Gate(kernels, stream), stream:
        for _ in range(1000 if work == "launch" else 100):
            queue()
            queued += 1
        with pytest.raises(Interrupted), ctrl_c():
            for _ in range(2000):
                queue()
                queued += 1
    assert queued <= 1020
    if work == "launch":
        assert a[0] == queued


def test_a_wait_for_a_callback(stream):
    released = threading.Event()
    stream.add_callback(lambda: released.wait(LIMIT_US / 1e6) or 1 / 0)
    with pytest.raises(Interrupted), ctrl_c():
        stream.synchronize()
    released.set()
    stream.synchronize()


@pytest.mark.parametrize("wait", [cw.synchronize, cw.memory.trim])
def test_a_wait_for_another_librarys_work(kernels, stream, wait):
    driver = RawDriver()
    driver.use_device(0)
    module = driver.get("cuModuleLoadData", kernels.cubin)
    function, foreign = driver.get("cuModuleGetFunction", module, b"gate"), driver.stream()
    gate = Gate(kernels, stream)
    gate.flags[:] = 0, -1
    driver.launch(function, foreign, gate.address, 0, gate.address + 4, LIMIT_US, block=1)
    try:
        with pytest.raises(Interrupted), ctrl_c():
            wait()
    finally:
        gate.open()
    wait()
    assert gate.flags[1] == 1
    driver.cuStreamDestroy(foreign)
    driver.cuModuleUnload(module)


@pytest.mark.parametrize("need", ["allocate", "restore"])
def test_a_wait_for_room(kernels, stream, need):
    with room_for(4 * N):
        spilled, busy = cw.ones(N, np.int32), cw.zeros(N, np.int32)
        with Gate(kernels, stream, reading=busy), pytest.raises(Interrupted), ctrl_c():
            cw.empty(N, np.int32) if need == "allocate" else spilled.fill(2)
        assert busy.resident and not spilled.resident
        kernels["add"][4, 128](spilled, 1, N)
        assert np.all(spilled.get() == 2) and np.all(busy.get() == 0)


def test_a_handler_may_use_cudawrap_and_the_wait_goes_on(kernels, stream):
    a, other, seen = cw.ones(N, np.int32), cw.Stream(), []
    with (
        Gate(kernels, stream) as gate,
        ctrl_c(lambda: (seen.append(a[:8].get(stream=other).sum()), gate.open())),
    ):
        stream.synchronize()
    assert seen == [8]


def test_a_handler_that_needs_the_interrupted_transfer_raises(kernels, stream):
    a = cw.ones(N, np.int32)
    with (
        Gate(kernels, stream),
        pytest.raises(cw.Error, match="signal handler"),
        ctrl_c(lambda: a.fill(0)),
    ):
        a.get(stream=stream)
    assert np.all(a.get() == 1)
