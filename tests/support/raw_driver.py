"""A driver, real or fake, through ctypes alone: to test the fake, or play another library."""

import ctypes
import functools
import mmap
import os
import re
import struct
from ctypes import byref, c_int, c_uint64, c_void_p

import numpy as np

from support import ROOT

FUNCTION_LIST = (ROOT / "src/sys/driver_functions.h").read_text()
VERSIONS = {name: int(version) for name, version in re.findall(r"X\((\w+), (\d+)", FUNCTION_LIST)}
LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
DEVICE_LOCATION, HOST_LOCATION = 1, 2


class RawError(Exception):
    def __init__(self, function, code):
        super().__init__(f"{function} gave {code}")


def location(kind, ordinal=0):
    """A CUmemLocation, which is passed by value in one register."""
    return kind | ordinal << 32


def _as_word(argument):
    if isinstance(argument, np.ndarray):
        argument = argument.ctypes.data
    return c_uint64(argument) if isinstance(argument, int) else argument


@functools.cache
def nvrtc_cubin(source, arch):
    from cuda.pathfinder import load_nvidia_dynamic_lib

    nvrtc = ctypes.CDLL(load_nvidia_dynamic_lib("nvrtc").abs_path)
    program, size = c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 1)(f"-arch=sm_{arch}".encode())
    assert nvrtc.nvrtcCreateProgram(byref(program), source.encode(), None, 0, None, None) == 0
    assert nvrtc.nvrtcCompileProgram(program, 1, options) == 0
    nvrtc.nvrtcGetCUBINSize(program, byref(size))
    cubin = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(byref(program))
    return cubin.raw


class RawDriver:
    """`driver.cuName(...)` raises RawError on failure. Integers and NumPy arrays pass as words."""

    def __init__(self, path=None):
        self.path = str(path or os.environ.get("CUDAWRAP_DRIVER", "libcuda.so.1"))
        self.library = ctypes.CDLL(self.path)

    def address_of(self, name, version):
        address = c_void_p()
        self.library.cuGetProcAddress_v2(name.encode(), byref(address), version, c_uint64(), None)
        return address.value

    def status(self, name, *arguments):
        function = ctypes.CFUNCTYPE(c_int)(self.address_of(name, VERSIONS[name]))
        return function(*map(_as_word, arguments))

    def call(self, name, *arguments):
        if status := self.status(name, *arguments):
            raise RawError(name, status)

    def __getattr__(self, name):
        if name not in VERSIONS:
            raise AttributeError(name)
        return functools.partial(self.call, name)

    def get(self, name, *arguments, kind=c_uint64):
        """Calls a function whose first parameter is its result."""
        result = kind()
        self.call(name, byref(result), *arguments)
        return result.value

    def use_device(self, device):
        self.cuInit(0)
        context = self.get("cuDevicePrimaryCtxRetain", device)
        self.cuCtxSetCurrent(context)
        return context

    def stream(self, blocking=False):
        return self.get("cuStreamCreateWithPriority", int(not blocking), 0)

    def record(self, stream):
        event = self.get("cuEventCreate", 0)
        self.cuEventRecord(event, stream)
        return event

    def pool(self, device=0):
        return self.get("cuMemPoolCreate", struct.pack("4i72x", 1, 0, DEVICE_LOCATION, device))

    def allocate(self, pool, size, stream):
        return self.get("cuMemAllocFromPoolAsync", size, pool, stream)

    def pinned(self, count, dtype=np.int32):
        """A registered array of zeros, which the caller unregisters."""
        array = np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize), dtype)
        self.cuMemHostRegister(array, array.nbytes, 1)
        return array

    def read(self, address, count, stream, dtype=np.int32):
        array = np.empty(count, dtype)
        self.cuMemcpyDtoHAsync(array, address, array.nbytes, stream)
        return array.tolist()

    def launch(self, function, stream, *arguments, grid=1, block=32, shared=0, attribute=None):
        """Python integers pass as 64 bits; `attribute` is a launch attribute's id and values."""
        values = [np.array(value, ndmin=1) for value in arguments]
        pointers = np.array([value.ctypes.data for value in values], np.uint64)
        grid, block = ((*np.atleast_1d(extents).tolist(), 1, 1)[:3] for extents in (grid, block))
        if attribute is None:
            return self.cuLaunchKernel(function, *grid, *block, shared, stream, pointers, None)
        packed = np.zeros(18, np.int32)
        packed[0], packed[2 : len(attribute) + 1] = attribute[0], attribute[1:]
        config = struct.pack("7IQQI4x", *grid, *block, shared, stream, packed.ctypes.data, 1)
        return self.cuLaunchKernelEx(config, function, pointers, None)
