"""The enums and records of unified memory, and how the driver's numbers become them."""

import enum
from dataclasses import dataclass
from typing import Final, SupportsIndex

from cudawrap._core import Context, Device

_CPU_ORDINAL = -1
_NO_ORDINAL = -2


class Advice(enum.IntEnum):
    """How managed memory will be used, for `Array.advise`."""

    __module__ = "cudawrap"

    SET_READ_MOSTLY = 1
    UNSET_READ_MOSTLY = 2
    SET_PREFERRED_LOCATION = 3
    UNSET_PREFERRED_LOCATION = 4
    SET_ACCESSED_BY = 5
    UNSET_ACCESSED_BY = 6


class MemoryType(enum.IntEnum):
    """What an address points to: `HOST` is pinned memory, and `UNIFIED` managed memory."""

    __module__ = "cudawrap"

    UNREGISTERED = 0
    HOST = 1
    DEVICE = 2
    ARRAY = 3
    UNIFIED = 4


class Host(enum.Enum):
    """The host, as a location of managed memory."""

    CPU = 1

    def __repr__(self) -> str:
        return "cudawrap.CPU"

    def __str__(self) -> str:
        return "CPU"


CPU: Final = Host.CPU
"""The host, as a location for `Array.advise` and `Array.prefetch`."""


@dataclass(frozen=True)
class RangeAttributes:
    """What holds for every page of a managed array. A location that is not set is None.

    Attributes:
        read_mostly: Whether each processor that reads a page gets a copy of it.
        preferred_location: Where the pages are kept if possible.
        accessed_by: The processors that keep them mapped wherever they are.
        last_prefetch_location: Where the latest prefetch was to.
    """

    read_mostly: bool
    preferred_location: Device | Host | None
    accessed_by: tuple[Device | Host, ...]
    last_prefetch_location: Device | Host | None


@dataclass(frozen=True)
class PointerAttributes:
    """What the driver knows of an address. What does not apply to it is None.

    Attributes:
        context: The context that allocated it; None for memory from a pool.
        device_pointer: The address by which kernels reach it.
        host_pointer: The address by which the CPU reaches it.
        buffer_id: The unique number of the driver's allocation around it.
        memory_type: The kind of memory.
        sync_memops: What `set_sync_memops` sets.
        is_managed: Whether it is managed memory.
        device_ordinal: The number of its device.
        range_start: The first address of the driver's allocation around it.
        range_size: The bytes of that allocation.
        mapped: Whether there is memory behind it.
        ipc_capable: Whether the driver has a legacy IPC handle for it.
        allowed_handle_types: The `CUmemAllocationHandleType` flags with which it can be exported.
    """

    context: Context | None
    device_pointer: int | None
    host_pointer: int | None
    buffer_id: int | None
    memory_type: MemoryType
    sync_memops: bool
    is_managed: bool
    device_ordinal: int | None
    range_start: int | None
    range_size: int | None
    mapped: bool
    ipc_capable: bool
    allowed_handle_types: int


def device_of(location: object) -> Device | None:
    """The device that a location names, or None for the CPU."""
    if location is CPU:
        return None
    if isinstance(location, Context):
        return location.device
    if isinstance(location, SupportsIndex):
        return Device(location)  # type: ignore[arg-type]
    raise TypeError(f"a location is a Device or cudawrap.CPU, not {location!r}")


def _location(ordinal: int) -> Device | Host:
    return CPU if ordinal == _CPU_ORDINAL else Device(ordinal)


def range_attributes(
    read_mostly: int, preferred: int, accessors: bytes, prefetched: int
) -> RangeAttributes:
    """`accessors` is an array of C ints."""
    ordinals = sorted(set(memoryview(accessors).cast("i")) - {_NO_ORDINAL})
    return RangeAttributes(
        read_mostly=bool(read_mostly),
        preferred_location=None if preferred == _NO_ORDINAL else _location(preferred),
        accessed_by=tuple(map(_location, ordinals)),
        last_prefetch_location=None if prefetched == _NO_ORDINAL else _location(prefetched),
    )


def pointer_attributes(context: Context | None, raw: dict[str, int]) -> PointerAttributes:
    """The driver calls managed memory device memory, and gives zeros for what it doesn't know."""
    kind = MemoryType.UNIFIED if raw["is_managed"] else MemoryType(raw["memory_type"])
    known = kind is not MemoryType.UNREGISTERED
    return PointerAttributes(
        context=context,
        device_pointer=raw["device_pointer"] or None,
        host_pointer=raw["host_pointer"] or None,
        buffer_id=raw["buffer_id"] if known else None,
        memory_type=kind,
        sync_memops=bool(raw["sync_memops"]),
        is_managed=bool(raw["is_managed"]),
        device_ordinal=raw["device_ordinal"] if known else None,
        range_start=raw["range_start"] or None,
        range_size=raw["range_size"] or None,
        mapped=bool(raw["mapped"]),
        ipc_capable=bool(raw["ipc_capable"]),
        allowed_handle_types=raw["allowed_handle_types"],
    )
