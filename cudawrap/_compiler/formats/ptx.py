"""Reads the declarations of PTX text."""

import re
from typing import NamedTuple

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.base.sources import Source

_LIST = r"\(([^()]*)\)"
_FUNCTION = re.compile(
    rf"(?:\.(extern|visible|weak)\s++)?\.(entry|func)\b\s*+(?:{_LIST}\s*+)?([\w$.%]+)\s*+(?:{_LIST})?"
)
_TARGET = re.compile(r"(?m)^[ \t]*\.target\s+sm_(\d{2,3})([af]?)")
_SLOT = re.compile(r"\.([a-z]+)(8|16|32|64|128)\b(.*?)([\w$%]+)\s*(?:\[(\d*)\])?\s*$", re.S)


class Slot(NamedTuple):
    """A parameter, a result or a variable."""

    name: str
    letter: str  # "u", "s", "f" or "b", as in .u32
    size: int
    is_pointer: bool
    is_aggregate: bool


class Function(NamedTuple):
    name: str
    linkage: str  # "extern", "visible", "weak" or ""
    is_kernel: bool
    results: tuple[Slot, ...]
    parameters: tuple[Slot, ...]

    def sizes(self) -> str:
        results, parameters = (
            ", ".join(str(slot.size) for slot in slots) for slots in (self.results, self.parameters)
        )
        return f"takes ({parameters}) bytes and returns {results or 0}"


def _slots(text: str) -> tuple[Slot, ...]:
    return tuple(
        Slot(
            found[4], found[1], int(found[2]) // 8 * int(found[5] or 1), ".ptr" in item, "[" in item
        )
        for item in text.split(",")
        if (found := _SLOT.search(item[:2000]))
    )


def functions(text: str) -> list[Function]:
    text = re.sub(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', " ", text, flags=re.S)
    return [
        Function(name, linkage, kind == "entry", _slots(results), _slots(parameters))
        for linkage, kind, results, name, parameters in _FUNCTION.findall(text)
    ]


def visible_variables(text: str) -> tuple[Slot, ...]:
    return _slots(",".join(re.findall(r"(?m)^\.visible \.(?:global|const) ([^=;\n]*)", text)))


def with_version(text: str, version: str) -> str:
    return re.sub(r"(?m)^\.version \S+", f".version {version}", text, count=1)


def target(text: str) -> Arch:
    found = _TARGET.search(text)
    return Arch(int(found[1]), found[2]) if found else Arch(0)


def with_target(text: str, arch: Arch) -> str:
    return _TARGET.sub(f".target sm_{arch}", text, count=1)


def as_source(name: str, text: str) -> Source:
    return Source(name, "ptx", text.encode())
