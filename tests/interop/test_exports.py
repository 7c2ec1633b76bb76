"""Arrays as other libraries get them: DLPack and __cuda_array_interface__."""

import ctypes
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import arrays, exporters
from support.exporters import SLOW_US, Interface, filled_late, unpack
from support.gates import held, settle

import cudawrap as cw

library = exporters.library
V1 = {"max_version": (1, 0)}
NUMBERS = [dtype for dtype in arrays.PLAIN if dtype.kind in "biufc"]
NUMBERS += [np.dtype(kind) for kind in (np.longlong, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2)]
WINDOWS = arrays.shapes().flatmap(arrays.windows)


@given(WINDOWS, st.sampled_from(NUMBERS), st.sampled_from(arrays.MEMORIES), st.booleans())
def test_any_view_survives_dlpack(window, dtype, memory, versioned):
    host = arrays.base_of(window, dtype, 0)
    view = window(cw.to_device(host, order=window.order, memory=memory))
    back = cw.from_dlpack(view.__dlpack__(stream=1, **(V1 if versioned else {})))
    assert not view.size or (back.ptr, back.strides) == (view.ptr, view.strides)
    arrays.assert_same(back.get(), window(host))


@given(WINDOWS, st.sampled_from([x for x in arrays.DTYPES if x.isbuiltin != 2]))
def test_any_view_survives_the_interface(window, dtype):
    host = arrays.base_of(window, dtype, 0)
    view = window(cw.to_device(host, order=window.order))
    entries = view.__cuda_array_interface__
    back = cw.asarray(Interface(0, **entries))
    assert back.ptr == (view.ptr if view.size else 0)
    # Like NumPy's own, the interface can't describe fields that are out of order.
    known = back.dtype.names == dtype.names
    arrays.assert_same((back if known else back.view(view.dtype)).get(), window(host))


def test_the_interface_of_a_slice():
    a = cw.zeros((4, 6), np.float32)
    assert a[3:0:-1, 1::2].readonly().__cuda_array_interface__ == {
        "shape": (3, 3),
        "strides": (-24, 8),
        "typestr": "<f4",
        "descr": [("", "<f4")],
        "data": (a.ptr + 76, True),
        "stream": 1,
        "version": 3,
    }
    assert a.__cuda_array_interface__["strides"] is None
    assert a[:0].__cuda_array_interface__["data"] == (0, False)
    assert cw.zeros(1, ml_dtypes.bfloat16).__cuda_array_interface__["typestr"] == "|V2"


def test_the_capsule_of_a_slice():
    a = cw.zeros((4, 6), np.complex64)
    managed = unpack(a[3:0:-1, 1::2].readonly().__dlpack__(**V1))
    tensor = managed.tensor
    assert (managed.major, managed.flags) == (1, exporters.READ_ONLY)
    assert (tensor.data + tensor.byte_offset, tuple(tensor.device)) == (a.ptr + 152, (2, 0))
    assert (tensor.shape[: tensor.ndim], tensor.strides[: tensor.ndim]) == ([3, 3], [-6, 2])
    assert (tensor.code, tensor.bits, tensor.lanes) == (5, 64, 1)
    for old in None, (0, 8):
        assert exporters.capsule_name(a.__dlpack__(max_version=old)) == b"dltensor"


@pytest.mark.parametrize(("memory", "kind"), [("device", 2), ("managed", 13), ("pinned", 3)])
def test_dlpack_devices(memory, kind):
    a = cw.zeros(1, memory=memory)
    assert a.__dlpack_device__() == tuple(unpack(a.__dlpack__()).tensor.device) == (kind, 0)
    assert tuple(unpack(a.__dlpack__(dl_device=(2, 0))).tensor.device) == (2, 0)


@pytest.mark.parametrize("named", ["own", None, 0, 1, 2])
def test_the_consumers_stream_waits(library, kernels, named):
    a = filled_late(kernels, 7)
    stream = library.stream.handle if named == "own" else named
    address = unpack(a.__dlpack__(stream=stream)).tensor.data
    assert library.read(address, 64, stream or 1) == [7] * 64


def test_the_stream_in_the_interface_waits(library, kernels):
    a = filled_late(kernels, 7)
    entries = a.__cuda_array_interface__
    assert library.read(entries["data"][0], 64, entries["stream"]) == [7] * 64


