"""What the fake driver and a real one must agree on. Only a run on a GPU checks the fake."""

import struct
from ctypes import byref, c_float, c_int, c_uint64

import numpy as np
import pytest
from numpy import float32, int32
from support import KERNELS
from support.raw_driver import (
    DEVICE_LOCATION,
    HOST_LOCATION,
    RawDriver,
    RawError,
    location,
    nvrtc_cubin,
)

NOT_READY = 600
COOPERATIVE, CLUSTER = 2, 4
MAX_DYNAMIC_SHARED = 8
WRAP, CLAMP, MIRROR, BORDER = range(4)
FLOAT_FORMAT = 0x20


class Bench:
    """The test kernels, a stream, and a page of pinned memory that they can address."""

    def __init__(self, cuda):
        self.cuda = cuda
        major, minor = (cuda.get("cuDeviceGetAttribute", key, 0, kind=c_int) for key in (75, 76))
        self.arch = 10 * major + minor
        self.module = cuda.get("cuModuleLoadData", nvrtc_cubin(KERNELS.read_text(), self.arch))
        self.stream = cuda.stream()
        self.ints = cuda.pinned(1024)
        self.address = self.ints.ctypes.data

    def function(self, name):
        return self.cuda.get("cuModuleGetFunction", self.module, name.encode())

    def run(self, name, *arguments, **geometry):
        self.cuda.launch(self.function(name), self.stream, *arguments, **geometry)
        self.cuda.cuStreamSynchronize(self.stream)


@pytest.fixture
def cuda():
    driver = RawDriver()
    driver.cuInit(0)
    context = driver.get("cuCtxCreate", 0, 0)
    yield driver
    driver.cuCtxDestroy(context)


@pytest.fixture
def bench(cuda):
    made = Bench(cuda)
    yield made
    cuda.cuCtxSynchronize()
    cuda.cuMemHostUnregister(made.ints)


def test_the_arithmetic_kernels(bench):
    at = bench.address
    bench.run("fill", at, int32(3), 100)
    bench.run("add", at + 4, int32(2), 2)
    bench.run("copy", at, at + 400, 4)
    bench.run("add_2d", at + 400, 8, int32(1), int32(2), int32(10), block=(4, 4))
    bench.run("reverse_shared", at + 400, int32(5), shared=20)
    assert bench.ints[98:106].tolist() == [3, 3, 0, 3, 15, 5, 13, 0]
    floats = bench.ints.view(float32)
    floats[:80] = 1
    bench.run("saxpy", float32(2), at, at + 160, int32(40))
    assert floats[40:80].tolist() == [3] * 32 + [1] * 8


def test_the_echo_kernels(bench):
    integers = [np.True_, np.int8(-2), np.uint8(200), np.int16(-300), np.uint16(60000)]
    integers += [int32(-70000), np.uint32(2**32 - 1), np.int64(-(2**40)), np.uint64(2**62)]
    at, reals = bench.address, bench.ints.view(np.float64)
    bench.run("echo_scalars", at, at + 72, *integers, float32(0.5), np.float64(0.1))
    assert bench.ints.view(np.int64)[:9].tolist() == integers
    assert reals[9:11].tolist() == [0.5, 0.1]
    bench.run("echo_struct", np.void(struct.pack("bd3i4x", -1, 2.5, 3, 4, 5)), at)
    assert reals[:5].tolist() == [-1, 2.5, 3, 4, 5]
    bench.run("echo_pointer", 1234, at)
    assert bench.ints[:2].tolist() == [1234, 0]


def test_globals_start_with_their_initial_values(cuda, bench):
    bench.run("bump_counter", bench.address, int32(3))
    counter = cuda.get("cuModuleGetGlobal", None, bench.module, b"counter")
    assert [bench.ints[0], *cuda.read(counter, 1, bench.stream)] == [7, 10]
    bench.run("read_coefficients", bench.address)
    assert bench.ints.view(float32)[:4].tolist() == [1, 2, 3, 4]


