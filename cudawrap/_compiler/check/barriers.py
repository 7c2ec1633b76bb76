"""Barriers with a count of threads, which unlike `__syncthreads` wait even for those that exited.

Once a launch is being stopped, a warp that comes to one leaves instead. A warp that leaves first
arrives at all of them for a while, in place of those that are gone.
"""

from collections.abc import Iterable

from cudawrap._compiler.check.emitter import Emitter
from cudawrap._compiler.check.syntax import Function, Statement, integer

OLDEST_VERSION = (6, 2)  # of PTX that has `activemask`
_BARRIERS = 16
_RELEASE_NS = 200_000


def _number_and_count(statement: Statement) -> list[str]:
    if statement.opcode not in ("bar", "barrier") or {"warp", "cluster"} & {*statement.modifiers}:
        return []
    operands = statement.operands[1:-1] if "red" in statement.modifiers else statement.operands
    return operands if len(operands) == 2 else []


def is_counted(statement: Statement) -> bool:
    return bool(_number_and_count(statement))


def find_counted(functions: Iterable[Function]) -> list[tuple[int, int]]:
    """The number and the count of each whose count is a constant."""
    found: set[tuple[int, int]] = set()
    for function in functions:
        for operands in filter(None, map(_number_and_count, function.statements)):
            number, count = map(integer, operands)
            numbers = range(_BARRIERS) if number is None else [number]
            found.update((each, count) for each in numbers if count)
    return sorted(found)


def write_release(code: Emitter, barriers: list[tuple[int, int]], *, is_whole_warp: bool) -> None:
    """Part of a warp can't arrive, and need not: the rest of it is still to come to the barrier."""
    after = code.label()
    if not is_whole_warp:
        lanes = code.value(32, "activemask.b32")
        code.do(f"@{code.compare('ne', 'u32', lanes, 0xFFFFFFFF)} bra", after)
    start, again = code.value(32, "mov.u32", "%globaltimer_lo"), code.label()
    code.write(f"{again}:")
    for number, count in barriers:
        code.do("bar.arrive", number, count)
    spent = code.value(32, "sub.u32", code.value(32, "mov.u32", "%globaltimer_lo"), start)
    code.do(f"@{code.compare('lt', 'u32', spent, _RELEASE_NS)} bra", again)
    code.write(f"{after}:")
