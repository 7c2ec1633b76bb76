"""Writes what a function does about a failure: leave the access out, remember it, and report it.

A thread keeps its first bad access and their number in registers, and reports as it leaves the
function. So the guards have no branches, and no thread is missing at a barrier.
"""

from cudawrap._compiler.check import barriers, protocol, runtime
from cudawrap._compiler.check.accesses import Access, elements_of
from cudawrap._compiler.check.bounds import BoundsKeeper
from cudawrap._compiler.check.emitter import Argument, negated
from cudawrap._compiler.check.protocol import Site
from cudawrap._compiler.check.range_tests import RangeTests, Test
from cudawrap._compiler.check.syntax import Register, Statement

# How many turns of its loops a thread makes before it first polls the stop flag, and between polls.
_FIRST_POLL, _POLL_INTERVAL = 64, 1024
# A thread with this many bad accesses is taken for one that zeros keep in a loop.
_RUNAWAY = 1 << 22


class Failures:
    def __init__(
        self, keeper: BoundsKeeper, tests: RangeTests, counted_barriers: list[tuple[int, int]]
    ) -> None:
        self._counted_barriers = counted_barriers
        self._keeper, self._tests, self._code = keeper, tests, keeper.code
        self._record = runtime.Record(
            *(keeper.entry.value(bits, f"mov.b{bits}", 0) for bits in (32, 32, 32, 64))
        )
        self._exits = keeper.entry.value(
            32, "mov.b32", 0
        )  # whether the thread ends after its report
        self._turns = keeper.entry.value(32, "mov.b32", _FIRST_POLL)
        self._labels: dict[str, str] = {}

    def guard(self, statement: Statement, accesses: list[Access]) -> None:
        """Writes the instruction, to be run only if its accesses are good."""
        code, runs = self._code, statement.predicate
        for access in accesses:
            applies = runs
            if access.actual_width:
                applies = code.compare("eq", "u32", access.actual_width, access.width, runs)
            test = self._tests.write(access, access.base.name, also=applies)
            failed = negated(test.passed)
            if applies:
                failed = code.value(1, "and.pred", failed, applies)
            self._remember(statement, access, test, failed)
            if applies == runs:
                runs = test.passed
            else:
                runs = code.value(1, "and.pred", negated(failed), runs) if runs else negated(failed)
        results = self._results(statement)
        # Zeros that come first keep the registers from being live all the way from the entry.
        is_free = not statement.predicate and set(results).isdisjoint(statement.reads)
        for register in results:
            self._zero("" if is_free else f"@{failed} ", register)
        code.do(f"@{runs} {statement.instruction}", *statement.operands)

    def _results(self, statement: Statement) -> list[Register]:
        if statement.opcode not in ("ld", "ldu", "atom"):
            return []
        found = map(statement.scope.find, elements_of(statement.operands[0]))
        return [each for each in found if isinstance(each, Register) and each.bits >= 8]

    def _zero(self, condition: str, register: Register) -> None:
        if register.bits == 8:
            self._code.do(f"{condition}cvt.u8.u32", register.name, 0)
        elif register.bits == 128:
            zero = self._code.value(64, "mov.b64", 0)
            self._code.do(f"{condition}mov.b128", register.name, f"{{{zero}, {zero}}}")
        else:
            self._code.do(f"{condition}mov.b{register.bits}", register.name, 0)

    def _remember(self, statement: Statement, access: Access, test: Test, failed: str) -> None:
        code = self._code
        tag = test.tag if isinstance(test.tag, int) else None
        site = Site(access.action, access.width, access.alignment, tag, test.slot)
        first = code.compare("eq", "u32", self._record.accesses, 0, failed)
        code.do(f"@{first} mov.b32", self._record.site, self._number(statement, site))
        if tag is None and test.slot is None:
            code.do(f"@{first} mov.b32", self._record.tag, test.tag)
        widen = "mov.b64" if test.bits == 64 else "cvt.s64.s32"
        code.do(f"@{first} {widen}", self._record.offset, test.offset)
        code.do(f"@{failed} add.u32", self._record.accesses, self._record.accesses, 1)

    def _number(self, statement: Statement, site: Site) -> int:
        return self._keeper.catalog.site(self._keeper.body.unit, statement, site)

    def report(self, predicate: str = "") -> None:
        """Goes before a return, or before what leads to one if the predicate holds."""
        has_failed = self._code.compare("ne", "u32", self._record.accesses, 0, predicate)
        self._leave(f"@{has_failed} ", "report")

    def report_and_exit(self, statement: Statement) -> None:
        """Goes before an `exit` in a function, which must not turn into a return."""
        self._code.do(f"{statement.condition}mov.b32", self._exits, 1)
        self.report(statement.predicate)

    def stop(self, statement: Statement, site: Site) -> None:
        """Takes the place of a failed assertion or a trap, after which a thread can't go on."""
        first = self._code.compare("eq", "u32", self._record.accesses, 0, statement.predicate)
        self._code.do(f"@{first} mov.b32", self._record.site, self._number(statement, site))
        self._leave(statement.condition, "fail")

    def spend(self, turns: Argument) -> None:
        self._code.do("sub.s32", self._turns, self._turns, turns)

    def poll(self, turns: Argument) -> None:
        """Counts that many turns of a loop, and ends the thread if the launch is being stopped."""
        code, after = self._code, self._code.label()
        self.spend(turns)
        code.do(f"@{code.compare('gt', 's32', self._turns, 0)} bra", after)
        code.do("mov.b32", self._turns, _POLL_INTERVAL)
        is_sane = code.compare("lt", "u32", self._record.accesses, _RUNAWAY)
        stop = runtime.write_stop_flag(code, self._keeper.state)
        self._leave(f"@!{code.compare('eq', 'u32', stop, 0, is_sane)} ", "stop")
        code.write(f"{after}:")

    def poll_at_barrier(self, statement: Statement) -> None:
        flag = f"[{self._keeper.state}+{protocol.STOP}]"
        stop = self._code.value(32, "ld.volatile.global.u32", flag)
        self._leave(f"@{self._code.compare('ne', 'u32', stop, 0, statement.predicate)} ", "barrier")

    def _leave(self, condition: str, way: str) -> None:
        self._code.do(f"{condition}bra", self._labels.setdefault(way, self._code.label()))

    def write_ways_out(self, *, returns: bool) -> None:
        """Goes after the function's last instruction."""
        code, labels = self._code, self._labels
        if not labels:
            return
        report = labels.setdefault("report", code.label())
        for way, label in labels.items():
            if way != "report":
                code.write(f"{label}:")
                self._write_stop(way)
                code.do("bra", report)
        code.write(f"{report}:")
        runtime.write_report(code, self._keeper.state, self._record)
        if returns:
            code.do(f"@{code.compare('eq', 'u32', self._exits, 0)} ret")
        code.do("exit")

    def _write_stop(self, way: str) -> None:
        code, state = self._code, self._keeper.state
        runtime.raise_stop_flag(code, state)
        if self._counted_barriers:
            barriers.write_release(code, self._counted_barriers, is_whole_warp=way == "barrier")
        code.do("mov.b32", self._exits, 1)
        if way == "fail":
            code.do("red.global.add.u64", f"[{state}+{protocol.FAILED_THREADS}]", 1)
        else:
            code.do(f"@{code.compare('eq', 'u32', self._record.accesses, 0)} exit")