def test_slow_kernels_take_their_time(cuda, bench):
    bench.run("slow_fill", bench.address, int32(1), 1, 0)
    start = cuda.record(bench.stream)
    cuda.launch(bench.function("slow_add"), bench.stream, bench.address, int32(1), 1, 50_000)
    cuda.launch(bench.function("slow_copy"), bench.stream, bench.address, bench.address + 4, 1, 0)
    end = cuda.record(bench.stream)
    cuda.cuEventSynchronize(end)
    assert bench.ints[:2].tolist() == [2, 2]
    assert cuda.get("cuEventElapsedTime", start, end, kind=c_float) >= 49


@pytest.mark.parametrize("overlapping", [True, False])
def test_a_gate_opens_only_for_work_that_overlaps_it(cuda, bench, overlapping):
    flag, opened = bench.address, bench.address + 4
    bench.run("open_gate", flag, 0)  # loading a kernel may synchronize
    bench.ints[:2] = 0, -1
    limit = 20_000_000 if overlapping else 20_000
    cuda.launch(bench.function("gate"), bench.stream, flag, 0, opened, limit)
    if overlapping:
        assert [cuda.status("cuStreamQuery", bench.stream) for _ in range(5)] == [NOT_READY] * 5
    other = cuda.stream() if overlapping else bench.stream
    cuda.launch(bench.function("open_gate"), other, flag, 0)
    cuda.cuStreamSynchronize(bench.stream)
    assert bench.ints[1] == overlapping


@pytest.mark.parametrize(
    ("geometry", "code"),
    [
        ({"block": 1025}, 1),
        ({"block": (1, 1, 65)}, 1),
        ({"grid": 0}, 1),
        ({"grid": (1, 65536)}, 1),
        ({"shared": 49153}, 1),
        ({"grid": 100_000, "attribute": (COOPERATIVE, 1)}, 720),
    ],
)
def test_refused_launches(bench, geometry, code):
    with pytest.raises(RawError, match=f"gave {code}$"):
        bench.run("nothing", **geometry)


def test_large_shared_memory_is_opted_into(cuda, bench):
    function = bench.function("reverse_shared")
    assert cuda.status("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, 1 << 20) == 1
    cuda.cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED, 60_000)
    bench.ints[0] = 1
    bench.run("reverse_shared", bench.address, int32(2), shared=60_000)
    assert bench.ints[:2].tolist() == [0, 1]


def test_cooperative_and_cluster_launches(bench):
    bench.run("count_blocks", bench.address, bench.address + 4, grid=3, attribute=(COOPERATIVE, 1))
    assert bench.ints[:5].tolist() == [3, 3, 3, 3, 0]
    if bench.arch < 90:
        pytest.skip("clusters need sm_90")
    bench.run("cluster_ranks", bench.address, grid=4, attribute=(CLUSTER, 2, 1, 1))
    assert bench.ints[:4].tolist() == [0, 1, 0, 1]
    with pytest.raises(RawError, match=r"gave 912$"):
        bench.run("cluster_ranks", bench.address, grid=3, attribute=(CLUSTER, 2, 1, 1))


def test_parameters_and_attributes_come_from_the_cubin(cuda, bench):
    source = """struct Big { char bytes[5000]; };
    extern "C" __global__ void __launch_bounds__(128) bounded(char first, int *out, Big big) {
        __shared__ int staged[100];
        staged[threadIdx.x] = big.bytes[first];
        __syncthreads();
        *out = staged[first];
    }"""
    module = cuda.get("cuModuleLoadData", nvrtc_cubin(source, bench.arch))
    function = cuda.get("cuModuleGetFunction", module, b"bounded")
    offset, size, found = c_uint64(), c_uint64(), []
    while cuda.status("cuFuncGetParamInfo", function, len(found), byref(offset), byref(size)) == 0:
        found.append((offset.value, size.value))
    assert found == [(0, 1), (8, 8), (16, 5000)]
    max_threads, shared = (cuda.get("cuFuncGetAttribute", key, function) for key in (0, 1))
    assert (max_threads, shared) == (128, 400)


