"""Writes the test of one access: a subtraction and a comparison, and its alignment if in doubt."""

from typing import NamedTuple

from cudawrap._compiler.check import protocol
from cudawrap._compiler.check.accesses import Access
from cudawrap._compiler.check.bounds import UNKNOWN, Bounds, BoundsKeeper
from cudawrap._compiler.check.dataflow import Slot
from cudawrap._compiler.check.emitter import Argument, Emitter
from cudawrap._compiler.check.intervals import Intervals
from cudawrap._compiler.check.protocol import Limit, Target
from cudawrap._compiler.check.syntax import Variable
from cudawrap._compiler.check.tracing import VARIES, low_zeros

_NARROW = ("shared", "local", "const", "param")  # the spaces whose addresses have 32 bits
_BLOCK_ADDRESS_MASK = 0xFFFFFF  # the bits above are the block's rank in its cluster


class Test(NamedTuple):
    passed: str  # a predicate
    offset: str  # from the beginning of the bounds
    bits: int  # of the offset
    tag: Argument
    slot: int | None = None  # the index of a kernel's, whose tag it is


class RangeTests:
    def __init__(self, keeper: BoundsKeeper, reserved_shared: int) -> None:
        self._keeper, self._code, self._tracing = keeper, keeper.code, keeper.tracing
        self._reserved_shared = reserved_shared
        self._intervals = Intervals(keeper.body.flow.function)
        slots = keeper.body.symbol.passed if keeper.body.flow.function.is_kernel else []
        self._kernel_slots = {slot: index for index, slot in enumerate(slots)}
        self._limits: dict[tuple[Slot, int, int, bool], Argument] = {}

    def is_needed(self, access: Access) -> bool:
        variable, target = self._variable(access)
        if not (variable and target):
            origin = self._tracing.value(access.base).origin
            if isinstance(origin, Slot) or origin is VARIES:
                return access.space != "param"
            space = access.base.space if isinstance(access.base, Variable) else access.space
            return space not in ("local", "const", "param") and not access.is_remote
        offsets = self._intervals.of(access.base)
        return not (
            offsets
            and offsets.variable is variable
            and offsets.low + access.displacement >= 0
            and offsets.high + access.displacement + access.width <= (target.size or 0)
            and self.is_aligned(access)
            and not _is_refused(access, target)
        )

    def has_fixed_bounds(self, access: Access) -> bool:
        return self._tracing.value(access.base).origin is not VARIES

    def is_aligned(self, access: Access) -> bool:
        """Whether that needs no test of its own. A slot's pointer is tested once, on entry."""
        value = self._tracing.value(access.base)
        known = 1 << min(value.zeros, low_zeros(access.displacement))
        if isinstance(value.origin, Variable):
            known = min(known, value.origin.alignment)
        elif not isinstance(value.origin, Slot):
            known = 1
        return known >= access.alignment

    def write(self, access: Access, base: str, also: str = "") -> Test:
        """`base` is the register or variable to use for the access's own; `also` must hold too."""
        space, bits = access.space, 64
        if isinstance(access.base, Variable):
            space, base = access.base.space, self._code.value(64, "mov.u64", base)
        else:
            bits = access.base.bits
        if not self.is_aligned(access):
            also = self._test_alignment(access, base, bits, also)
        variable, target = self._variable(access)
        origin = self._tracing.value(access.base).origin
        if space in _NARROW:
            address = self._add(32, self._resize(base, bits, 32), access.displacement)
            if variable and target:
                return self._test_variable(access, address, target, also)
            if not (isinstance(origin, Slot) or origin is VARIES):
                return self._test_shared_memory(access, address, also)
            wide = self._resize(address, 32, 64)
            address, displacement = self._code.value(64, f"cvta.{space}.u64", wide), 0
        else:
            address, displacement = self._resize(base, bits, 64), access.displacement
        is_mismatched = isinstance(origin, Variable) and not target
        bounds = UNKNOWN if is_mismatched else self._keeper.of(access.base)
        offset = self._add(64, self._code.value(64, "sub.s64", address, bounds.begin), displacement)
        slot = None
        if isinstance(origin, Slot):
            slot = self._kernel_slots.get(origin)
            limit = self._slot_limit(origin, access)
        else:
            limit = _limit(self._code, bounds, access)
        passed = self._code.compare("lt", "u64", offset, limit, also)
        return Test(passed, offset, 64, bounds.tag, slot)

    def _variable(self, access: Access) -> tuple[Variable | None, Target | None]:
        origin = self._tracing.value(access.base).origin
        if isinstance(origin, Variable) and access.space in ("", origin.space):
            return origin, self._keeper.target(origin)
        return None, None

    def _add(self, bits: int, address: str, displacement: int) -> str:
        if not displacement:
            return address
        return self._code.value(bits, f"add.s{bits}", address, displacement)

    def _resize(self, register: str, old: int, new: int) -> str:
        return register if old == new else self._code.value(new, f"cvt.u{new}.u{old}", register)

    def _test_alignment(self, access: Access, base: str, bits: int, also: str) -> str:
        low = self._code.value(bits, f"and.b{bits}", base, access.alignment - 1)
        wanted = -access.displacement % access.alignment
        return self._code.compare("eq", f"b{bits}", low, wanted, also)

    def _test_variable(self, access: Access, address: str, target: Target, also: str) -> Test:
        code = self._code
        offset = code.value(32, "sub.s32", address, code.value(32, "mov.u32", target.name))
        limit: Argument
        if target.size:
            limit = max(target.size - access.width + 1, 0)
        else:
            room = code.value(32, "sub.s32", self._keeper.dynamic_size(), access.width - 1)
            limit = code.value(32, "max.s32", room, 0)
        passed = code.compare("lt", "u32", offset, limit, also)
        return Test(passed, offset, 32, self._keeper.catalog.tag(target))

    def _test_shared_memory(self, access: Access, address: str, also: str) -> Test:
        """With no variable to go by, the access must at least be in the block's own memory."""
        code = self._code
        offset = code.value(32, "and.b32", address, _BLOCK_ADDRESS_MASK)
        limit = self._add(32, code.value(32, "mov.u32", "%total_smem_size"), self._reserved_shared)
        last = self._add(32, offset, access.width - 1)
        tag = self._keeper.catalog.tag(Target("", "shared", None))
        return Test(code.compare("lt", "u32", last, limit, also), offset, 32, tag)

    def _slot_limit(self, slot: Slot, access: Access) -> Argument:
        alignment = access.alignment if self.is_aligned(access) else 1
        key = slot, access.width, alignment, access.action != "read"
        if key not in self._limits and slot in self._kernel_slots:
            self._limits[key] = self._keeper.ask_for(Limit(self._kernel_slots[slot], *key[1:]))
        elif key not in self._limits:
            entry = self._keeper.entry
            limit = _limit(entry, self._keeper.of_slot(slot), access)
            if alignment > 1:
                limit = _unless_any(entry, 64, self._keeper.pointer_in(slot), alignment - 1, limit)
            self._limits[key] = limit
        return self._limits[key]


def _is_refused(access: Access, target: Target) -> bool:
    return access.action != "read" and target.space in ("const", "param")


def _unless_any(code: Emitter, bits: int, value: Argument, mask: int, limit: Argument) -> str:
    """The limit, or 0 if the value has any of the mask's bits."""
    is_clear = code.compare("eq", f"b{bits}", code.value(bits, f"and.b{bits}", value, mask), 0)
    return code.value(64, "selp.b64", limit, 0, is_clear)


def _limit(code: Emitter, bounds: Bounds, access: Access) -> Argument:
    """The first offset at which the access fails."""
    limit = bounds.size
    if isinstance(limit, int):
        limit = max(limit - access.width + 1, 0)
    elif access.width > 1:
        limit = code.value(64, "max.s64", code.value(64, "sub.s64", limit, access.width - 1), 0)
    if access.action == "read":
        return limit
    if isinstance(bounds.tag, int):
        return 0 if bounds.tag & protocol.READ_ONLY else limit
    return _unless_any(code, 32, bounds.tag, protocol.READ_ONLY, limit)
