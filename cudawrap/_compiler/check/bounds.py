"""Gives each traced pointer of a function its bounds, as constants or in registers."""

from typing import NamedTuple

from cudawrap._compiler.check import protocol, runtime
from cudawrap._compiler.check.catalog import Catalog
from cudawrap._compiler.check.dataflow import Definition, Operand, Slot
from cudawrap._compiler.check.emitter import Argument, Emitter
from cudawrap._compiler.check.program import Body, Program
from cudawrap._compiler.check.protocol import Limit, Target
from cudawrap._compiler.check.syntax import Register, Variable
from cudawrap._compiler.check.tracing import VARIES

_HAS_PARAMETER_ADDRESSES = (7, 7)  # the PTX version that brought cvta.param


class Bounds(NamedTuple):
    begin: Argument  # a generic address
    size: Argument
    tag: Argument


UNKNOWN = Bounds(protocol.LOWEST_ADDRESS, protocol.UNKNOWN_SIZE, 0)
_FIELDS = (
    (64, 0),
    (64, 8),
    (32, protocol.TAG_IN_BOUNDS),
)  # the bits of each, and its offset in memory


def kernel_parameter(slot_count: int, limit_count: int) -> str:
    return f".param .align 8 .b8 {protocol.PARAMETER}[{_limit_offset(slot_count, limit_count)}]"


def _limit_offset(slot_count: int, index: int) -> int:
    bounds = slot_count * protocol.BOUNDS_BYTES
    return protocol.POINTER_BYTES + bounds + index * protocol.LIMIT_BYTES


def function_parameters(slot_count: int) -> list[str]:
    name = protocol.PARAMETER
    return [f".param .b64 {name}"] + [
        f".param .b{bits} {name}_{index}_{offset}"
        for index in range(slot_count)
        for bits, offset in _FIELDS
    ]


class BoundsKeeper:
    """Writes to `code` what is needed on the spot, and to `entry` what holds for the whole call."""

    def __init__(self, program: Program, body: Body, catalog: Catalog) -> None:
        self.code = Emitter()
        self.entry = Emitter(self.code)
        self.state = self.entry.value(64, "ld.param.b64", f"[{protocol.PARAMETER}]")
        self.body, self.catalog, self.tracing = body, catalog, program.trace(body)
        self._program, self._function = program, body.flow.function
        self.limits: list[Limit] = []
        self._known: dict[Slot | Register, Bounds] = {}
        for parameter in self._function.parameters:
            if isinstance(parameter, Register) and parameter in body.varying:
                self._assign(self.entry, "", self._of_register(parameter), UNKNOWN)

    def of(self, operand: Operand) -> Bounds:
        origin = self.tracing.value(operand).origin
        if isinstance(origin, Slot):
            return self.of_slot(origin)
        if isinstance(origin, Variable) and (target := self.target(origin)):
            begin = self.code.value(64, f"cvta.{origin.space}.u64", origin.name)
            size = target.size or self.code.value(64, "cvt.u64.u32", self.dynamic_size())
            return Bounds(begin, size, self.catalog.tag(target))
        if origin is VARIES and isinstance(operand, Register):
            return self._of_register(operand)
        return UNKNOWN

    def target(self, variable: Variable) -> Target | None:
        """None if nothing certain is known of its extent."""
        size = self._program.size_of(variable)
        if variable.space == "param" and not (
            self._function.is_kernel
            and variable in self._function.parameters
            and self.body.unit.version >= _HAS_PARAMETER_ADDRESSES
        ):
            return None
        is_dynamic = variable.space == "shared" and variable.linkage == "extern"
        return Target(variable.name, variable.space, size) if size or is_dynamic else None

    def dynamic_size(self) -> str:
        return self.code.value(32, "mov.u32", "%dynamic_smem_size")

    def pointer_in(self, slot: Slot) -> str:
        name = self._function.parameters[slot.parameter].name
        return self.entry.value(64, "ld.param.b64", f"[{name}+{slot.offset}]")

    def of_slot(self, slot: Slot) -> Bounds:
        if slot not in self._known:
            self._known[slot] = self._load_slot(slot)
        return self._known[slot]

    def _load_slot(self, slot: Slot) -> Bounds:
        passed = self.body.symbol.passed
        if slot not in passed:
            return self._look_up(self.entry, self.pointer_in(slot))
        name, index = protocol.PARAMETER, passed.index(slot)
        start = protocol.POINTER_BYTES + index * protocol.BOUNDS_BYTES
        fields = []
        for bits, offset in _FIELDS:
            place = f"+{start + offset}" if self._function.is_kernel else f"_{index}_{offset}"
            fields.append(self.entry.value(bits, f"ld.param.b{bits}", f"[{name}{place}]"))
        return Bounds(*fields)

    def ask_for(self, limit: Limit) -> str:
        """In a kernel: adds it to those that the launch supplies."""
        offset = _limit_offset(len(self.body.symbol.passed), len(self.limits))
        self.limits.append(limit)
        return self.entry.value(64, "ld.param.b64", f"[{protocol.PARAMETER}+{offset}]")

    def _of_register(self, register: Register) -> Bounds:
        if register not in self._known:
            self._known[register] = Bounds(*(self.code.register(bits) for bits, _ in _FIELDS))
        return self._known[register]

    def _look_up(self, code: Emitter, pointer: str) -> Bounds:
        row = runtime.write_lookup(code, self.state, pointer)
        return Bounds(
            *(code.value(bits, f"ld.global.b{bits}", f"[{row}+{at}]") for bits, at in _FIELDS)
        )

    def follow(self, definition: Definition) -> None:
        """Goes after an instruction that sets a register whose origin varies."""
        condition = definition.statement.condition
        carriers = [self.of(operand) for operand in self.tracing.carriers(definition)]
        if definition.rule == "slot" and isinstance(definition.source, Slot):
            new = self.of_slot(definition.source)
        elif definition.rule == "load":
            new = self._look_up(self.code, definition.register.name)
        elif len(carriers) < 2:
            new = carriers[0] if carriers else UNKNOWN
        elif definition.rule == "select":
            new = self._select(definition.statement.operands[3], *carriers)
        else:
            new = self._only_known(*carriers)
        self._assign(self.code, condition, self._of_register(definition.register), new)

    def _only_known(self, a: Bounds, b: Bounds) -> Bounds:
        """Of a sum of two words, one of which should be an array and the other an offset."""
        only_a, only_b = (self.code.compare("eq", "u32", each.tag, 0) for each in (b, a))
        return self._select(only_a, a, self._select(only_b, b, UNKNOWN))

    def _select(self, predicate: str, a: Bounds, b: Bounds) -> Bounds:
        return Bounds(
            *(
                self.code.value(bits, f"selp.b{bits}", if_true, if_false, predicate)
                for (bits, _), if_true, if_false in zip(_FIELDS, a, b, strict=True)
            )
        )

    def _assign(self, code: Emitter, condition: str, target: Bounds, source: Bounds) -> None:
        for (bits, _), register, value in zip(_FIELDS, target, source, strict=True):
            code.do(f"{condition}mov.b{bits}", register, value)
