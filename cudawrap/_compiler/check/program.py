"""The units of a module taken together: who calls whom, and whose bounds each call must pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cudawrap._compiler.check import barriers
from cudawrap._compiler.check.accesses import Call
from cudawrap._compiler.check.dataflow import Dataflow, Operand, Result, Slot
from cudawrap._compiler.check.syntax import Function, Register, Unit, Variable
from cudawrap._compiler.check.tracing import VARIES, Tracing

_MAX_CALL_DEPTH = 50


@dataclass(eq=False)
class Symbol:
    """A function as the linker sees it. An inline one may have a body in several units."""

    bodies: list["Body"] = field(default_factory=list)
    is_indirect: bool = False  # its address is taken, so it can't have parameters of its own added
    slots: set[Slot] = field(default_factory=set)  # those whose bounds it needs

    @property
    def passed(self) -> list[Slot]:
        return [] if self.is_indirect else sorted(self.slots)


@dataclass(eq=False)
class Body:
    unit: Unit
    symbol: Symbol
    flow: Dataflow
    tracing: Tracing | None = None
    varying: set[Register] = field(default_factory=set)  # these need bounds of their own


class Program:
    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        self.bodies: dict[Function, Body] = {}
        self._symbols: dict[tuple[Unit | None, str], Symbol] = {}
        self._started: set[Body] = set()
        self._depth = 0
        for unit in units:
            self._enter(unit)
        for unit in units:
            named = [self.bodies[each].flow.named for each in unit.functions if each.body]
            for name in unit.mentioned.union(unit.aliases, unit.aliases.values(), *named):
                if symbol := self.symbol(unit, name):
                    symbol.is_indirect = True
        self._find_needs()
        self.counted_barriers = barriers.find_counted(self.bodies)

    def symbol(self, unit: Unit, name: str) -> Symbol | None:
        """None for what no unit defines, such as `malloc`."""
        return self._symbols.get((unit, name)) or self._symbols.get((None, name))

    def callee(self, unit: Unit, call: Call) -> Symbol | None:
        return None if call.is_indirect else self.symbol(unit, call.target)

    def size_of(self, variable: Variable) -> int | None:
        """An `extern` declaration may be wrong about it, and a weak definition overridden."""
        if not variable.linkage:
            return variable.size
        namesakes = (unit.scope.names.get(variable.name) for unit in self.units)
        sizes = [
            each.size or 0
            for each in namesakes
            if isinstance(each, Variable) and each.linkage not in ("", "extern")
        ]
        return max(sizes, default=0) or None

    def trace(self, body: Body) -> Tracing:
        if not body.tracing:
            self._started.add(body)
            self._depth += 1
            body.tracing = Tracing(body.flow, lambda result: self._returned(body.unit, result))
            self._depth -= 1
        return body.tracing

    def _enter(self, unit: Unit) -> None:
        for function in unit.functions:
            if function.body or function.name in unit.aliases:
                is_private = function.linkage not in ("visible", "weak")
                key = unit if is_private else None, function.name
                symbol = self._symbols.setdefault(key, Symbol())
                if function.body:
                    self.bodies[function] = Body(unit, symbol, Dataflow(function))
                    symbol.bodies.append(self.bodies[function])

    def _returned(self, unit: Unit, result: Result) -> Slot | None:
        """The parameter from which the callee always computes that result."""
        symbol = self.callee(unit, result.call)
        origins = set()
        for body in symbol.bodies if symbol and self._depth < _MAX_CALL_DEPTH else ():
            results = body.flow.function.results
            is_recursive = body in self._started and not body.tracing
            if is_recursive or len(results) != 1 or not isinstance(results[0], Variable):
                return None
            origins.add(self.trace(body).value(body.flow.word(results[0], result.offset)).origin)
        origin = origins.pop() if len(origins) == 1 else None
        return origin if isinstance(origin, Slot) else None

    def _find_needs(self) -> None:
        """What a function needs, its callers need too."""
        callers: dict[Symbol | None, list[Body]] = {}
        for body in self.bodies.values():
            for callee in {self.callee(body.unit, call) for call in body.flow.calls.values()}:
                callers.setdefault(callee, []).append(body)
        waiting = dict.fromkeys(reversed(self.bodies.values()))
        while waiting:
            body, _ = waiting.popitem()
            known = len(body.symbol.slots)
            self._follow(body, list(self._addresses(body)))
            if len(body.symbol.slots) > known:
                waiting.update(dict.fromkeys(callers.get(body.symbol, ())))

    def _addresses(self, body: Body) -> Iterator[Operand]:
        for accesses in body.flow.accesses.values():
            yield from (access.base for access in accesses)
        for statement, call in body.flow.calls.items():
            if callee := self.callee(body.unit, call):
                yield from (body.flow.argument(statement, slot) for slot in callee.passed)

    def _follow(self, body: Body, operands: list[Operand]) -> None:
        tracing = self.trace(body)
        while operands:
            operand = operands.pop()
            origin = tracing.value(operand).origin
            if isinstance(origin, Slot):
                body.symbol.slots.add(origin)
            elif origin is VARIES and isinstance(operand, Register) and operand not in body.varying:
                body.varying.add(operand)
                for definition in tracing.definitions[operand]:
                    if definition.rule == "slot" and isinstance(definition.source, Slot):
                        body.symbol.slots.add(definition.source)
                    operands += tracing.carriers(definition)
