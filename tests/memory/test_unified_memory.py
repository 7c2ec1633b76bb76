"""Advice, prefetches and pointer attributes."""

import ctypes
import dataclasses
import pickle

import numpy as np
import pytest
from support.exporters import filled_late

import cudawrap as cw
from cudawrap import CPU, Advice, MemoryType

MIB = 1 << 20
UNSET = (False, None, (), None)


@pytest.fixture
def managed():
    return cw.empty(4 * MIB, np.uint8, memory="managed")


@pytest.fixture(params=["cpu", "device", "default"])
def place(request):
    """The argument, and what it reads back as."""
    device = cw.Device(0)
    return {"cpu": (CPU, CPU), "device": (device, device), "default": (None, device)}[request.param]


def state(a):
    found = a.range_attributes()
    return tuple(getattr(found, field.name) for field in dataclasses.fields(found))


def test_each_advice_is_read_back_and_undone(managed, place):
    location, expected = place
    for name, advised in [
        ("READ_MOSTLY", (True, None, (), None)),
        ("PREFERRED_LOCATION", (False, expected, (), None)),
        ("ACCESSED_BY", (False, None, (expected,), None)),
    ]:
        assert state(managed) == UNSET
        managed.advise(Advice[f"SET_{name}"], location)
        assert state(managed) == advised
        managed.advise(Advice[f"UNSET_{name}"], location)
    assert state(managed) == UNSET


def test_a_slice_is_advised_by_its_bytes():
    a = cw.empty((3, MIB // 4), np.float64, memory="managed")
    a[1, ::-1].advise(Advice.SET_READ_MOSTLY)
    parts = a, a[0], a[1], a[1, -1:], a[2]
    assert [x.range_attributes().read_mostly for x in parts] == [False, False, True, True, False]


def test_several_processors_may_access_it(managed):
    for location in *cw.devices(), CPU:
        managed.advise(Advice.SET_ACCESSED_BY, location)
    assert managed.range_attributes().accessed_by == (CPU, *cw.devices())


def test_a_prefetch_is_read_back(managed, place):
    managed[: 2 * MIB].prefetch(place[0])
    cw.synchronize()
    assert state(managed[: 2 * MIB]) == (False, None, (), place[1])
    assert state(managed[2 * MIB :]) == UNSET


def test_a_prefetch_is_ordered_like_any_work(kernels):
    a, stream = filled_late(kernels, 7, "managed"), cw.Stream()
    address = a.ptr
    a.prefetch(CPU, stream=stream)
    stream.synchronize()
    assert ctypes.c_int.from_address(address).value == 7


def test_empty_arrays_take_advice(managed):
    for a in managed[:0], cw.empty(0, memory="managed"):
        a.advise(Advice.SET_READ_MOSTLY)
        a.prefetch()
        assert state(a) == UNSET
    assert state(managed) == UNSET


@pytest.mark.parametrize(
    "call",
    [lambda a: a.advise(Advice.SET_READ_MOSTLY), cw.Array.prefetch, cw.Array.range_attributes],
)
def test_only_live_managed_memory_takes_them(managed, call):
    for memory in "device", "pinned":
        with pytest.raises(ValueError, match=f"for managed memory, and this array is in {memory}"):
            call(cw.empty(1, memory=memory))
    managed.free()
    with pytest.raises(ValueError, match="released"):
        call(managed)


def test_bad_advice_and_locations(managed):
    with pytest.raises(ValueError, match=r"cudawrap\.Advice"):
        managed.advise(7)
    with pytest.raises(TypeError, match=r"cudawrap\.Advice"):
        managed.advise("read_mostly")
    with pytest.raises(TypeError, match=r"Device or cudawrap\.CPU"):
        managed.prefetch("cpu")
    with pytest.raises(ValueError, match="no device -1"):
        managed.prefetch(-1)


def test_a_device_that_cannot_prefetch_says_why(fake, managed):
    fake.concurrent_managed_access = 0
    with pytest.raises(cw.DriverError, match="concurrent managed access"):
        managed.prefetch()


def test_the_constants_survive_pickling():
    for constant in CPU, Advice.SET_ACCESSED_BY, MemoryType.UNIFIED:
        assert pickle.loads(pickle.dumps(constant)) is constant


def test_more_managed_memory_than_is_free_is_refused(run_on_fake):
    run_on_fake(
        """
        import pytest, cudawrap as cw
        cw.empty(48 << 20, "u1")  # cached, so it has to be given back
        cw.empty(40 << 20, "u1", memory="managed")
        with pytest.raises(cw.OutOfMemoryError, match="managed memory.* free"):
            cw.empty(65 << 20, "u1", memory="managed")
        """,
        memory_size=64 * MIB,
    )


@pytest.mark.parametrize(
    ("memory", "kind"),
    [("device", MemoryType.DEVICE), ("managed", MemoryType.UNIFIED), ("pinned", MemoryType.HOST)],
)
def test_pointer_attributes(memory, kind):
    a, other = (cw.empty(1000, memory=memory) for _ in range(2))
    found = cw.pointer_attributes(a[10:])
    assert found == cw.pointer_attributes(a.ptr + 80)
    assert (found.memory_type, found.is_managed) == (kind, memory == "managed")
    assert (found.device_pointer, found.device_ordinal, found.mapped) == (a.ptr + 80, 0, True)
    assert found.host_pointer == (None if memory == "device" else a.ptr + 80)
    assert found.range_start <= a.ptr <= found.range_start + found.range_size - a.nbytes
    assert found.buffer_id == cw.pointer_attributes(a).buffer_id
    assert found.buffer_id != cw.pointer_attributes(other).buffer_id
    assert (found.ipc_capable, found.allowed_handle_types) == (False, 0)
    assert cw.pointer_attributes(cw.empty(1, device=found.context)).context is found.context
    assert found.context.device == a.device


def test_pointer_attributes_name_a_private_context():
    with cw.Context(0) as context:
        a = cw.empty(4)
    assert cw.pointer_attributes(a).context is cw.pointer_attributes(a.ptr).context is context


def test_memory_that_cuda_does_not_know():
    for subject in np.zeros(3), 0, id(None):
        found = cw.pointer_attributes(subject)
        assert found.memory_type is MemoryType.UNREGISTERED
        assert (found.context, found.device_pointer, found.device_ordinal) == (None, None, None)
        with pytest.raises(ValueError, match="CUDA knows no memory"):
            cw.set_sync_memops(subject, True)
    with pytest.raises(TypeError, match="an Array, a NumPy array or an address"):
        cw.pointer_attributes("0x10")


def test_sync_memops_is_set_and_not_inherited():
    a = cw.empty(4321)
    for enabled in True, False, True:
        cw.set_sync_memops(a, enabled)
        assert cw.pointer_attributes(a[5:]).sync_memops is enabled
    del a
    assert not cw.pointer_attributes(cw.empty(4321)).sync_memops
