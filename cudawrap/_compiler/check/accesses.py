"""Finds what an instruction reads and writes in memory, and whom it calls."""

import re
from collections.abc import Container
from typing import NamedTuple

from cudawrap._compiler.check.syntax import Register, Statement, Variable, bits_of, integer

_ADDRESS = re.compile(r"\[\s*([\w$%]+)\s*(?:\+\s*(-?\s*\w+)\s*)?\]")
_SPACES = ("global", "shared", "local", "const", "param")
_ACTIONS = {"ld": "read", "ldu": "read", "st": "write", "atom": "update", "red": "update"}
_LANES = {"v2": 2, "v4": 4, "v8": 8}


class Address(NamedTuple):
    base: Register | Variable
    displacement: int


class Access(NamedTuple):
    action: str  # "read", "write" or "update"
    space: str  # "" for a generic address
    base: Register | Variable
    displacement: int
    width: int  # the bytes that must be in range
    alignment: int
    is_remote: bool  # it may be in the shared memory of another block of the cluster
    actual_width: str = ""  # a register, if the access is tested only when that equals `width`


class Call(NamedTuple):
    results: list[str]
    target: str
    arguments: list[str]
    is_indirect: bool


def address_of(statement: Statement, index: int) -> Address | None:
    found = index < len(statement.operands) and _ADDRESS.fullmatch(statement.operands[index])
    if not found:
        return None
    base, displacement = statement.scope.find(found[1]), integer(found[2] or "0")
    if base is None or displacement is None or (isinstance(base, Register) and base.bits < 32):
        return None
    return Address(base, displacement)


def elements_of(operand: str) -> list[str]:
    """The items of `{a, b}` or `(a, b)`, or else the operand itself."""
    return [item for each in operand.strip("{}()").split(",") if (item := each.strip())]


def space_of(statement: Statement) -> str:
    spaces = (modifier.partition("::")[0] for modifier in statement.modifiers)
    return next((space for space in spaces if space in _SPACES), "")


def item_size(statement: Statement) -> int:
    return max(map(bits_of, statement.modifiers), default=0) // 8


def accesses_of(statement: Statement, used: Container[Register]) -> list[Access]:
    """`used` are the registers that the function reads."""
    if statement.opcode == "cp":
        return _copy_accesses(statement)
    action = _ACTIONS.get(statement.opcode)
    if not action or "async" in statement.modifiers or "bulk" in statement.modifiers:
        return []
    address = address_of(statement, 0 if statement.opcode in ("st", "red") else 1)
    space, item = space_of(statement), item_size(statement)
    # A call's parameters are named outright, and are no memory.
    if not (address and item) or (space == "param" and isinstance(address.base, Variable)):
        return []
    lanes = needed = max(_LANES.get(modifier, 1) for modifier in statement.modifiers)
    if action == "read" and len(elements := elements_of(statement.operands[0])) == lanes:
        # The compiler widens loads, knowing that an aligned one can't fault on its unused end.
        while needed > 1 and statement.scope.find(elements[needed - 1]) not in used:
            needed -= 1
    is_remote = "shared::cluster" in statement.modifiers
    return [Access(action, space, *address, item * needed, item * lanes, is_remote)]


def _copy_accesses(statement: Statement) -> list[Access]:
    """Of `cp.async`, whose fourth operand may say how much of the source is read."""
    target, source = address_of(statement, 0), address_of(statement, 1)
    size, read = ("".join(statement.operands[index : index + 1]) for index in (2, 3))
    width = integer(size)
    if not (target and source and width and {"ca", "cg"} & {*statement.modifiers}):
        return []
    write = Access("write", "shared", *target, width, width, False)
    register = statement.scope.find(read)
    if isinstance(register, Register) and register.bits == 32:
        return [Access("read", "global", *source, width, width, False, read), write]
    if read_width := integer(read or size):
        return [Access("read", "global", *source, read_width, width, False), write]
    return [write]


def call_of(statement: Statement) -> Call | None:
    if statement.opcode != "call":
        return None
    operands = list(statement.operands)
    results = elements_of(operands.pop(0)) if operands and operands[0][0] == "(" else []
    if not operands:
        return None
    target, *rest = operands
    arguments = elements_of(rest[0]) if rest and rest[0][0] == "(" else []
    return Call(results, target, arguments, isinstance(statement.scope.find(target), Register))
