"""Arrays as the CPU sees them: the buffer protocol, __array__ and pinned()."""

import ctypes
import hashlib
import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import arrays
from support.exporters import SLOW_US, filled_late
from support.gates import held, settle

import cudawrap as cw

ON_HOST = pytest.mark.parametrize("memory", ["managed", "pinned"])
WRITABLE, FORMAT, ND, STRIDES, C, F, ANY, INDIRECT = 1, 4, 8, 0x18, 0x38, 0x58, 0x98, 0x118
PADDED = np.dtype({"names": ["x"], "formats": ["i2"], "itemsize": 7})


class Buffer(ctypes.Structure):
    _fields_ = (
        ("buf", ctypes.c_void_p),
        ("obj", ctypes.c_void_p),
        ("len", ctypes.c_ssize_t),
        ("itemsize", ctypes.c_ssize_t),
        ("readonly", ctypes.c_int),
        ("ndim", ctypes.c_int),
        ("format", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_ssize_t)),
        ("strides", ctypes.POINTER(ctypes.c_ssize_t)),
        ("rest", ctypes.c_void_p * 2),
    )


def request(exporter, flags):
    view = Buffer()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(exporter), ctypes.byref(view), flags)
    axes = [values[: view.ndim] if values else None for values in (view.shape, view.strides)]
    answer = view.buf, view.len, view.itemsize, view.readonly, view.format, axes
    ctypes.pythonapi.PyBuffer_Release(ctypes.byref(view))
    return answer


def is_pinned(x):
    return cw.pointer_attributes(x).memory_type is cw.MemoryType.HOST


@given(
    arrays.shapes().flatmap(arrays.windows),
    st.sampled_from([*arrays.DTYPES, PADDED]),
    st.sampled_from(["managed", "pinned"]),
)
def test_asarray_of_any_view_is_the_memory_itself(window, dtype, memory):
    host = arrays.base_of(window, dtype, 0)
    view = window(cw.to_device(host, order=window.order, memory=memory))
    x = np.asarray(view)
    arrays.assert_same(x, window(host))
    assert x.flags.writeable
    assert not view.size or x.ctypes.data == view.ptr


@pytest.mark.parametrize("dtype", [*arrays.DTYPES, PADDED], ids=str)
def test_asarray_keeps_every_dtype(dtype):
    a = cw.zeros(3, dtype, memory="managed")
    x = np.asarray(a)
    assert (x.dtype, x.shape, x.ctypes.data) == (a.dtype, (3,), a.ptr)


@pytest.mark.parametrize("layout", [0, ND, STRIDES, C, F, ANY, INDIRECT])
@pytest.mark.parametrize("extra", [0, WRITABLE, FORMAT, WRITABLE | FORMAT])
def test_requests_are_answered_as_numpy_would(layout, extra):
    a = cw.zeros((3, 4), np.float32, memory="pinned")
    for view in a, a.T, a[::-1], a[:, ::2], a[1], a.readonly(), a[1, 1, ...]:
        try:
            expected = request(view.__array__(), layout | extra)
        except ValueError:
            with pytest.raises(BufferError, match="was asked for"):
                request(view, layout | extra)
        else:
            assert request(view, layout | extra) == expected


@ON_HOST
def test_hashing_and_files_use_the_memory(memory, tmp_path):
    host = np.arange(5000, dtype=np.int32)
    a, b = cw.to_device(host, memory=memory), cw.zeros(5000, np.int32, memory=memory)
    assert hashlib.sha256(a[5:]).digest() == hashlib.sha256(host[5:]).digest()
    with open(tmp_path / "data", "w+b") as file:
        file.write(a)
        file.seek(0)
        assert file.readinto(b[1:]) == 4 * 4999
    np.testing.assert_array_equal(b.copy(memory="device").get()[1:], host[:-1])
    assert memoryview(a).obj is a


@ON_HOST
@pytest.mark.parametrize("read", [np.asarray, memoryview, cw.Array.__array__, np.array])
def test_reading_after_a_launch_gives_its_result(kernels, memory, read):
    assert read(filled_late(kernels, 7, memory)).tolist() == [7] * 64


@ON_HOST
def test_writing_waits_for_readers(kernels, memory):
    a, out = cw.full(64, 7, np.int32, memory=memory), cw.zeros(64, np.int32)
    cw.synchronize()
    kernels["slow_copy"][1, 64, cw.Stream()](a, out, 64, SLOW_US)
    np.asarray(a)[:] = 0
    assert out.get().tolist() == [7] * 64


def test_reading_waits_for_a_transfer_into_a_view(kernels):
    a = cw.zeros(64, np.int32, memory="pinned")
    view = np.asarray(a)
    filled_late(kernels, 7).get_async(view, stream=cw.Stream())
    assert memoryview(a).tolist() == [7] * 64


@ON_HOST
def test_other_work_is_not_waited_for(kernels, memory):
    a, stream = cw.ones(4, np.int32, memory=memory), cw.Stream()
    with held(kernels, stream):
        kernels["fill"][1, 2, stream](a[2:], 0, 2)
        assert np.asarray(a[:2]).tolist() == [1, 1]


