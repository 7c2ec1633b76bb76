"""What the parser makes of PTX: functions, their statements, and what the names in them mean."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

NAME = re.compile(r"(?<![\w$.])[A-Za-z_$%][\w$]*")
_INTEGER = re.compile(
    r"(-?)\s*(0[xX][\da-fA-F]{1,16}|0[bB][01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})U?"
)
_TYPE = re.compile(r"(?:[bsuf]|bf|tf)(8|16|32|64|128)(x2)?")

LABEL, DIRECTIVE = ":", "."  # the opcodes of statements that are no instructions


def integer(text: str) -> int | None:
    if not (found := _INTEGER.fullmatch(text)):
        return None
    value = int(found[2], 8 if found[2].isdigit() and found[2][0] == "0" else 0)
    return ((-value if found[1] else value) + 2**63) % 2**64 - 2**63


def bits_of(type_: str) -> int:
    """Of a type such as "f16x2"; 0 for any other word."""
    found = _TYPE.fullmatch(type_)
    return int(found[1]) * (2 if found[2] else 1) if found else int(type_ == "pred")


@dataclass(eq=False, slots=True)
class Register:
    name: str
    bits: int  # 1 for a predicate, 0 for a vector


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    space: str  # "global", "shared", "local", "const" or "param"
    size: int | None  # None if the declaration leaves it open
    alignment: int
    linkage: str = ""  # "extern", "visible", "weak", "common" or ""
    is_nested: bool = False  # in braces of its own, outside which its name means nothing
    initializer: str = ""


class Scope:
    def __init__(self, parent: "Scope | None" = None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else -1  # 0 for a function's body
        self.names: dict[str, Register | Variable] = {}
        self.families: dict[str, tuple[int, int]] = {}  # %r<9> as "%r": (9, its bits)

    def find(self, name: str) -> Register | Variable | None:
        scope: Scope | None = self
        while scope:
            if known := scope.names.get(name):
                return known
            prefix = name.rstrip("0123456789")
            count, bits = scope.families.get(prefix, (0, 0))
            if 0 < len(name) - len(prefix) < 10 and int(name[len(prefix) :]) < count:
                return scope.names.setdefault(name, Register(name, bits))
            scope = scope.parent
        return None

    def registers_in(self, text: str) -> list[Register]:
        return [each for each in map(self.find, NAME.findall(text)) if isinstance(each, Register)]


class Position(NamedTuple):
    """What a `.loc` directive says."""

    file: int
    line: int
    caller: "Position | None"  # where the code was inlined


@dataclass(eq=False, slots=True)
class Statement:
    start: int
    end: int
    scope: Scope
    position: Position | None
    opcode: str
    operands: list[str]  # a label's is its name
    modifiers: list[str] = field(default_factory=list)
    predicate: str = ""  # as in "%p1" or "!%p1"
    writes: list[Register] = field(default_factory=list)
    reads: list[Register] = field(default_factory=list)  # but for the predicate

    @property
    def instruction(self) -> str:
        return ".".join([self.opcode, *self.modifiers])

    @property
    def condition(self) -> str:
        """What makes another instruction run only when this one does."""
        return f"@{self.predicate} " if self.predicate else ""


class ParameterList(NamedTuple):
    """Where parameters can be added."""

    start: int
    end: int
    is_empty: bool
    has_parentheses: bool


@dataclass(eq=False, slots=True)
class Function:
    name: str
    linkage: str
    is_kernel: bool
    results: list[Register | Variable]
    parameters: list[Register | Variable]
    parameter_list: ParameterList
    directives: str  # those between the parameters and the body, such as .maxntid
    body: tuple[int, int] | None = None  # the text within the braces
    statements: list[Statement] = field(default_factory=list)
    prototypes: list[ParameterList] = field(default_factory=list)  # of its indirect calls


@dataclass(eq=False, slots=True)
class Unit:
    text: str
    scope: Scope = field(default_factory=Scope)
    version: tuple[int, int] = (0, 0)
    functions: list[Function] = field(default_factory=list)  # declarations too
    files: dict[int, str] = field(default_factory=dict)  # as quoted
    aliases: dict[str, str] = field(default_factory=dict)
    mentioned: set[str] = field(default_factory=set)  # the names in variables' initializers
