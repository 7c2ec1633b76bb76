"""Cuts one kernel, with the functions and variables that it uses, out of a module's PTX."""

import re
from collections.abc import Iterator

from cudawrap._compiler.base import source_files
from cudawrap._compiler.records import Recipe
from cudawrap._errors import Error
from cudawrap._image import Image
from cudawrap._inspect.listing import Listing
from cudawrap._inspect.reachable import reachable
from cudawrap._inspect.source_lines import SourceLines

_NOT_CODE = r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)'
_TOKEN = re.compile(
    rf'{_NOT_CODE}|\.pragma\s+"[^"\n]*"\s*;|(\.(?:version|target|address_size|file)\b[^\n]*)'
    r"|(\{)|(\}(?:\s*;)?)|(;)",
    re.S,
)
_NAME = re.compile(r"(?<![\w$%.])[A-Za-z_$%][\w$]*")
_HEADER = re.compile(r"\s*\.(?:version|target|address_size)\b")
_COMPILERS_NOTE = re.compile(r"(?m)^[ \t]*// (?:\.globl\s.*|\S+ has been demoted)\n")
_LOCS = re.compile(r"(?m)(?:^[ \t]*\.loc\s[^\n]*\n)+")


def _code(text: str) -> str:
    return re.sub(_NOT_CODE, " ", text, flags=re.S)


def _declarations(text: str) -> Iterator[str]:
    """All that stands outside functions, piece by piece, each with the comments before it."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += bool(token[2]) - bool(token[3])
        if depth == 0 and token.lastindex:
            yield text[start : token.end()]
            start = token.end()


def units(text: str) -> list[list[str]]:
    """The declarations of each source. A module's PTX is that of its sources, end to end."""
    found: list[list[str]] = []
    for declaration in _declarations(text):
        if not found or _code(declaration).lstrip().startswith(".version"):
            found.append([])
        found[-1].append(declaration)
    return found


def _declared_name(code: str) -> str:
    found = _NAME.search(re.sub(r"\([^()]*\)", " ", code.partition("{")[0]))
    return found[0] if found and not _HEADER.match(code) else ""


def _with_source(text: str, unit: str, recipe: Recipe) -> str:
    paths = {
        number: source_files.path_in(quoted.encode(), recipe.folder)
        for number, quoted in re.findall(r'(?m)^\s*\.file\s+(\d+)\s+"([^"\n]*)"', unit)
    }
    lines = SourceLines(recipe)

    def comment(run: re.Match[str]) -> str:
        places = [
            (paths.get(file, ""), int(line))
            for directive in reversed(run[0].splitlines())
            for file, line in re.findall(r"(?:\.loc|inlined_at)\s+(\d+)\s+(\d+)", directive)
        ]
        return lines.comment(places)

    return _LOCS.sub(comment, text)


def kernel_ptx(image: Image, symbol: str) -> Listing:
    for declarations in units(image.build.ptx):
        codes = list(map(_code, declarations))
        names = list(map(_declared_name, codes))
        if not any(n == symbol and "{" in code for n, code in zip(names, codes, strict=True)):
            continue
        uses: dict[str, list[str]] = {name: [] for name in names if name}
        for name, code in zip(names, codes, strict=True):
            uses.get(name, []).extend(_NAME.findall(code))
        wanted = set(reachable(symbol, uses))
        text = "".join(
            declaration if name else "\n" + code.strip().removesuffix(", debug")
            for declaration, code, name in zip(declarations, codes, names, strict=True)
            if name in wanted or _HEADER.match(code)
        )
        text = _COMPILERS_NOTE.sub("", text)
        return Listing(_with_source(text.lstrip() + "\n", "".join(declarations), image.recipe))
    raise Error(f"{symbol} came as machine code or in a fatbin, so it has no PTX; see its .sass")
