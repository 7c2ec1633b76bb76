"""Splits a file into its words and its directives, and pairs its brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cudawrap._errors import CompileError

MAX_DEPTH = 100  # of conditions, and of namespaces and classes
OPENING = ("(", "[", "{")
CONDITIONS = ("if", "ifdef", "ifndef", "elif")

_CLOSES = {")": "(", "]": "[", "}": "{"}
_TOKEN = re.compile(
    r"""(?:[ \t\f\v]|\\\n|//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z))*+
    ( (?:u8|[uUL])?R"([^\s()\\]{0,16}+)\(.*?(?:\)\2"|\Z)
    | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?
    | \.?[0-9](?:[eEpP][+-]|'\w|[\w.])*+ | [\w$]++
    | <<< | << | :: | -> | [<>=!]= | && | \#\# | . | \Z )""",
    re.S | re.X,
)


def is_name(word: str) -> bool:
    return (word[:1].isalpha() and word[-1] != '"') or word[:1] in ("_", "$")


@dataclass(eq=False)
class Tokens:
    words: list[str] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)  # in the file's text
    closing: dict[int, int] = field(default_factory=dict)  # for each bracket that is closed

    def __getitem__(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def after(self, index: int) -> int:
        """The index past a word, or past all that it opens."""
        if self[index] in OPENING:
            return self.closing.get(index, len(self.words) - 1) + 1
        return index + 1

    def span(self, first: int, end: int) -> tuple[int, int]:
        return self.starts[first], self.starts[end - 1] + len(self.words[end - 1])

    def names(self, first: int, end: int) -> set[str]:
        """The words of a range, and `std::x` for each one that is qualified so."""
        found = set(self.words[first:end])
        if "std" in found:
            found.update(
                f"std::{self[i + 2]}"
                for i in range(first, end)
                if self[i] == "std" and self[i + 1] == "::" and self[i - 2] != "cuda"
            )
        return found

    def pair_brackets(self) -> None:
        """A parenthesis that is left open ends with its block."""
        unclosed: list[int] = []
        blocks = 0
        for index, word in enumerate(self.words):
            if word in OPENING:
                unclosed.append(index)
                blocks += word == "{"
            elif word == "}" and blocks:
                while self.words[opening := unclosed.pop()] != "{":
                    self.closing[opening] = index - 1
                self.closing[opening] = index
                blocks -= 1
            elif word in _CLOSES and unclosed and self.words[unclosed[-1]] == _CLOSES[word]:
                self.closing[unclosed.pop()] = index


@dataclass(eq=False)
class Directive:
    tokens: Tokens  # from the "#" on
    position: int  # how many words of code come before it
    depth: int  # how many conditions are around it

    @property
    def name(self) -> str:
        return self.tokens[1]

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens.span(0, len(self.tokens.words))


def _lines(text: str) -> Iterator[Tokens]:
    line = Tokens()
    for found in _TOKEN.finditer(text):
        if (word := found[1]) and word != "\n":
            line.words.append(word)
            line.starts.append(found.start(1))
        elif line.words:
            yield line
            line = Tokens()


def _live_lines(text: str) -> Iterator[Tokens]:
    """All but those under `#if 0`, which often are not C++ at all."""
    skipping = 0
    for line in _lines(text):
        name = line[1] if line[0] == "#" else ""
        if skipping > 1 or (skipping and name not in ("else", "elif", "endif")):
            skipping += name.startswith("if") - (name == "endif")
            continue
        skipping = int(name == "if" and line.words[2:] == ["0"])
        yield line


@dataclass
class _Condition:
    branch_start: int
    has_uneven_branch: bool = False

    def end_branch(self, code: Tokens) -> None:
        """Where several branches open or close the same bracket, only the first one counts."""
        words = code.words[self.branch_start :]
        if any(words.count(close) != words.count(opening) for close, opening in _CLOSES.items()):
            if self.has_uneven_branch:
                code.words[self.branch_start :] = [
                    " " if word in "()[]{};" else word for word in words
                ]
            self.has_uneven_branch = True
        self.branch_start = len(code.words)


def too_large(how: str) -> CompileError:
    return CompileError(
        f"{how}, which is too much to supply standard headers for, or to set host code aside in. "
        "Build it with `nvcc -cubin`, and pass the cubin to compile()."
    )


def too_deep(name: str) -> CompileError:
    return too_large(f"{name} nests conditions, namespaces or classes more than {MAX_DEPTH} deep")


def split(name: str, text: str) -> tuple[Tokens, list[Directive]]:
    code, directives = Tokens(), []
    conditions: list[_Condition] = []
    for line in _live_lines(text):
        if line[0] != "#":
            code.words += line.words
            code.starts += line.starts
            continue
        if conditions and line[1] in ("elif", "else", "endif"):
            conditions[-1].end_branch(code)
            if line[1] == "endif":
                conditions.pop()
        directives.append(Directive(line, len(code.words), len(conditions)))
        if line[1].startswith("if"):
            conditions.append(_Condition(len(code.words)))
            if len(conditions) > MAX_DEPTH:
                raise too_deep(name)
    code.pair_brackets()
    return code, directives
