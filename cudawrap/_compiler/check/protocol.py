"""What a checked kernel and its launch agree on. src/core/launch/check_state.h is the other side.

A kernel gets one more parameter: the address of its launch's *check state*, then the bounds of each
slot that it uses as a pointer, then its limits. Bounds are a first address, a size in bytes, and a
tag. A limit is the first offset in a slot's bounds at which some kind of access fails.
"""

from typing import NamedTuple

PARAMETER = "__cudawrap_check"
POINTER_BYTES, BOUNDS_BYTES, TAG_IN_BOUNDS, LIMIT_BYTES = 8, 24, 16, 8

# Offsets in the check state, which is in device memory.
STOP, TICK, SIGNALS, KEY, TABLE_LENGTH, BAD_ACCESSES, FAILED_THREADS = 0, 4, 8, 16, 20, 24, 32
FIELDS, TABLE = 40, 96
# Each field is a value in its low half, under the key of the thread that wrote it.
# They are the site, the tag, the offset's halves, the block's x, its y and z, and the thread.
# The table has the operands by address: a pointer, then its bounds. The first is for all others.
TABLE_ROW_BYTES = 32
# Offsets in the signals, which are in pinned memory.
INTERRUPTED, FAILED = 0, 4

# The bounds of a pointer of unknown origin leave out only the addresses near null.
LOWEST_ADDRESS, UNKNOWN_SIZE = 4 << 20, 1 << 62

# A tag is 0 if the origin is unknown, or else an object's number from 1, over these flags.
READ_ONLY, IS_VARIABLE, TAG_SHIFT = 1, 2, 2


class Site(NamedTuple):
    """An instruction that can fail."""

    action: str  # "read", "write", "update", "assert" or "trap"
    width: int = 0
    alignment: int = 0
    tag: int | None = None  # if it is always the same, and so not reported
    slot: int | None = None  # likewise, the index of the kernel's slot that has the tag
    file: str | None = None
    line: int | None = None
    message: str = ""  # an assertion's


class Target(NamedTuple):
    """A variable that accesses are held to."""

    name: str  # empty for all of a space
    space: str
    size: int | None  # None for shared memory whose size the launch decides


class Limit(NamedTuple):
    """What a launch works out, so that not every thread has to."""

    slot: int  # an index
    width: int
    alignment: int  # that the slot's pointer must have
    writes: bool


class Checks(NamedTuple):
    """All that is needed to launch a module's kernels and to explain their reports."""

    # The records are plain tuples, which the cache can store.
    kernels: dict[str, tuple[list[tuple[object, ...]], list[tuple[object, ...]]]]  # Slots, Limits
    sites: list[tuple[object, ...]]
    targets: list[tuple[object, ...]]
