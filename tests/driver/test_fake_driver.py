"""The fake driver catches the mistakes that it is there to catch. Each test has its own copy."""

import ctypes
import shutil
import struct
from ctypes import byref, c_int, c_uint64

import numpy as np
import pytest
from support import KERNELS
from support.fake import Fake
from support.raw_driver import (
    DEVICE_LOCATION,
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    VERSIONS,
    RawDriver,
    RawError,
    location,
    nvrtc_cubin,
)
from support.threads import together

POISON = np.uint32(0xA5A5A5A5).view(np.int32)
MIB = 1 << 20
NOT_READY, ILLEGAL_ADDRESS = 600, 700
RELEASE_THRESHOLD, RESERVED, USED = 4, 5, 7
BUILT_INS = b"""
.version 8.4
.target sm_75
.visible .entry cw_copy(.param .align 8 .b8 cw_copy_param_0[1712]) { ret; }
.visible .entry cw_transpose(.param .align 8 .b8 cw_transpose_param_0[1712]) { ret; }
.visible .entry cw_fill(.param .align 8 .b8 p0[1712], .param .align 16 .b8 p1[256]) { ret; }
.visible .entry no_twin(.param .u8 p0, .param .u64 .ptr .align 1 p1, .param .f32 p2) { ret; }
"""


@pytest.fixture
def cuda(fake_library, tmp_path):
    driver = RawDriver(shutil.copy(fake_library, tmp_path))
    driver.use_device(0)
    return driver


@pytest.fixture
def controls(cuda):
    return Fake(cuda.path)


@pytest.fixture
def memory(cuda):
    """The address of 256 bytes that any stream may use."""
    address = cuda.allocate(cuda.pool(), 256, 0)
    cuda.cuCtxSynchronize()
    return address


def function(cuda, name, image=BUILT_INS):
    return cuda.get("cuModuleGetFunction", cuda.get("cuModuleLoadData", image), name.encode())


def assert_faults(cuda, controls, reason):
    assert cuda.status("cuCtxSynchronize") == ILLEGAL_ADDRESS
    assert cuda.status("cuStreamQuery", 0) == ILLEGAL_ADDRESS
    assert reason in controls.take_violations()


def test_it_serves_the_products_functions_at_their_versions_only(cuda):
    assert [name for name, version in VERSIONS.items() if not cuda.address_of(name, version)] == []
    assert cuda.address_of("cuCtxSynchronize", 13000) is None
    assert cuda.address_of("cuNoSuchFunction", 2000) is None


def test_a_missing_wait_reads_poison(cuda, memory):
    writer, reader = cuda.stream(), cuda.stream()
    cuda.cuMemsetD32Async(memory, 5, 1, writer)
    assert cuda.read(memory, 1, reader) == [POISON]
    cuda.cuStreamWaitEvent(reader, cuda.record(writer), 0)
    assert cuda.read(memory, 1, reader) == [5]


def test_a_wait_keeps_the_record_that_it_saw_and_outlives_its_event_and_stream(cuda, memory):
    writer, reader = cuda.stream(), cuda.stream()
    cuda.cuMemsetD32Async(memory, 1, 1, writer)
    event = cuda.record(writer)
    cuda.cuStreamWaitEvent(reader, event, 0)
    cuda.cuMemsetD32Async(memory, 2, 1, writer)
    cuda.cuEventRecord(event, writer)
    cuda.cuEventDestroy(event)
    cuda.cuStreamDestroy(writer)
    assert cuda.read(memory, 1, reader) == [1]
    cuda.cuCtxSynchronize()
    assert cuda.read(memory, 1, reader) == [2]


@pytest.mark.parametrize(
    ("first", "second", "ordered"),
    [
        ("null", "legacy", True),
        ("legacy", "blocking", True),
        ("blocking", "legacy", True),
        ("per thread", "null", True),
        ("per thread", "blocking", False),
        ("legacy", "non-blocking", False),
        ("non-blocking", "legacy", False),
    ],
)
def test_only_blocking_streams_are_ordered_with_the_legacy_one(
    cuda, memory, first, second, ordered
):
    streams = {"null": 0, "legacy": LEGACY_STREAM, "per thread": PER_THREAD_STREAM}
    streams |= {"blocking": cuda.stream(blocking=True), "non-blocking": cuda.stream()}
    cuda.cuMemsetD32Async(memory, 5, 1, streams[first])
    assert cuda.read(memory, 1, streams[second]) == [5 if ordered else POISON]


