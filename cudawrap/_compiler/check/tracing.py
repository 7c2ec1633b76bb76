"""Traces each address back to the parameter or the variable that it was computed from.

The analysis ignores control flow: a register's value is the join of all that is put in it. Where
that leaves several origins, the choice is made when the kernel runs.
"""

import enum
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from cudawrap._compiler.check.dataflow import Dataflow, Definition, Operand, Result, Slot
from cudawrap._compiler.check.syntax import Register, Variable

_MAX_ZEROS = 8
_SMALL = 4096  # a mask below this leaves no address, and setting such bits keeps one


class Kind(enum.IntEnum):
    NUMBER = 0
    WORD = 1  # 64 bits from outside, which may be a pointer or an offset
    POINTER = 2
    MIXED = 3  # computed from pointers in a way that may lead from one object to another


class Varying(enum.Enum):
    ORIGIN = 0


VARIES = Varying.ORIGIN
Origin = Slot | Variable | Varying | None


class Value(NamedTuple):
    kind: Kind
    origin: Origin = None
    zeros: int = 0  # the low bits known to be 0: of a number, or of the distance from the origin

    @property
    def own_zeros(self) -> int:
        return self.zeros if self.kind is Kind.NUMBER else 0


_NUMBER, _MIXED = Value(Kind.NUMBER), Value(Kind.MIXED)


def low_zeros(number: int) -> int:
    return min((number & -number).bit_length() - 1, _MAX_ZEROS) if number else _MAX_ZEROS


def _join(a: Value, b: Value) -> Value:
    kind = max(a.kind, b.kind)
    if kind is Kind.MIXED:
        return _MIXED
    return Value(kind, a.origin if a.origin == b.origin else VARIES, min(a.zeros, b.zeros))


def _number(zeros: int, *inputs: Value) -> Value:
    if any(value.kind >= Kind.POINTER for value in inputs):
        return _MIXED
    return Value(Kind.NUMBER, None, min(zeros, _MAX_ZEROS))


def _add(a: Value, b: Value) -> Value:
    base, offset = (a, b) if a.kind >= b.kind else (b, a)
    if base.kind is Kind.MIXED or offset.kind is Kind.POINTER:
        return _MIXED
    if base.kind is offset.kind is Kind.WORD:
        return Value(Kind.WORD, VARIES if base.origin and offset.origin else None)
    return base._replace(zeros=min(base.zeros, offset.own_zeros))


def _subtract(a: Value, b: Value) -> Value:
    if b.kind is Kind.NUMBER:
        return _add(a, b)
    if a.kind is b.kind is Kind.POINTER and a.origin == b.origin not in (None, VARIES):
        return Value(Kind.NUMBER, None, min(a.zeros, b.zeros))
    return _MIXED if max(a.kind, b.kind) >= Kind.POINTER else Value(Kind.WORD)


def _is_small(operand: Operand) -> bool:
    return isinstance(operand, int) and 0 <= operand < _SMALL


class Tracing:
    """`returned` gives the parameter that a call's result was computed from, if that is known."""

    def __init__(self, flow: Dataflow, returned: Callable[[Result], Slot | None]) -> None:
        self.flow = flow
        self.definitions: dict[Register, list[Definition]] = defaultdict(list)
        for each in flow.definitions:
            if isinstance(each.source, Result) and (slot := returned(each.source)):
                argument = flow.argument(each.source.statement, slot)
                each = each._replace(rule="add", operands=(argument, None))
            self.definitions[each.register].append(each)
        self._cast = {each.operands[0] for each in flow.definitions if each.rule == "cast"}
        self._pointers: set[Origin] = set()
        self._values: dict[Register, Value] = {}
        self._solve()
        # Without a cast, a slot shows that it is a pointer only by being used as one.
        bases = (access.base for group in flow.accesses.values() for access in group)
        self._pointers = {self.value(base).origin for base in bases} - {None, VARIES}
        subtracted = (
            self.value(each.operands[1]) for each in flow.definitions if each.rule == "sub"
        )
        if any(each.kind is Kind.WORD and each.origin in self._pointers for each in subtracted):
            self._solve()
        else:
            self._pointers.clear()

    def value(self, operand: Operand) -> Value:
        if isinstance(operand, Register):
            return self._values.get(operand, _NUMBER)
        if isinstance(operand, Variable):
            return Value(Kind.POINTER, None if operand.is_nested else operand, _MAX_ZEROS)
        return _NUMBER if operand is None else Value(Kind.NUMBER, None, low_zeros(operand))

    def carriers(self, definition: Definition) -> tuple[Operand, ...]:
        """The operands from one of which the result has its origin."""
        rule, operands = definition.rule, definition.operands
        if not self._evaluate(definition).origin:
            return ()
        if rule in ("add", "or"):
            kind = max(self.value(operand).kind for operand in operands)
            return tuple(operand for operand in operands if self.value(operand).kind is kind)
        return operands[2:] if rule == "mad" else operands[: 2 if rule == "select" else 1]

    def _solve(self) -> None:
        # A parameter that is a register comes with a value, whatever else is put in it.
        parameters = self.flow.function.parameters
        self._values = {each: _NUMBER for each in parameters if isinstance(each, Register)}
        everything = [each for group in self.definitions.values() for each in group]
        everything.sort(key=lambda each: each.statement.start)
        users = defaultdict(list)
        for definition in everything:
            for operand in definition.operands:
                users[operand].append(definition)
        queue = deque(everything)
        while queue:
            definition = queue.popleft()
            register = definition.register
            if not all(map(self._is_ready, definition.operands)):
                continue
            new, old = self._evaluate(definition), self._values.get(register)
            if register in self._cast and new.kind is Kind.WORD:
                new = new._replace(kind=Kind.POINTER)
            if (joined := _join(old, new) if old else new) != old:
                self._values[register] = joined
                queue.extend(users[register])

    def _is_ready(self, operand: Operand) -> bool:
        return operand not in self.definitions or operand in self._values

    def _evaluate(self, definition: Definition) -> Value:
        operands = definition.operands
        values = list(map(self.value, operands))
        match definition.rule, values:
            case "slot", _ if isinstance(definition.source, Slot):
                kind = Kind.POINTER if definition.source in self._pointers else Kind.WORD
                return Value(kind, definition.source, _MAX_ZEROS)
            case "load", _:
                return Value(Kind.WORD, VARIES)
            case "copy", [a]:
                return a
            case "cast", [a]:
                return a._replace(kind=max(a.kind, Kind.POINTER))
            case "resize", [a]:
                return _NUMBER if a.kind is Kind.WORD else a
            case "select", [a, b, _]:
                return _join(a, b)
            case "add", [a, b]:
                return _add(a, b)
            case "or", [a, b] if _is_small(operands[1]):  # as compilers add to aligned addresses
                return _add(a, b)
            case "sub", [a, b]:
                return _subtract(a, b)
            case "mul", [a, b]:
                return _number(a.own_zeros + b.own_zeros, a, b)
            case "mad", [a, b, c]:
                return _add(c, _number(a.own_zeros + b.own_zeros, a, b))
            case "shl", [a, b]:
                shift = operands[1] if isinstance(operands[1], int) else 0
                return _number(a.own_zeros + max(shift, 0), a, b)
            case "and" | "rem", _ if _is_small(operands[1]):
                return _number(values[1].zeros if definition.rule == "and" else 0)
            case "and", [a, b]:
                return _number(max(a.own_zeros, b.own_zeros), a, b)
            case "or", [a, b]:
                return _number(min(a.own_zeros, b.own_zeros), a, b)
        return _number(0, *values)
