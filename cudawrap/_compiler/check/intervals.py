"""Bounds the offsets that need no test, such as a constant, or a byte that indexes a table."""

from typing import NamedTuple

from cudawrap._compiler.check.syntax import Function, Register, Statement, Variable, integer

_LONGEST_CHAIN = 8
_LARGEST = (1 << 31) - 1  # so that nothing in a register of 32 bits or more has wrapped
_INTEGERS = ("b32", "b64", "s32", "s64", "u32", "u64")


class Interval(NamedTuple):
    """Of numbers that are not negative, or of offsets from a variable's start."""

    low: int
    high: int
    variable: Variable | None = None


class Intervals:
    def __init__(self, function: Function) -> None:
        # Only registers that one instruction sets, whenever it is reached.
        self._setters: dict[Register, Statement | None] = dict.fromkeys(
            each for each in function.parameters if isinstance(each, Register)
        )
        for statement in function.statements:
            for register in statement.writes:
                is_only = register not in self._setters and not statement.predicate
                self._setters[register] = statement if is_only else None

    def of(self, operand: Register | Variable | None, depth: int = 0) -> Interval | None:
        if isinstance(operand, Variable):
            return Interval(0, 0, operand)
        statement = operand and self._setters.get(operand)
        if not (operand and statement and statement.modifiers) or depth > _LONGEST_CHAIN:
            return None
        if statement.opcode == "ld":
            return Interval(0, 255) if statement.modifiers[-1] == "u8" else None
        is_wide = statement.instruction == "mul.wide.u16"
        if not (statement.modifiers[-1] in _INTEGERS or is_wide) or operand.bits < 32:
            return None
        inputs = [
            Interval(number, number)
            if (number := integer(text)) is not None and number >= 0
            else self.of(statement.scope.find(text), depth + 1)
            for text in statement.operands[1:]
        ]
        result = _combine(statement, inputs) if statement.operands[0] == operand.name else None
        return result if result and result.high <= _LARGEST else None


def _combine(statement: Statement, inputs: list[Interval | None]) -> Interval | None:
    match statement.opcode, inputs:
        case "mov" | "cvta", [only]:
            return only
        case "cvt", [only] if statement.modifiers[0] in _INTEGERS:
            return only
        case "and", [_, Interval(_, mask, None)]:
            return Interval(0, mask)
        case "add", [Interval() as a, Interval() as b] if not (a.variable and b.variable):
            return Interval(a.low + b.low, a.high + b.high, a.variable or b.variable)
        case "shl", [Interval(low, high, None), Interval(least, most, None)] if most < 32:
            return Interval(low << least, high << most)
        case "mul", [Interval(low, high, None), Interval(least, most, None)]:
            return None if "hi" in statement.modifiers else Interval(low * least, high * most)
    return None