def test_pinned_copies_are_deferred_until_polled_for(cuda, controls, memory):
    stream, pinned, pageable = cuda.stream(), cuda.pinned(2), np.array([7], np.int32)
    cuda.cuMemcpyHtoDAsync(memory, pinned, 4, stream)
    cuda.cuMemcpyHtoDAsync(memory + 4, pageable, 4, stream)
    cuda.cuMemcpyDtoHAsync(pinned, memory, 8, stream)
    pinned[0] = pageable[0] = 9
    assert [cuda.status("cuStreamQuery", stream) for _ in range(2)] == [NOT_READY] * 2
    assert pinned.tolist() == [9, 0]
    cuda.cuStreamQuery(stream)
    assert pinned.tolist() == [9, 7]
    assert (controls.bytes_to_device, controls.bytes_to_host) == (8, 8)


def test_a_queue_is_bounded(cuda, controls, memory):
    for value in range(5000):
        cuda.cuMemsetD32Async(memory, value, 1, 0)
    assert controls.queued == 4096
    assert cuda.read(memory, 1, 0) == [4999]


def test_a_use_after_a_free_on_another_stream_faults(cuda, controls, memory):
    user, freer = cuda.stream(), cuda.stream()
    cuda.cuMemsetD8Async(memory, 1, 4, user)
    cuda.cuMemFreeAsync(memory, freer)
    cuda.cuStreamSynchronize(freer)
    assert_faults(cuda, controls, "is freed")


def test_a_use_before_an_allocation_on_another_stream_faults(cuda, controls):
    address = cuda.allocate(cuda.pool(), 4, cuda.stream())
    cuda.cuMemsetD8Async(address, 1, 4, 0)
    assert cuda.status("cuStreamSynchronize", 0) == ILLEGAL_ADDRESS
    assert_faults(cuda, controls, "before its allocation")


def test_one_byte_past_the_end_faults(cuda, controls, memory):
    cuda.cuMemsetD8Async(memory + 1, 1, 256, 0)
    assert_faults(cuda, controls, "past the end")


def test_unregistering_under_a_queued_copy_faults(cuda, controls, memory):
    pinned = cuda.pinned(1)
    cuda.cuMemcpyDtoHAsync(pinned, memory, 4, 0)
    cuda.cuMemHostUnregister(pinned)
    assert_faults(cuda, controls, "is freed")


def test_a_double_free_and_a_dead_handle_are_violations(cuda, controls, memory):
    cuda.cuMemFreeAsync(memory, 0)
    assert cuda.status("cuMemFreeAsync", memory, 0) == 1
    assert "not a live allocation" in controls.take_violations()
    stream = cuda.stream()
    cuda.cuStreamDestroy(stream)
    assert cuda.status("cuStreamQuery", stream) == 400
    assert "not a live stream" in controls.take_violations()


def test_another_devices_memory_needs_peer_access(cuda, controls):
    pool = cuda.pool(1)
    address = cuda.allocate(pool, 4, 0)
    cuda.cuMemsetD32Async(address, 3, 1, 0)
    assert_faults(cuda, controls, "no peer access")
    access = struct.pack("Qi", location(DEVICE_LOCATION, 0), 3)
    controls.peer_access = False
    assert cuda.status("cuMemPoolSetAccess", pool, access, 1) == 101
    controls.peer_access = True
    cuda.cuMemPoolSetAccess(pool, access, 1)
    cuda.cuMemsetD32Async(address, 3, 1, 0)
    assert cuda.read(address, 1, 0) == [3]


def test_contexts_are_checked_and_take_their_objects_with_them(cuda, controls):
    before, kernel, outer_stream = controls.live(), function(cuda, "no_twin"), cuda.stream()
    context = cuda.get("cuCtxCreate", 0, 0)
    assert cuda.status("cuEventRecord", cuda.record(cuda.stream()), outer_stream) == 400
    with pytest.raises(RawError, match=r"gave 400$"):
        cuda.launch(kernel, 0, 0, 0, 0)
    cuda.get("cuMemAllocManaged", 4, 1)
    cuda.cuCtxDestroy(context)
    assert controls.live() == before | {"modules": 1, "streams": 1}
    cuda.cuCtxSetCurrent(0)
    assert cuda.status("cuStreamQuery", 0) == 201