@pytest.fixture
def texels(cuda, bench):
    """Two rows of device memory, 32 bytes apart: 0, 1, 2, ... and 8, 9, 10, ..."""
    pool = cuda.pool()
    address = cuda.allocate(pool, 64, bench.stream)
    cuda.cuMemcpyHtoDAsync(address, np.arange(16, dtype=float32), 64, bench.stream)
    yield address
    cuda.cuMemFreeAsync(address, bench.stream)
    cuda.cuStreamSynchronize(bench.stream)
    cuda.cuMemPoolDestroy(pool)


def texture(cuda, address, extents, mode=CLAMP, linear=False, normalized=False):
    kind = 2 if len(extents) == 1 else 3
    resource = struct.pack(f"iQ2I{len(extents)}Q", kind, address, FLOAT_FORMAT, 1, *extents)
    sampling = struct.pack("5I84x", mode, mode, mode, linear, 2 * normalized)
    return cuda.get("cuTexObjectCreate", resource.ljust(144, b"\0"), sampling, None)


def test_a_linear_texture_is_aligned_and_reads_zero_past_its_end(cuda, bench, texels):
    bench.run("fetch_1d", texture(cuda, texels, [12]), bench.address, int32(4))
    assert bench.ints.view(float32)[:4].tolist() == [0, 1, 2, 0]
    with pytest.raises(RawError, match=r"gave 1$"):
        texture(cuda, texels + 4, [12])


@pytest.mark.parametrize(
    ("options", "x", "y", "value"),
    [
        ({}, 5.5, 1.5, 11),
        ({"mode": BORDER}, 5.5, 1.5, 0),
        ({"linear": True}, 1.0, 0.75, 2.5),
        ({"mode": WRAP, "normalized": True}, 1.375, 0.75, 9),
        ({"mode": MIRROR, "normalized": True}, 1.375, 0.75, 10),
    ],
)
def test_sampling_a_pitched_texture(cuda, bench, texels, options, x, y, value):
    floats, handle = bench.ints.view(float32), texture(cuda, texels, [4, 2, 32], **options)
    floats[:2] = x, y
    bench.run("sample_2d", handle, bench.address, bench.address + 8, int32(1))
    assert floats[2] == value


def test_advice_covers_whole_pages_and_reads_back(cuda):
    half = 1 << 21
    managed = cuda.get("cuMemAllocManaged", 2 * half, 1)
    cuda.cuMemAdvise(managed + 1, half - 2, 3, location(HOST_LOCATION))
    cuda.cuMemAdvise(managed, 2 * half, 5, location(DEVICE_LOCATION))
    cuda.cuMemPrefetchAsync(managed, half, location(DEVICE_LOCATION), 0, 0)
    cuda.cuCtxSynchronize()

    def attributes(size):
        query = "cuMemRangeGetAttribute"
        return [cuda.get(query, 4, key, managed, size, kind=c_int) for key in (1, 2, 3, 4)]

    assert attributes(half) == [0, -1, 0, 0]
    assert attributes(2 * half) == [0, -2, 0, -2]


def test_pointer_attributes_tell_the_kinds_of_memory_apart(cuda, bench, texels):
    def attributes(address):
        """Whether it has a context, its memory type, and whether it is managed."""
        values = np.zeros(3, np.uint64)
        slots = values.ctypes.data + 8 * np.arange(3)
        cuda.cuPointerGetAttributes(3, np.array([1, 2, 8], int32), slots, address)
        return bool(values[0]), values[1], values[2]

    assert attributes(texels) == (False, 2, 0)
    assert attributes(bench.address) == (True, 1, 0)
    assert attributes(cuda.get("cuMemAllocManaged", 4, 1)) == (True, 2, 1)
    assert attributes(np.zeros(1)) == (False, 0, 0)
    assert cuda.status("cuMemHostRegister", bench.ints, 4, 1) == 712


def test_a_fault_is_sticky(run_script):
    script = """
    from support.raw_driver import RawDriver
    from driver.test_fake_fidelity import Bench

    cuda = RawDriver()
    cuda.use_device(0)
    bench = Bench(cuda)
    cuda.launch(bench.function("fault"), 0)
    print(cuda.status("cuCtxSynchronize"), cuda.status("cuStreamQuery", bench.stream))
    """
    assert run_script(script).stdout == "700 700\n"
