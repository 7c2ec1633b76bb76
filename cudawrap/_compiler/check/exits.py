"""Finds where a function must report its failures, and where its loops turn.

A thread that returns early has ended, and a barrier does not wait for it. A report at the shared
`ret` would keep it alive, so each report goes before the branch that leads there.
"""

from itertools import pairwise

from cudawrap._compiler.check.syntax import DIRECTIVE, LABEL, Function, Statement

_RETURNS = ("ret", "exit")


def falls_through(statement: Statement) -> bool:
    return bool(statement.predicate) or statement.opcode not in (*_RETURNS, "bra", "brx", "trap")


def find_exits(function: Function) -> set[Statement]:
    """The statements from which a thread only leaves, or does so if their predicate holds."""
    statements = function.statements
    if not function.is_kernel or any(each.opcode == "brx" for each in statements):
        return {each for each in statements if each.opcode in _RETURNS}
    labels: set[str] = set()  # those from which nothing more is done
    leaving: set[Statement] = set()
    for _ in range(2):  # the second round follows the branches that lead back to such a label
        next_leaves = False
        for each in reversed(statements):
            if each.opcode in (LABEL, DIRECTIVE):
                leaves = next_leaves and not each.scope.depth
            else:
                branches_out = each.opcode == "bra" and labels.issuperset(each.operands)
                leaves = branches_out or each.opcode in _RETURNS
            if leaves:
                leaving.add(each)
                labels.update(each.operands if each.opcode == LABEL else ())
            next_leaves = leaves and not each.predicate
    return {
        each
        for before, each in pairwise(statements)
        if each in leaving and falls_through(before) and (before not in leaving or before.predicate)
    }


def find_back_branches(function: Function) -> set[Statement]:
    """Every loop has one."""
    labels: set[str] = set()
    branches = set()
    for each in function.statements:
        if each.opcode == LABEL:
            labels.update(each.operands)
        elif each.opcode == "brx" or (each.opcode == "bra" and labels.intersection(each.operands)):
            branches.add(each)
    return branches