@pytest.mark.parametrize("read", [np.asarray, np.from_dlpack])
def test_without_concurrent_access_the_whole_device_is_waited_for(fake, kernels, read):
    a, other = cw.zeros(4, memory="managed"), filled_late(kernels, 7)
    read(a)
    assert fake.queued
    fake.concurrent_managed_access = 0
    read(a)
    assert not fake.queued
    del other


@ON_HOST
def test_a_view_keeps_the_memory(memory):
    a = cw.full(1000, 3, memory=memory)
    x = np.ndarray(1000, a.dtype, buffer=a)
    with pytest.raises(BufferError, match="exported"):
        a.free()
    del a
    settle()
    assert x.sum() == 3000


def test_device_memory_is_downloaded_not_shared():
    a = cw.to_device([1, 2])
    with pytest.raises(BufferError, match=r'memory="managed".*\.get\(\)'):
        memoryview(a)
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(a, copy=False)
    copies = np.asarray(a), np.asarray(a, np.float32), np.array(a), np.asarray(a, copy=True)
    assert [x.flags.writeable for x in copies] == [False, False, True, True]
    assert [x.tolist() for x in copies] == [[1, 2]] * 4
    assert copies[1].dtype == np.float32
    a.free()
    with pytest.raises(ValueError, match="released"):
        np.asarray(a)


@ON_HOST
@pytest.mark.parametrize("convert", [np.asarray, cw.Array.__array__])
def test_copy_and_dtype_are_honoured(memory, convert):
    a = cw.to_device([1, 2], memory=memory)
    assert convert(a, copy=False).ctypes.data == a.ptr != convert(a, copy=True).ctypes.data
    assert convert(a, np.float32).dtype == np.float32
    assert not convert(a.readonly()).flags.writeable
    assert convert(a.readonly(), copy=True).flags.writeable
    with pytest.raises(ValueError, match="copy"):
        convert(a, np.float32, copy=False)


def test_a_dtype_without_a_format_still_gives_its_bytes():
    a = cw.zeros(2, "M8[s]", memory="managed")
    with pytest.raises(BufferError, match="no format"):
        memoryview(a)
    assert hashlib.md5(a).digest() == hashlib.md5(bytes(16)).digest()


def test_a_forked_child_can_read_a_pinned_view(run_script):
    run_script("""
        import os, numpy as np, cudawrap as cw
        a = cw.full(5000, 3, memory="pinned")
        view = np.asarray(a)
        if os.fork() == 0:
            total = view.sum()
            view[:] = 0
            os._exit(int(total != 15000))
        assert os.wait()[1] == 0
        assert view.sum() == 15000
    """)


def test_a_block_pins_for_its_length():
    host = np.arange(1 << 18)
    with cw.pinned(host) as same:
        assert same is host
        assert is_pinned(host)
        with cw.pinned(host[5:]), cw.pinned(host[:0]):
            a = cw.to_device(host)
        assert is_pinned(host[5:])
        host[:] = 0
        a.get(host)
    assert not is_pinned(host)
    np.testing.assert_array_equal(host, np.arange(1 << 18))


def test_blocks_may_end_in_any_order():
    host = np.zeros(9000)
    outer, inner = cw.pinned(host), cw.pinned(host[100:200])
    outer.__enter__()
    with inner:
        outer.__exit__()
        assert is_pinned(host[100:])
    assert not is_pinned(host)


def test_neighbours_on_one_page_are_pinned_apart():
    host = np.frombuffer(mmap.mmap(-1, 4096))
    with cw.pinned(host[:8]), cw.pinned(host[8:16]):
        cw.ones(8).get_async(host[8:16])
    assert host[:17].tolist() == [0] * 8 + [1] * 8 + [0]


def test_a_partial_overlap_is_refused():
    host = np.zeros(9000)
    with cw.pinned(host[2000:4000]):
        for other in host, host[3000:], host[:3000]:
            with pytest.raises(ValueError, match="pinned already"), cw.pinned(other):
                pass
    with pytest.raises(TypeError, match="NumPy array"):
        cw.pinned([1])


def test_memory_that_is_pinned_already_stays_so():
    a = cw.ones(1 << 18)
    a.get()
    for host in a.get(), np.asarray(a.copy(memory="pinned")):
        assert is_pinned(host)
        with cw.pinned(host):
            a.set(host)
        assert is_pinned(host)


def test_read_only_pages_can_be_pinned(fake):
    host = np.frombuffer(mmap.mmap(-1, 8192, prot=mmap.PROT_READ))
    with cw.pinned(host):
        assert is_pinned(host)


@pytest.mark.threads
def test_leaving_a_block_waits_for_its_users(kernels):
    host = np.zeros(128, np.int32)
    with cw.pinned(host):
        filled_late(kernels, 7).get_async(host[:64], stream=cw.Stream())
        tail = cw.from_pointer(host[64:].ctypes.data, 64, np.int32)
        kernels["slow_fill"][1, 64, cw.Stream()](tail, 8, 64, 2 * SLOW_US)
    assert host.tolist() == [7] * 64 + [8] * 64
