"""Reduces a function to how each integer register gets its values.

The words of a call's parameters and of a function's results count as registers too.
"""

from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.check.accesses import (
    Access,
    Call,
    accesses_of,
    address_of,
    call_of,
    elements_of,
    item_size,
    space_of,
)
from cudawrap._compiler.check.syntax import (
    NAME,
    Function,
    Register,
    Statement,
    Variable,
    integer,
)

# None is a number of which nothing is known.
Operand = Register | Variable | int | None

_INTEGER_TYPES = {"b32", "b64", "s32", "s64", "u32", "u64"}
# The modifiers that leave the rule of an instruction as it is.
_PLAIN = _INTEGER_TYPES | {"lo", "wide", "to", "global", "shared", "local", "const", "param"}
_RULES = {
    "mov": ("copy", 1),
    "cvta": ("cast", 1),
    "cvt": ("resize", 1),
    "selp": ("select", 3),
    "mad": ("mad", 3),
    **{name: (name, 2) for name in ("add", "sub", "mul", "shl", "and", "or", "rem")},
}


class Slot(NamedTuple):
    """Eight bytes of a function's parameter."""

    parameter: int
    offset: int


class Result(NamedTuple):
    """Eight bytes of what a call returns."""

    statement: Statement
    call: Call
    offset: int


class Definition(NamedTuple):
    statement: Statement
    register: Register
    rule: str  # one of _RULES, or "slot", "result", "load" or "other"
    operands: tuple[Operand, ...] = ()
    source: Slot | Result | None = None


def operand_of(statement: Statement, text: str) -> Operand:
    return statement.scope.find(text) or integer(text)


class Dataflow:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.definitions: list[Definition] = []
        self.calls: dict[Statement, Call] = {}
        self.named: set[str] = set()  # what may be a function whose address is taken
        self._words: dict[tuple[Variable, int], Register] = {}
        self._last_call: dict[Variable, Statement] = {}
        self._parameters = {each: index for index, each in enumerate(function.parameters)}
        self._addresses: dict[Register, Variable | None] = {}
        for statement in function.statements:
            self._note_parameter_use(statement)
        for statement in function.statements:
            self.definitions += self._define(statement)
        used = {register for each in function.statements for register in each.reads}
        self.accesses: dict[Statement, list[Access]] = {
            each: found for each in function.statements if (found := accesses_of(each, used))
        }

    def word(self, variable: Variable, offset: int) -> Register:
        return self._words.setdefault((variable, offset), Register("", 64))

    def argument(self, statement: Statement, slot: Slot) -> Operand:
        arguments = self.calls[statement].arguments
        passed = operand_of(statement, "".join(arguments[slot.parameter :][:1]))
        if not isinstance(passed, Variable):
            return None if slot.offset else passed
        return self.word(passed, slot.offset)

    def _note_parameter_use(self, statement: Statement) -> None:
        """Finds the parameters that change, and the registers that only point to one."""
        if statement.opcode == "st" and (address := address_of(statement, 0)):
            self._parameters.pop(address.base, None)
        source = statement.opcode == "mov" and statement.scope.find("".join(statement.operands[1:]))
        for register in statement.writes:
            is_first = register not in self._addresses
            self._addresses[register] = source if is_first and type(source) is Variable else None

    def _define(self, statement: Statement) -> Iterator[Definition]:
        if call := call_of(statement):
            self.calls[statement] = call
            for result in map(statement.scope.find, call.results):
                if isinstance(result, Variable):
                    self._last_call[result] = statement
        if statement.opcode in ("ld", "st") and space_of(statement) == "param":
            yield from self._define_by_parameter(statement)
            return
        if statement.opcode in ("mov", "st") and statement.operands:
            self.named.update(NAME.findall(statement.operands[-1]))
        written = [each for each in statement.writes if each.bits in (32, 64)]
        rule, count = _RULES.get(statement.opcode, ("", -1))
        if not written:
            return
        if (
            len(statement.operands) == count + 1
            and statement.operands[0] == written[0].name
            and _has_plain_modifiers(statement)
            and "{" not in statement.operands[1]
        ):
            operands = tuple(operand_of(statement, text) for text in statement.operands[1:])
            yield Definition(statement, written[0], rule, operands)
        elif statement.opcode in ("ld", "ldu", "atom"):
            yield from (_loaded(statement, register) for register in written)
        else:
            inputs = tuple(statement.reads)
            yield from (Definition(statement, register, "other", inputs) for register in written)

    def _define_by_parameter(self, statement: Statement) -> Iterator[Definition]:
        stores = statement.opcode == "st"
        address, size = address_of(statement, int(not stores)), item_size(statement)
        base = address and address.base
        variable = self._addresses.get(base) if isinstance(base, Register) else base
        if not (address and isinstance(variable, Variable) and len(statement.operands) == 2):
            yield from (_loaded(statement, register) for register in statement.writes)
            return
        for index, element in enumerate(elements_of(statement.operands[stores])):
            offset, operand = address.displacement + index * size, operand_of(statement, element)
            if stores:
                stored = operand if size == 8 else None
                yield Definition(statement, self.word(variable, offset & ~7), "copy", (stored,))
            elif isinstance(operand, Register):
                yield self._read_parameter(statement, operand, variable, offset)

    def _read_parameter(
        self, statement: Statement, register: Register, variable: Variable, offset: int
    ) -> Definition:
        if _holds_word(statement, register) and offset % 8 == 0:
            if variable in self._parameters and 0 <= offset <= (variable.size or 0) - 8:
                slot = Slot(self._parameters[variable], offset)
                return Definition(statement, register, "slot", source=slot)
            if call := self._last_call.get(variable):
                result = Result(call, self.calls[call], offset)
                return Definition(statement, register, "result", source=result)
        return Definition(statement, register, "other")


def _has_plain_modifiers(statement: Statement) -> bool:
    modifiers = {each.removesuffix("::cta") for each in statement.modifiers}
    return _PLAIN.issuperset(modifiers - {"u16", "s16"} if "wide" in modifiers else modifiers)


def _holds_word(statement: Statement, register: Register) -> bool:
    return register.bits == 64 and bool({"u64", "s64", "b64"} & {*statement.modifiers})


def _loaded(statement: Statement, register: Register) -> Definition:
    return Definition(statement, register, "load" if _holds_word(statement, register) else "other")
