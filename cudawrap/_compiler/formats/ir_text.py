"""Reads the function headers, calls and kernel marks of IR text, and nothing more of it.

The text has no comments, and plain names are unquoted: `repairs` sees to both.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.base.brackets import split_group

NAME = r'(?:[-\w$.]+|"[^"\n]*")'
_HEADER = re.compile(rf"^[ \t]*(define|declare)\s([^@]{{0,2000}}+)@({NAME})\s*\(", re.M)
_CALL = re.compile(rf'"[^"]*"|(?<![-\w$.%@!])call\s([^@\n]{{0,2000}}+)@(?!llvm\.)({NAME})\s*\(')
_TYPE_START = re.compile(
    r"(?<![\w$.])(?:(?:void|i\d+|half|bfloat|float|double|fp128|ptr)\b|[{\[<%])"
)
_ATTRIBUTE_ARGUMENTS = re.compile(r"\b(?!addrspace)[a-z_]{5,}(?<!float)(?<!double)\([^()]*\)")
_SUFFIX = re.compile(r"\s*(?:\*|addrspace\s*\(\s*\d+\s*\)|(\())")
_ATOM = re.compile(rf"%{NAME}|\w+|\.\.\.|")
_MAX_NESTING = 32


class Prototype(NamedTuple):
    """A function's type, with every pointer as `ptr` and named structs spelled out."""

    result: str
    parameters: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.result} ({', '.join(self.parameters)})"


class Function(NamedTuple):
    name: str
    defined: bool
    prototype: Prototype
    line: int = 0  # 0 in bitcode
    parameters: tuple[str, ...] = ()  # as written, with attributes and names


def split_type(text: str) -> tuple[str, str]:
    """The type with which `text` begins, and the rest."""
    atom = _ATOM.match(text)
    end = split_group(text, 0)[1] if text[:1] in "{[<" else atom.end() if atom else 0
    while suffix := _SUFFIX.match(text, end):
        end = split_group(text, suffix.start(1))[1] if suffix[1] else suffix.end()
    return text[:end], text[end:]


def kernel_names(text: str) -> set[str]:
    marked = re.findall(
        rf'@({NAME})\s*,(?:\s*!"\w+"\s*,\s*i32 \d+\s*,)*\s*!"kernel"\s*,\s*i32 1', text
    )
    by_convention = [
        header[3]
        for header in _HEADER.finditer(text)
        if header[1] == "define" and re.search(r"\b(ptx_kernel|cc ?71)\b", header[2])
    ]
    return {*marked, *by_convention}


class Outline:
    """The functions that a module defines or declares, and the calls that it makes."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._structs = dict(re.findall(rf"^[ \t]*(%{NAME})\s*=\s*type\s+([^\n]*)", text, re.M))
        self._canonical: dict[str, str] = {}
        self.functions = {
            found[3]: self._function(found[3], found[1] == "define", found[2], found.end(), line)
            for found, line in self._numbered(_HEADER)
        }

    def calls(self) -> Iterator[Function]:
        """Each direct call, as the declaration that it implies."""
        for found, line in self._numbered(_CALL):
            if found[2]:
                yield self._function(found[2], False, found[1], found.end(), line)

    def _numbered(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], int]]:
        line, position = 1, 0
        for found in pattern.finditer(self._text):
            line += self._text.count("\n", position, found.start())
            position = found.start()
            yield found, line

    def _function(self, name: str, defined: bool, before: str, end: int, line: int) -> Function:
        written = types = split_group(self._text, end - 1)[0]
        before = _ATTRIBUTE_ARGUMENTS.sub("", re.sub(r"![\w.]+", "", before))
        start = _TYPE_START.search(before)
        result = split_type(before[start.start() :] if start else "")[0]
        if spelled := re.fullmatch(r"((?:addrspace\(\d+\)|[^(])*+)(\(.*\))", result, re.S):
            result = spelled[1].strip()  # a call may spell out the function's whole type
            types = split_group(spelled[2], 0)[0]
        parameters = tuple(self.canonical(split_type(item)[0]) for item in types)
        prototype = Prototype(self.canonical(result), parameters)
        return Function(name, defined, prototype, line, tuple(written))

    def canonical(self, type_: str, depth: int = 0) -> str:
        if type_ not in self._canonical:
            self._canonical[type_] = self._spell_out(type_, depth) if depth < _MAX_NESTING else "?"
        return self._canonical[type_][:10_000]

    def _spell_out(self, type_: str, depth: int) -> str:
        if type_.endswith("*") or re.match(r"ptr\b", type_):
            space = re.search(r"addrspace\s*\(\s*([1-9]\d*)\s*\)\s*\*?$", type_)
            return f"ptr addrspace({space[1]})" if space else "ptr"
        if type_ in self._structs:
            return self.canonical(self._structs[type_].strip(), depth + 1)
        if row := re.fullmatch(r"([\[<])\s*(\d+)\s*x\s*(.*)([\]>])", type_, re.S):
            return f"{row[1]}{row[2]} x {self.canonical(row[3].strip(), depth + 1)}{row[4]}"
        if "{" in type_[:2]:
            fields = split_group(type_, type_.index("{"))[0]
            return "{" + ", ".join(self.canonical(field, depth + 1) for field in fields) + "}"
        return type_


def real_name(text: str) -> str:
    """The text with LLVM's own names in place of those of the intrinsics' stand-ins."""
    return re.sub(r"llvm\$[\w$]+", lambda found: found[0].replace("$", "."), text)