def test_a_queued_free_makes_room_on_its_own_stream_only(cuda, controls):
    controls.memory_size = 8 * MIB
    pool, first, second = cuda.pool(), cuda.stream(), cuda.stream()
    cuda.cuMemPoolSetAttribute(pool, RELEASE_THRESHOLD, byref(c_uint64(2**64 - 1)))

    def sizes():
        used, reserved, free = c_uint64(), c_uint64(), c_uint64()
        cuda.cuMemPoolGetAttribute(pool, USED, byref(used))
        cuda.cuMemPoolGetAttribute(pool, RESERVED, byref(reserved))
        cuda.cuMemGetInfo(byref(free), byref(c_uint64()))
        return [size.value // MIB for size in (used, reserved, free)]

    cuda.cuMemFreeAsync(cuda.allocate(pool, 6 * MIB, first), first)
    cuda.cuMemPoolTrimTo(pool, 0)
    with pytest.raises(RawError, match=r"gave 2$"):
        cuda.allocate(pool, 6 * MIB, second)
    address = cuda.allocate(pool, 6 * MIB, first)
    assert sizes() == [6, 6, 2]
    cuda.cuMemFreeAsync(address, first)
    cuda.cuStreamSynchronize(first)
    assert sizes() == [0, 6, 2]
    cuda.cuMemPoolTrimTo(pool, 0)
    assert sizes() == [0, 0, 8]


def test_memory_past_four_gib_is_poisoned_and_filled(cuda):
    size = 5 << 30
    address = cuda.allocate(cuda.pool(), size, 0)
    cuda.cuMemsetD8Async(address + size - MIB, 0, MIB - 4, 0)
    assert cuda.read(address + size - MIB - 4, 2, 0) == [POISON, 0]
    assert cuda.read(address + size - 8, 2, 0) == [0, POISON]


def test_the_nth_call_fails_once_and_does_nothing(cuda, controls):
    controls.fail_call(2, result=2)
    cuda.stream()
    with pytest.raises(RawError, match=r"gave 2$"):
        cuda.record(0)
    assert controls.events == 0
    cuda.record(0)
    assert controls.stop_failing() == "cuEventCreate"
    assert (controls.cuEventCreate, controls.cuEventRecord) == (2, 1)
    controls.fail_call(1, function="cuEventRecord")
    with pytest.raises(RawError, match="cuEventRecord"):
        cuda.record(0)


def test_a_launch_with_no_twin_is_only_reported(cuda, controls):
    arguments = np.uint8(3), 2**40, np.float32(1.5)
    cuda.launch(function(cuda, "no_twin"), 0, *arguments, grid=(2, 3), block=64, shared=16)
    launch = controls.last_launch
    assert (launch.name, launch.grid, launch.block) == ("no_twin", (2, 3, 1), (64, 1, 1))
    assert (launch.shared, launch.parameters) == (16, struct.pack("BQf", *arguments))


def test_code_for_another_gpu_or_a_newer_driver_is_refused(cuda, controls):
    cubin, module = nvrtc_cubin(KERNELS.read_text(), 90), byref(ctypes.c_void_p())
    assert cuda.status("cuModuleLoadData", module, cubin) == 0
    cuda.use_device(1)
    assert cuda.status("cuModuleLoadData", module, cubin) == 209
    assert cuda.status("cuModuleLoadData", module, BUILT_INS.replace(b"8.4", b"9.2")) == 222
    assert controls.modules == 1


def walk(dst, src, axes, first=0, count=None, unit=4):
    count = np.prod([axis[0] for axis in axes]) - first if count is None else count
    one_tile = 1, 1, 1, 1, 0, 1, 0
    packed = struct.pack("4Q2i16x7I68x", dst, src, first, count, unit, len(axes), *one_tile)
    return np.void((packed + np.array(axes, np.int64).tobytes()).ljust(1712, b"\0"))


def test_the_built_in_twins_move_what_the_walk_says(cuda, memory):
    cuda.cuMemcpyHtoDAsync(memory, np.arange(64, dtype=np.int32), 256, 0)
    out = memory + 128
    cuda.launch(function(cuda, "cw_transpose"), 0, walk(out, memory, [(3, 8, 4), (2, 4, 12)]))
    assert cuda.read(out, 7, 0) == [0, 3, 1, 4, 2, 5, 38]
    part = walk(out, memory + 40, [(2, 12, 40), (3, 4, -4)], first=2, count=3)
    cuda.launch(function(cuda, "cw_copy"), 0, part)
    assert cuda.read(out, 7, 0) == [0, 3, 8, 20, 19, 5, 38]
    pattern = np.void(np.arange(100, 164, dtype=np.int32).tobytes())
    cuda.launch(function(cuda, "cw_fill"), 0, walk(out, 4, [(2, 12, 0), (2, 4, 4)]), pattern)
    assert cuda.read(out, 7, 0) == [101, 102, 8, 101, 102, 5, 38]


@pytest.mark.parametrize(
    ("kernel", "offset", "axes", "count", "reason"),
    [
        ("cw_copy", 130, [(2, 4, 4)], 2, "doesn't divide"),
        ("cw_copy", 128, [(2, 4, 4)], 3, "outside the index space"),
        ("cw_copy", 4, [(2, 4, 4)], 2, "overlap"),
        ("cw_copy", 128, [(2, 128, 4)], 2, "never the GPU's"),
        ("cw_transpose", 128, [(2, 8, 8), (2, 4, 4)], 4, "must be dense"),
        ("cw_transpose", 128, [(2, 16, 16), (2, 8, 4), (2, 4, 8)], 8, "miscounted"),
    ],
)
def test_the_built_in_twins_check_their_walk(
    cuda, controls, memory, kernel, offset, axes, count, reason
):
    cuda.launch(function(cuda, kernel), 0, walk(memory + offset, memory, axes, count=count))
    assert_faults(cuda, controls, reason)


@pytest.mark.threads
def test_threads_poll_their_own_streams_at_once(cuda, controls, memory):
    totals = []

    def work(index):
        cuda.use_device(0)
        stream, pinned, total = cuda.stream(), cuda.pinned(1), 0
        for value in range(100):
            cuda.cuMemsetD32Async(memory + 4 * index, value, 1, stream)
            cuda.cuMemcpyDtoHAsync(pinned, memory + 4 * index, 4, stream)
            while cuda.status("cuStreamQuery", stream) == NOT_READY:
                pass
            total += pinned[0]
        cuda.cuMemHostUnregister(pinned)
        totals.append(total)

    together(work, 4)
    assert totals == [sum(range(100))] * 4
    assert controls.violations == 0


def test_without_concurrent_managed_access_there_is_no_prefetch(cuda, controls):
    managed = cuda.get("cuMemAllocManaged", 4, 1)
    controls.concurrent_managed_access = False
    assert cuda.get("cuDeviceGetAttribute", 89, 0, kind=c_int) == 0
    assert cuda.status("cuMemPrefetchAsync", managed, 4, location(DEVICE_LOCATION), 0, 0) == 101


PRELUDE = "import os; from support.raw_driver import RawDriver; cuda = RawDriver()\n"


@pytest.mark.parametrize(
    ("settings", "status"), [({}, 0), ({"device_count": 0}, 100), ({"init_result": 803}, 803)]
)
def test_the_environment_sets_what_init_finds(run_on_fake, settings, status):
    result = run_on_fake(PRELUDE + "print(cuda.status('cuInit', 0))", **settings)
    assert int(result.stdout) == status


def test_a_forked_child_gets_error_3(run_on_fake):
    script = """
cuda.use_device(0)
if os.fork() == 0:
    os._exit(cuda.status("cuCtxSynchronize"))
print(os.waitstatus_to_exitcode(os.wait()[1]), cuda.status("cuCtxSynchronize"))
"""
    assert run_on_fake(PRELUDE + script).stdout == "3 0\n"


def test_a_script_fails_its_test_on_a_violation_a_bad_status_or_a_hang(run_on_fake):
    with pytest.raises(pytest.fail.Exception, match="not a live event"):
        run_on_fake(PRELUDE + "cuda.use_device(0); cuda.status('cuEventQuery', 64)")
    with pytest.raises(pytest.fail.Exception, match="ended with 4"):
        run_on_fake("raise SystemExit(4)")
    with pytest.raises(pytest.fail.Exception, match="still ran"):
        run_on_fake("import time; time.sleep(60)", timeout=0.1)