def test_an_export_follows_an_unfinished_upload(library):
    a = cw.zeros(1 << 20, np.int32)
    a.set_async(np.ones(a.size, np.int32), stream=cw.Stream())
    a.__dlpack__(stream=library.stream.handle)
    assert library.read(a[-4:].ptr, 4) == [1] * 4


def test_exporting_blocks_neither_the_host_nor_unasked_streams(library, kernels):
    a, stream, consumer = cw.zeros(4, np.int32), cw.Stream(), cw.Stream()
    with held(kernels, stream):
        a.fill(1, stream=stream)
        a.__dlpack__(stream=-1)
        a.__dlpack__(stream=consumer.handle)
        cw.current_stream().synchronize()
        assert a.__cuda_array_interface__


@pytest.mark.parametrize("memory", ["managed", "pinned"])
def test_numpy_takes_host_memory_through_dlpack(kernels, memory):
    a = filled_late(kernels, 7, memory)
    x = np.from_dlpack(a[::-2])
    assert (x.tolist(), x.ctypes.data) == ([7] * 32, a[::-2].ptr)
    assert not np.from_dlpack(a.readonly()).flags.writeable


def test_dlpack_copies(kernels):
    a = filled_late(kernels, 7)
    assert np.from_dlpack(a, device="cpu").tolist() == [7] * 64
    managed = unpack(a.readonly().__dlpack__(copy=True, **V1))
    assert managed.flags == exporters.IS_COPIED
    copy = cw.from_dlpack(managed.capsule)
    a.free()
    assert copy.get().tolist() == [7] * 64


@pytest.mark.parametrize(
    ("export", "error", "message"),
    [
        (lambda a: a.__dlpack__(), BufferError, "no type for"),
        (lambda a: a["y"].__dlpack__(), BufferError, "6 bytes are no whole number"),
        (lambda a: a["x"].readonly().__dlpack__(), BufferError, "read-only"),
        (lambda a: a["x"].__dlpack__(dl_device=(1, 0), copy=False), BufferError, "copy=False"),
        (lambda a: a["x"].__dlpack__(dl_device=(2, 1)), BufferError, "Move it first"),
        (lambda a: a["x"].__dlpack__(stream=-2), ValueError, "stream must be"),
        (lambda a: a["x"].__dlpack__(stream=7), ValueError, "stream must be"),
        (lambda a: a["x"].__dlpack__(stream="1"), TypeError, "stream must be"),
        (lambda a: a["x"].__dlpack__(max_version=1), TypeError, "two integers"),
    ],
)
def test_a_refused_export_leaves_the_array_free_to_go(export, error, message):
    a = cw.zeros(3, [("x", "i2"), ("y", "f4")])
    with pytest.raises(error, match=message):
        export(a)
    a.free()


@pytest.mark.parametrize("export", [cw.Array.__dlpack__, lambda a: a.__cuda_array_interface__])
def test_exporting_and_freeing_exclude_each_other(export):
    exported, freed = cw.zeros(4), cw.zeros(4)
    export(exported[1:])
    with pytest.raises(BufferError, match="exported"):
        exported.free()
    freed.free()
    with pytest.raises(ValueError, match="released"):
        export(freed)


@pytest.mark.threads
@pytest.mark.parametrize("options", [{}, V1])
def test_a_capsule_keeps_the_array_until_its_deleter_runs(options):
    a = cw.zeros(4)
    alive, unused, used = weakref.ref(a), a.__dlpack__(**options), unpack(a.__dlpack__(**options))
    exporters.rename_capsule(used.capsule, b"used")
    del a, unused, used.capsule
    assert alive() is not None
    thread = threading.Thread(target=used.deleter, args=[ctypes.addressof(used)])
    thread.start()
    thread.join()
    assert alive() is None


@pytest.mark.parametrize("memory", arrays.MEMORIES)
def test_a_consumers_queued_work_outlasts_the_export(library, kernels, memory):
    a, out = cw.full(64, 7, np.int32, memory=memory), cw.zeros(64, np.int32)
    address = unpack(a.__dlpack__(stream=library.stream.handle)).tensor.data
    kernels["slow_copy"][1, 64, library.stream](ctypes.c_void_p(address), out, 64, SLOW_US)
    del a
    assert cw.full(64, 1, np.int32, memory=memory).get()[0] == 1
    settle()
    assert out.get().tolist() == [7] * 64
