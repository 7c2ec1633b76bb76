"""Hands each of the user's `flags` to the tool in which it takes effect."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cudawrap._compiler.base.options import Options
from cudawrap._errors import CompileError

# These need more than one tool to act, so they stand for the option.
_OPTION_FLAGS = {
    "debug": r"-G|--?device-debug|-g",
    "lineinfo": r"--?lineinfo|--?generate-line-info",
    "lto": r"--?dlto|--?dlink-time-opt|-gen-lto",
}
_ASSEMBLER_FLAG = re.compile(
    r"--?(maxrregcount|maxreg|Xptxas|ptxas-options|device-stack-protector)(?:[= ](.*))?", re.S
)


class Routed(NamedTuple):
    """The options as each tool gets them."""

    cxx: Options
    ir: Options
    linker: Options


def as_options(options: Options) -> Options:
    """With `-lineinfo` turned into lineinfo=True, and so on."""
    for name, spellings in _OPTION_FLAGS.items():
        others = tuple(flag for flag in options.flags if not re.fullmatch(spellings, flag))
        if others != options.flags:
            options = Options(**{**options._asdict(), name: True, "flags": others})
    return options


def _for_assembler(name: str, value: str | None, rest: Iterator[str]) -> list[str]:
    """As nvJitLink spells them. It takes one of the assembler's options at a time."""
    value = next(rest, "") if value is None else value
    if name.startswith("maxr"):
        if not re.fullmatch(r"[0-9]{1,4}", value):
            raise CompileError(f"--{name} takes a number of registers, not {value!r}")
        return [f"-maxrregcount={value}"]
    if name == "device-stack-protector":
        return [f"-Xptxas=--{name}={value}"]
    if not (items := re.findall(r"[^\s,]+", value)):
        raise CompileError(f"-{name} takes options for the assembler, as in '-Xptxas -v'")
    return [f"-Xptxas={item}" for item in items]


def route(options: Options, kinds: Sequence[str]) -> Routed:
    """What is not the assembler's goes to NVRTC, or else to libnvvm, or else to the linker."""
    assembler, others = [], []
    flags = iter(options.flags)
    for flag in flags:
        if found := _ASSEMBLER_FLAG.fullmatch(flag):
            assembler += _for_assembler(found[1], found[2], flags)
        else:
            others.append(flag)
    owner = "cxx" if "cuda" in kinds else "ir" if {"nvvm", "bitcode"} & {*kinds} else "linker"
    given = {"cxx": [], "ir": [], "linker": assembler}
    given[owner] += others
    return Routed(**{tool: options._replace(flags=tuple(given[tool])) for tool in given})
