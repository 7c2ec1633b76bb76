"""Holding a stream still, to see what waits for it and what does not."""

import ctypes
import functools
import gc
import time
from contextlib import contextmanager

import numpy as np

import cudawrap as cw

LIMIT_US = 3_000_000


@functools.cache
def _flags():
    # Kept for good: releasing pinned memory waits for the device, and so for any closed gate.
    return cw.zeros(2, np.int32, memory="pinned")


def settle():
    """Finishes what earlier tests left behind, since clean-up may wait for the whole device."""
    gc.collect()
    cw.synchronize()
    cw._core._wait_for_cleanup()


def eventually(condition, seconds=LIMIT_US / 1e6):
    """Whether background clean-up makes the condition true before long."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


def warm_up(kernels):
    """Does all that may synchronize the first time: loading kernels, and pinning buffers."""
    a = cw.zeros(1 << 18, np.int32)
    for name in ("fill", "add"):
        kernels[name][1, 1](a, 0, 1)
        kernels[f"slow_{name}"][1, 1](a, 0, 1, 0)
    kernels["copy"][1, 1](a, a, 1)
    kernels["slow_copy"][1, 1](a, a, 1, 0)
    kernels["gate"][1, 1](_flags().ptr, None, None, 0)
    kernels["open_gate"][1, 1](_flags().ptr, None)
    a[::2] = a[1::2]
    a[::2] = 1
    a.set(a.get())
    a[:1].get()


class Gate:
    """`with Gate(kernels, stream) as gate:` holds the stream for the block.

    The gate's kernel reads `reading`. The block fails if anything in it waited for the gate.
    """

    def __init__(self, kernels, stream, reading=None):
        self.kernels, self.stream, self.reading = kernels, stream, reading
        self.address = _flags().ptr
        self.flags = (ctypes.c_int * 2).from_address(self.address)

    def __enter__(self):
        self.flags[:] = 0, -1
        opened = ctypes.c_void_p(self.address + 4)
        self.kernels["gate"][1, 1, self.stream](self.address, self.reading, opened, LIMIT_US)
        self.reading = None
        self.passed = self.stream.record()
        return self

    def open(self):
        self.flags[0] = 1

    def __exit__(self, kind, error, traceback):
        self.open()
        self.passed.synchronize()
        assert kind or self.flags[1] == 1, "something waited for the gate until its time ran out"


@contextmanager
def held(kernels, stream):
    """A Gate, with all that must come before one."""
    warm_up(kernels)
    settle()
    with Gate(kernels, stream) as gate:
        yield gate
