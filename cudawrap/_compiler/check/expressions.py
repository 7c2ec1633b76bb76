"""Follows a straight run of instructions, so that its addresses can be computed ahead of it.

If the run is the body of a loop, they can be computed for any turn in which they are linear.
"""

import re
from dataclasses import dataclass, field

from cudawrap._compiler.check.emitter import Argument, Emitter
from cudawrap._compiler.check.syntax import NAME, Register, Statement, integer

_MAX_DEPTH = 100
_PURE = re.compile(
    r"(mov|add|sub|mul|mad|neg|not|shl|shr|and|or|xor|min|max|cvta?|selp|setp)"
    r"(\.(lo|wide|to|global|shared|local|const|eq|ne|[lg][te]|pred|[bsu](16|32|64)))+"
)
_STEADY_SPECIALS = re.compile(r"%(n?tid|n?ctaid|laneid)")


@dataclass(eq=False, slots=True)
class Expression:
    register: Register
    statement: Statement | None = None  # None for the register's value when the run begins
    inputs: dict[str, "Expression"] = field(default_factory=dict)
    depth: int = 0
    is_computable: bool = True
    # In a loop: 0 if it is invariant, 1 if it is linear in the number of the turn, 2 otherwise.
    degree: int = 0
    step: int | None = 0  # what a turn adds, if that is a constant
    may_wrap: bool = False  # it is linear only as long as a narrower value does not overflow


def _is_pure(statement: Statement, is_kernel: bool) -> bool:
    if statement.predicate or statement.scope.depth or "{" in "".join(statement.operands):
        return False
    if statement.opcode == "ld":
        return is_kernel and "param" in statement.modifiers and not statement.reads
    names = NAME.findall(" ".join(statement.operands))
    return bool(_PURE.fullmatch(statement.instruction)) and all(
        statement.scope.find(name) or _STEADY_SPECIALS.fullmatch(name) for name in names
    )


class Run:
    def __init__(self, is_kernel: bool) -> None:
        self._is_kernel = is_kernel
        self._latest: dict[Register, Expression] = {}
        self._all: list[Expression] = []
        self._written: dict[Argument, dict[Expression, str]] = {}

    def current(self, register: Register) -> Expression:
        if register not in self._latest:
            self._note(Expression(register, is_computable=register.bits in (1, 16, 32, 64)))
        return self._latest[register]

    def add(self, statement: Statement) -> None:
        results = statement.writes
        if len(results) != 1 or not _is_pure(statement, self._is_kernel):
            for register in results:
                self._note(Expression(register, statement, is_computable=False))
            return
        inputs = {register.name: self.current(register) for register in statement.reads}
        depth = 1 + max((each.depth for each in inputs.values()), default=0)
        is_computable = depth < _MAX_DEPTH and all(each.is_computable for each in inputs.values())
        is_computable &= results[0].bits in (1, 16, 32, 64)
        self._note(Expression(results[0], statement, inputs, depth, is_computable))

    def _note(self, expression: Expression) -> None:
        self._latest[expression.register] = expression
        self._all.append(expression)

    def close_loop(self) -> None:
        """Works out how each expression changes if the run is repeated."""
        for each in self._all:
            changes = not each.statement and self._latest[each.register] is not each
            varies = changes or not each.is_computable
            each.degree = 2 * (varies or any(source.degree for source in each.inputs.values()))
        for each in self._all:
            if each.degree and not each.statement:
                self._find_induction(each)
        for each in self._all:
            if each.degree and each.statement and each.is_computable:
                _find_degree(each, each.statement)

    def _find_induction(self, start: Expression) -> None:
        """Whether a turn only adds invariants to the register."""
        last, step = self._latest[start.register], 0
        is_constant = True
        while last is not start:
            statement = last.statement
            if not (statement and last.is_computable and statement.opcode in ("mov", "add", "sub")):
                return
            terms = statement.operands[1:]
            moving = [term for term in terms if term in last.inputs and last.inputs[term].degree]
            if len(moving) != 1 or (statement.opcode == "sub" and moving[0] != terms[0]):
                return
            terms.remove(moving[0])
            added = integer(terms[0]) if terms else 0
            is_constant &= added is not None
            step += (added or 0) * (-1 if statement.opcode == "sub" else 1)
            last = last.inputs[moving[0]]
        if start.register.bits in (32, 64):
            start.degree, start.step = 1, step if is_constant else None

    def write(self, code: Emitter, expression: Expression, turn: Argument = 0) -> str:
        """Computes it into a new register, for a turn given as a constant or in 32 bits."""
        written = self._written.setdefault(turn if expression.degree else 0, {})
        if expression not in written:
            written[expression] = self._write(code, expression, turn if expression.degree else 0)
        return written[expression]

    def _write(self, code: Emitter, expression: Expression, turn: Argument) -> str:
        statement, register = expression.statement, expression.register
        if statement:
            names = {name: self.write(code, each, turn) for name, each in expression.inputs.items()}
            operands = (
                NAME.sub(lambda found: names.get(found[0], found[0]), operand)
                for operand in statement.operands[1:]
            )
            return code.value(register.bits, statement.instruction, *operands)
        if turn == 0:
            return register.name
        bits = register.bits
        step = expression.step or code.value(
            bits, f"sub.s{bits}", self.write(code, self._latest[register]), register.name
        )
        turns = code.value(64, "cvt.u64.u32", turn) if bits == 64 else turn
        return code.value(bits, f"mad.lo.s{bits}", step, turns, register.name)


def _find_degree(expression: Expression, statement: Statement) -> None:
    terms = [expression.inputs.get(operand) for operand in statement.operands[1:]]
    degrees = [term.degree if term else 0 for term in terms]
    steps = [term.step if term and term.degree else 0 for term in terms]
    step = None
    match statement.opcode, degrees:
        case "mov" | "cvt" | "cvta", [degree]:
            step = steps[0]
        case "add" | "sub", [a, b]:
            degree = max(a, b)
            if steps[0] is not None and steps[1] is not None:
                step = steps[0] + (steps[1] if statement.opcode == "add" else -steps[1])
        case ("shl", [degree, 0]) | ("neg", [degree]):
            pass
        case "mul" | "mad", [a, b, *added]:
            degree = min(max([a + b, *added]), 2)
        case _:
            return
    sources = [term for term in terms if term and term.degree]
    if len({*sources}) == sum(bool(each.degree) for each in expression.inputs.values()):
        expression.degree, expression.step = degree, step
        expression.may_wrap = any(
            each.may_wrap or each.register.bits != expression.register.bits for each in sources
        )
