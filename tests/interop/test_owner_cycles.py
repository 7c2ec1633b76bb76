"""An owner that refers to its own array is collected, but never while the GPU needs it."""

import gc
import weakref

import numpy as np
import pytest
from support.gates import Gate, settle, warm_up

import cudawrap as cw


class Buffer:
    def __init__(self, wrap):
        self.memory = cw.zeros(8, np.int32)
        self.view = wrap(self)

    @property
    def __cuda_array_interface__(self):
        return self.memory.__cuda_array_interface__


WRAPS = {
    "from_pointer": lambda self: cw.from_pointer(self.memory.ptr, 8, "i4", owner=self),
    "slice": lambda self: cw.from_pointer(self.memory.ptr, 8, "i4", owner=self)[2:],
    "asarray": cw.asarray,
    "columns": lambda self: cw.Columns.from_pointers(
        [self.memory.ptr], 8, [("x", "i4")], owner=self
    ),
}


@pytest.mark.parametrize("wrap", WRAPS)
def test_the_cycle_is_collected(wrap):
    owner = weakref.ref(Buffer(WRAPS[wrap]))
    cw.synchronize()
    gc.collect()
    assert owner() is None


def test_a_view_that_is_held_elsewhere_keeps_it():
    buffer = Buffer(WRAPS["from_pointer"])
    owner, view = weakref.ref(buffer), buffer.view[1:]
    del buffer
    settle()
    gc.collect()
    assert owner().view.size == 8 and view.get().sum() == 0


@pytest.mark.parametrize("late_callback", [False, True])
def test_queued_work_keeps_it(kernels, late_callback):
    warm_up(kernels)
    stream, buffers = cw.Stream(), [Buffer(WRAPS["from_pointer"])]
    owner = weakref.ref(buffers[0])
    settle()

    def queue_and_drop(*ignored):
        if buffers:
            kernels["add"][1, 8, stream](buffers.pop().view, 1, 8)

    with Gate(kernels, stream):
        gc.callbacks.append(queue_and_drop) if late_callback else queue_and_drop()
        gc.collect()
        if late_callback:
            gc.callbacks.remove(queue_and_drop)
        assert owner() is not None
    assert owner().memory.get().sum() == 8
    cw.synchronize()
    gc.collect()
    assert owner() is None
