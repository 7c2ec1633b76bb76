"""Another library, played with the raw driver: its memory, and both of its protocols."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer

import numpy as np
import pytest

import cudawrap as cw
from support.gates import settle, warm_up
from support.raw_driver import RawDriver

CPU, CUDA, CUDA_HOST = 1, 2, 3
READ_ONLY, IS_COPIED = 1, 2
SLOW_US = 30_000
Deleter = ctypes.CFUNCTYPE(None, pointer)


def _python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_capsule = _python_function("PyCapsule_New", ctypes.py_object, pointer, c_char_p, pointer)
_contents = _python_function("PyCapsule_GetPointer", pointer, ctypes.py_object, c_char_p)
capsule_name = _python_function("PyCapsule_GetName", c_char_p, ctypes.py_object)
rename_capsule = _python_function("PyCapsule_SetName", c_int32, ctypes.py_object, c_char_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", pointer),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("manager", pointer), ("deleter", Deleter))


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", pointer),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


def unpack(capsule):
    """The structure in a capsule, which it keeps alive."""
    name = capsule_name(capsule)
    kind = Versioned if name.endswith(b"versioned") else Legacy
    managed = kind.from_address(_contents(capsule, name))
    managed.capsule = capsule
    return managed


class Interface:
    """Has only __cuda_array_interface__, of int32 unless told otherwise."""

    def __init__(self, address, shape, **entries):
        self.reads = 0
        self.entries = {"data": (address, False), "shape": shape, "typestr": "<i4", "version": 3}
        self.entries.update(entries)

    @property
    def __cuda_array_interface__(self):
        self.reads += 1
        return self.entries


class DLPack:
    """Has only DLPack, of int32 unless told otherwise. Its work is on `stream`."""

    alive = []  # noqa: RUF012, since a deleter may run after a test has ended

    def __init__(self, address, shape, strides=None, *, stream=None, flags=0, major=1, **fields):
        self.stream, self.requests, self._deletions = stream, [], []
        self.flags, self.major = flags, major
        self.tensor = Tensor(address, (CUDA, 0), len(shape), 0, 32, 1)
        self.tensor.shape = (c_int64 * len(shape))(*shape)
        self.tensor.strides = strides and (c_int64 * len(shape))(*strides)
        for name, value in fields.items():
            setattr(self.tensor, name, value)

    def _delete(self, _):
        self._deletions.append(None)  # unlike `+= 1`, this is safe on any thread

    @property
    def deleted(self):
        return len(self._deletions)

    def capsule(self, versioned=True):
        deleter = Deleter(self._delete)
        if versioned:
            managed = Versioned(self.major, 0, None, deleter, self.flags, self.tensor)
        else:
            managed = Legacy(self.tensor, None, deleter)
        self.alive.append(managed)
        name = b"dltensor_versioned" if versioned else b"dltensor"
        return _new_capsule(ctypes.addressof(managed), name, None)

    def __dlpack_device__(self):
        return tuple(self.tensor.device)

    def __dlpack__(self, *, stream=None, max_version=None):
        self.requests.append(stream)
        if self.stream:
            driver = RawDriver()
            event = driver.record(self.stream.handle)
            driver.cuStreamWaitEvent(stream, event, 0)
            driver.cuEventDestroy(event)
        return self.capsule(versioned=bool(max_version))


class Library:
    """Owns `count` int32 of device memory at `address`, and works on a stream of its own."""

    count = 256

    def __init__(self, kernels):
        self.kernels, self.driver, self.stream = kernels, RawDriver(), cw.Stream()
        self.driver.use_device(0)
        self.pool = self.driver.pool()
        self.address = self.driver.allocate(self.pool, 4 * self.count, self.stream.handle)
        values = np.arange(self.count, dtype=np.int32)
        self.driver.cuMemcpyHtoDAsync(self.address, values, values.nbytes, self.stream.handle)
        self.stream.synchronize()

    def fill_late(self, value, stream=None):
        """By address, so cudawrap sees none of it."""
        launch = self.kernels["slow_fill"][1, 64, stream or self.stream]
        launch(pointer(self.address), value, self.count, SLOW_US)

    def read(self, address=None, count=None, stream=None):
        """Ordered only by the stream, by default its own."""
        address, count = address or self.address, count or self.count
        return self.driver.read(address, count, stream or self.stream.handle)

    def interface(self, **entries):
        return Interface(self.address, (self.count,), **{"stream": self.stream.handle, **entries})

    def dlpack(self, **options):
        return DLPack(self.address, (self.count,), stream=self.stream, **options)

    def close(self):
        settle()
        self.driver.cuMemFreeAsync(self.address, self.stream.handle)
        self.stream.synchronize()
        self.driver.cuMemPoolDestroy(self.pool)


@pytest.fixture
def library(kernels):
    warm_up(kernels)
    other = Library(kernels)
    yield other
    other.close()


def filled_late(kernels, value, memory="device", count=64):
    """An array that a slow kernel is still filling, on a stream of its own."""
    with cw.Stream():
        a = cw.zeros(count, np.int32, memory=memory)
        kernels["slow_fill"][1, 64](a, value, count, SLOW_US)
    return a
