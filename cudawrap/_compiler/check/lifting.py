"""Finds the loops and straight runs whose accesses can all be tested beforehand.

Such a region is written twice. If the tests pass it runs just as the compiler wrote it, and
otherwise with a guard on each access, so a test that fails needlessly costs only time.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cudawrap._compiler.check.accesses import Access
from cudawrap._compiler.check.emitter import Argument, Emitter, negated
from cudawrap._compiler.check.expressions import Expression, Run
from cudawrap._compiler.check.range_tests import RangeTests
from cudawrap._compiler.check.syntax import DIRECTIVE, LABEL, Function, Register, Statement

_FEWEST_ACCESSES = 3  # for a straight run to be worth its copy
# Addresses that are computed ahead take registers, and the assembler much time.
_MOST_BASES, _MOST_BASES_IN_LOOP = 8, 32
_MOST_TURNS = 1 << 16  # a lifted loop does not poll, so it must end soon
# The threads of a warp may take different copies, so none of these involves other threads.
_COPYABLE = frozenset(
    """ld ldu st atom red mov cvt cvta add sub mul mad fma div rem neg abs min max rcp sqrt rsqrt
    sin cos ex2 lg2 tanh copysign testp and or xor not cnot lop3 shl shr shf bfe bfi bfind brev clz
    popc prmt sad dp2a dp4a mul24 mad24 set setp selp slct tex""".split()  # noqa: SIM905
)
_ORDERED = frozenset(
    ("volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cc", "async")
)
_ROUNDINGS = frozenset(("rn", "rz", "rm", "rp"))


class Loop(NamedTuple):
    goes_on: str  # the predicate under which there is another turn
    comparison: Expression  # what sets it
    step: int  # how a turn changes the difference of the two sides
    closing: list[Statement]  # the branch back, or a branch out and then one back


@dataclass
class Region:
    run: Run
    statements: list[Statement] = field(default_factory=list)
    accesses: list[tuple[Access, Expression | None]] = field(default_factory=list)
    bases: set[Expression] = field(default_factory=set)
    loop: Loop | None = None


class Lifter:
    def __init__(
        self, function: Function, accesses: Mapping[Statement, list[Access]], tests: RangeTests
    ) -> None:
        self._function, self._accesses, self._tests = function, accesses, tests
        self._partners = _fusable_pairs(function) if function.statements else {}

    def regions(self) -> Iterator[Region]:
        statements, start = self._function.statements, 0
        for end in range(len(statements) + 1):
            if end < len(statements) and self._is_copyable(statements[end]):
                continue
            before, after = statements[max(start - 1, 0) : start], statements[end : end + 2]
            pieces = self._loop_or_pieces(before, statements[start:end], after)
            yield from (piece for piece in pieces if self._is_separable(piece.statements))
            start = end + 1

    def _loop_or_pieces(
        self, before: list[Statement], run: list[Statement], after: list[Statement]
    ) -> list[Region]:
        if before and before[0].opcode == LABEL and after and after[0].predicate:
            for whole in self._split(run, _MOST_BASES_IN_LOOP)[:1]:
                if whole.statements == run and (loop := _as_loop(whole, before[0], after)):
                    whole.loop = loop
                    return [whole]
        if sum(statement in self._accesses for statement in run) < _FEWEST_ACCESSES:
            return []
        pieces = self._split(run, _MOST_BASES)
        return [piece for piece in pieces if len(piece.accesses) >= _FEWEST_ACCESSES]

    def _is_copyable(self, statement: Statement) -> bool:
        if statement.opcode == DIRECTIVE:
            return statement.scope.depth > 0 or "used_bytes_mask" in "".join(statement.operands)
        accesses = self._accesses.get(statement, ())
        return (
            statement.opcode in _COPYABLE
            and _ORDERED.isdisjoint(statement.modifiers)
            and not (accesses and statement.scope.depth)
            and all(map(self._tests.has_fixed_bounds, accesses))
            and not (statement.opcode == "st" and statement.modifiers[:1] == ["param"])
        )

    def _split(self, statements: list[Statement], most_bases: int) -> list[Region]:
        """A new region begins at an address that comes from memory, or is one too many."""
        pieces: list[Region] = []
        for statement in statements:
            accesses = self._accesses.get(statement, [])
            bases = [access.base for access in accesses if isinstance(access.base, Register)]
            if not pieces and statement.scope.depth:
                continue
            if not (pieces and _can_take(pieces[-1], bases, most_bases)):
                pieces.append(Region(Run(self._function.is_kernel)))
            piece = pieces[-1]
            piece.accesses += [
                (each, piece.run.current(each.base) if isinstance(each.base, Register) else None)
                for each in accesses
            ]
            piece.bases.update(map(piece.run.current, bases))
            piece.run.add(statement)
            piece.statements.append(statement)
        for piece in pieces:  # the text of a region must have whole pairs of braces
            while piece.statements[-1].scope.depth:
                piece.statements.pop()
        return pieces

    def _is_separable(self, statements: list[Statement]) -> bool:
        """Whether the assembler can still fuse what it would have, and so rounds alike."""
        inside = set(statements)
        return all(inside.issuperset(self._partners.get(each, ())) for each in statements)

    def write_tests(self, code: Emitter, region: Region) -> tuple[str, str]:
        """Gives whether all accesses will be good, and for a loop the number of its last turn."""
        passed = last = ""
        if region.loop:
            passed, last = _write_last_turn(code, region.run, region.loop)
        for access, base in self._merge(region.accesses):
            turns: list[Argument] = [0, last] if base and base.degree and last else [0]
            if len(turns) > 1 and not self._tests.is_aligned(access):
                turns.append(1)
            for turn in turns:
                name = region.run.write(code, base, turn) if base else access.base.name
                passed = self._tests.write(access, name, passed).passed
            if base and base.may_wrap and last:
                passed = _write_is_linear(code, region.run, base, last, passed)
        return passed, last

    def _merge(
        self, accesses: list[tuple[Access, Expression | None]]
    ) -> Iterator[tuple[Access, Expression | None]]:
        """Accesses at aligned distances from one base are tested as a single wide one."""
        groups = defaultdict(list)
        for access, base in accesses:
            residue = access.displacement % access.alignment
            groups[base, access.base, access.space, access.alignment, residue].append(access)
        for (base, *_), group in groups.items():
            first = min(group, key=lambda each: each.displacement)
            width = max(each.displacement + each.width for each in group) - first.displacement
            action = "read" if all(each.action == "read" for each in group) else "write"
            yield first._replace(width=width, action=action), base


def _can_take(region: Region, bases: list[Register], most_bases: int) -> bool:
    own = [region.run.current(base) for base in bases]
    is_full = len(region.bases | {*own}) > most_bases
    return not is_full and all(each.is_computable for each in own)


def _fusable_pairs(function: Function) -> dict[Statement, list[Statement]]:
    """Products and sums with no rounding mode, each with those that it may be fused with."""

    def is_open(statement: Statement, *opcodes: str) -> bool:
        modifiers = statement.modifiers
        is_float = statement.opcode in opcodes and "f" in "".join(modifiers[-1:])
        return is_float and _ROUNDINGS.isdisjoint(modifiers)

    products = {
        register: statement
        for statement in function.statements
        if is_open(statement, "mul")
        for register in statement.writes
    }
    partners = defaultdict(list)
    for statement in function.statements if products else ():
        for register in statement.reads if is_open(statement, "add", "sub", "neg") else ():
            if register in products:
                partners[statement].append(products[register])
                partners[products[register]].append(statement)
    return partners


def _as_loop(region: Region, label: Statement, after: list[Statement]) -> Loop | None:
    """A region between a label and the branch to it, if it counts up or down to a bound."""
    if label.scope.depth:
        return None
    closing = after[: 1 if after[0].operands == label.operands else 2]
    if closing[-1].operands != label.operands or any(
        each.opcode != "bra" or each.scope.depth or (each.predicate and each is not after[0])
        for each in closing
    ):
        return None
    goes_on = after[0].predicate if len(closing) == 1 else negated(after[0].predicate)
    predicate = label.scope.find(goes_on.lstrip("!"))
    if not isinstance(predicate, Register):
        return None
    comparison = region.run.current(predicate)
    region.run.close_loop()
    step = _closing_step(comparison)
    is_linear = all(base.degree < 2 for _, base in region.accesses if base)
    return Loop(goes_on, comparison, step, closing) if step and is_linear else None


def _closing_step(comparison: Expression) -> int:
    statement = comparison.statement
    if not (statement and comparison.is_computable and statement.opcode == "setp"):
        return 0
    sides = [comparison.inputs.get(operand) for operand in statement.operands[1:]]
    steps = [side.step if side and side.degree else 0 for side in sides]
    if any(side and side.degree > 1 for side in sides) or statement.modifiers[-1][1:] == "16":
        return 0
    match steps:
        case [int(left), int(right)] if abs(left - right) < _MOST_TURNS:
            return left - right
    return 0


def _write_last_turn(code: Emitter, run: Run, loop: Loop) -> tuple[str, str]:
    """Estimates it, and tests that the loop's own condition ends the loop by then."""
    statement, inputs = loop.comparison.statement, loop.comparison.inputs
    assert statement
    left, right = (
        run.write(code, inputs[operand]) if operand in inputs else operand
        for operand in statement.operands[1:]
    )
    bits, stride = int(statement.modifiers[-1][1:]), abs(loop.step)
    gap = code.value(bits, f"sub.s{bits}", *((right, left) if loop.step > 0 else (left, right)))
    gap = code.value(32, "cvt.u32.u64", gap) if bits == 64 else gap
    passes_bound = (statement.modifiers[0] in ("le", "ge", "eq")) != (loop.goes_on[0] == "!")
    rounded = code.value(32, "add.u32", gap, stride if passes_bound else stride - 1)
    if stride.bit_count() == 1:  # the assembler would divide even so
        last = code.value(32, "shr.u32", rounded, stride.bit_length() - 1)
    else:
        last = code.value(32, "div.u32", rounded, stride)
    ends = run.write(code, loop.comparison, last)
    ends = ends if loop.goes_on[0] == "!" else negated(ends)
    return code.compare("lt", "u32", last, _MOST_TURNS, ends), last


def _write_is_linear(code: Emitter, run: Run, base: Expression, last: str, also: str) -> str:
    """Good addresses at both ends say nothing of the rest if an index overflows in between."""
    first, second, final = (run.write(code, base, turn) for turn in (0, 1, last))
    bits = base.register.bits
    step = code.value(bits, f"sub.s{bits}", second, first)
    turns = code.value(64, "cvt.u64.u32", last) if bits == 64 else last
    expected = code.value(bits, f"mad.lo.s{bits}", step, turns, first)
    return code.compare("eq", f"b{bits}", expected, final, also)
