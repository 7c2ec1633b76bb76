"""Rewrites the body of one function."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.check import barriers, exits
from cudawrap._compiler.check.accesses import Call
from cudawrap._compiler.check.bounds import BoundsKeeper
from cudawrap._compiler.check.catalog import Catalog, string_in
from cudawrap._compiler.check.dataflow import Slot
from cudawrap._compiler.check.failures import Failures
from cudawrap._compiler.check.lifting import Lifter, Loop, Region
from cudawrap._compiler.check.program import Body, Program
from cudawrap._compiler.check.protocol import Site
from cudawrap._compiler.check.range_tests import RangeTests
from cudawrap._compiler.check.syntax import Statement, Variable

# What may take long counts as this many turns of a loop.
_SLOW_INSTRUCTIONS = {"call": 16, "nanosleep": 64}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class FunctionRewriter:
    def __init__(self, program: Program, body: Body, catalog: Catalog, reserved: int) -> None:
        """`reserved` are the bytes of shared memory that the system takes in each block."""
        self._program, self._body, self._function = program, body, body.flow.function
        self._keeper = BoundsKeeper(program, body, catalog)
        self.limits = self._keeper.limits  # complete once the edits have been made
        self._code, self._text = self._keeper.code, body.unit.text
        tests = RangeTests(self._keeper, reserved)
        counted = program.counted_barriers if body.unit.version >= barriers.OLDEST_VERSION else []
        self._failures = Failures(self._keeper, tests, counted)
        self._accesses = {
            statement: needed
            for statement, accesses in body.flow.accesses.items()
            if (needed := list(filter(tests.is_needed, accesses)))
        }
        self._lifter = Lifter(self._function, self._accesses, tests)
        self._back_branches = exits.find_back_branches(self._function)
        self._exits = self._exits_after_accesses()
        self._followed = defaultdict(list)
        for register, definitions in self._keeper.tracing.definitions.items():
            for definition in definitions if register in body.varying else ():
                self._followed[definition.statement].append(definition)

    def _exits_after_accesses(self) -> set[Statement]:
        if not self._accesses:
            return set()
        first = 0 if self._back_branches else next(iter(self._accesses)).start
        return {each for each in exits.find_exits(self._function) if each.start > first}

    def edits(self) -> Iterator[Edit]:
        assert self._function.body
        start, end = self._function.body
        regions = {region.statements[0]: region for region in self._lifter.regions()}
        done = start
        for statement in self._function.statements:
            if statement in regions:
                edit = self._rewrite_region(regions[statement])
            elif statement.start >= done and (text := self._rewrite(statement, guards=True)):
                edit = Edit(statement.start, statement.end, text)
            else:
                continue
            done = edit.end
            yield edit
        yield Edit(end, end, self._ending())
        yield Edit(start, start, f"\n{self._code.declarations()}{self._keeper.entry.take()}")

    def _ending(self) -> str:
        returns = not self._function.is_kernel and ".noreturn" not in self._function.directives
        if all(map(exits.falls_through, self._function.statements[-1:])):
            if self._accesses:
                self._failures.report()
            self._code.do("ret" if returns else "exit")
        self._failures.write_ways_out(returns=returns)
        return f"\n{self._code.take()}"

    def _rewrite(self, statement: Statement, *, guards: bool) -> str:
        """The text to take the statement's place; empty if it stays as it is."""
        if statement in self._exits and statement.opcode == "exit":
            self._failures.report_and_exit(statement)
        elif statement in self._exits:
            self._failures.report(statement.predicate)
        elif statement in self._back_branches:
            self._failures.poll(1)
        elif barriers.is_counted(statement):
            self._failures.poll_at_barrier(statement)
        if self._back_branches and statement.opcode in _SLOW_INSTRUCTIONS:
            self._failures.spend(_SLOW_INSTRUCTIONS[statement.opcode])
        before = self._code.take()
        if guards and statement in self._accesses:
            self._failures.guard(statement, self._accesses[statement])
        elif statement.opcode == "trap":
            self._failures.stop(statement, Site("trap"))
        elif call := self._body.flow.calls.get(statement):
            self._rewrite_call(statement, call)
        replacement = self._code.take()
        for definition in self._followed.get(statement, ()):
            self._keeper.follow(definition)
        after = self._code.take()
        if not (before or replacement or after):
            return ""
        return f"{before}{replacement or self._text[statement.start : statement.end]}\n{after}"

    def _rewrite_call(self, statement: Statement, call: Call) -> None:
        callee, flow = self._program.callee(self._body.unit, call), self._body.flow
        if not (callee or call.is_indirect):
            if call.target == "__assertfail":
                text = self._keeper.tracing.value(flow.argument(statement, Slot(0, 0))).origin
                message = string_in(text) if isinstance(text, Variable) else ""
                self._failures.stop(statement, Site("assert", message=message))
            return
        arguments = [self._keeper.state]
        for slot in callee.passed if callee else ():
            arguments += map(str, self._keeper.of(flow.argument(statement, slot)))
        arguments += call.arguments
        results = [f"({', '.join(call.results)})"] if call.results else []
        prototype = statement.operands[-1:] if call.is_indirect else []
        instruction = statement.condition + statement.instruction
        self._code.do(instruction, *results, call.target, f"({', '.join(arguments)})", *prototype)

    def _copy(self, region: Region, *, guards: bool) -> str:
        parts, done = [], region.statements[0].start
        for statement in region.statements:
            if text := self._rewrite(statement, guards=guards):
                parts += [self._text[done : statement.start], text]
                done = statement.end
        return "".join(parts) + self._text[done : region.statements[-1].end]

    def _rewrite_region(self, region: Region) -> Edit:
        code, loop = self._code, region.loop
        plain_copy, guarded_copy = (self._copy(region, guards=each) for each in (False, True))
        plain, guarded, after = code.label(), code.label(), code.label()
        passed, last_turn = self._lifter.write_tests(code, region)
        code.do(f"@!{passed} bra", guarded)
        if loop:
            self._failures.poll(last_turn)
        code.write(f"{plain}:\n{plain_copy}")
        if loop:
            code.do(f"@{loop.goes_on} bra", plain)
        code.do("bra", after)
        code.write(f"{guarded}:\n" + '.pragma "nounroll";\n' * bool(loop) + guarded_copy)
        if loop:
            self._failures.poll(1)
            code.do(f"@{loop.goes_on} bra", guarded)
        code.write(f"{after}:")
        if loop:
            self._leave_loop(loop)
        end = (loop.closing if loop else region.statements)[-1].end
        return Edit(region.statements[0].start, end, code.take())

    def _leave_loop(self, loop: Loop) -> None:
        if len(loop.closing) == 1:
            return
        branch_out = loop.closing[0]
        if branch_out in self._exits:
            self._failures.report()
        elif branch_out in self._back_branches:
            self._failures.poll(1)
        self._code.do("bra", *branch_out.operands)
