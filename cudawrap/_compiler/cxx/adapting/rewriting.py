"""The text that NVRTC gets in the place of each of the user's files."""

import itertools
from collections.abc import Sequence

from cudawrap._compiler.cxx import identifiers
from cudawrap._compiler.cxx.adapting import conditions, standard
from cudawrap._compiler.cxx.adapting.edits import Edits
from cudawrap._compiler.cxx.adapting.files import File, Files, Include
from cudawrap._compiler.cxx.adapting.host_libraries import Library, library_of
from cudawrap._compiler.cxx.adapting.selection import Fate, Selection
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Kind
from cudawrap._compiler.cxx.syntax.tokens import Tokens, is_name

_SLOW_LIBRARIES = ("cub", "thrust")  # their headers take seconds, so unused ones are left out


class Rewriting:
    """With no selection, all the code stays. `folder` is for the copies of the headers."""

    def __init__(
        self,
        files: Files,
        selection: Selection | None,
        flags: Sequence[str],
        folder: str,
        *,
        armed: bool,
    ) -> None:
        self._selection, self._numbers = selection, itertools.count()
        self.edits = {file: Edits(file) for file in files.all}
        self.headers_set_aside: dict[Include, Library] = {}
        self._copies = {file: f"{folder}/{i}.h" for i, file in enumerate(files.headers.values())}
        if selection:
            self._set_host_code_aside(selection)
        for edits in self.edits.values():
            self._replace_includes(edits)
            self._respell(edits)
            conditions.supply_platform_macros(edits)
        reached = selection.reached if selection else set()
        self.guard = conditions.Guard(files, set(self.headers_set_aside.values()), reached, flags)
        for edits in self.edits.values():
            self.guard.apply(edits, armed=armed)
            edits.apply()

    def _set_host_code_aside(self, selection: Selection) -> None:
        for file, edits in self.edits.items():
            for declaration in file.declarations:
                self._edit(edits, declaration, selection)
        for declaration, file in selection.in_macros.items():
            self._edit(self.edits[file], declaration, selection)
        for file, launches in selection.launches.items():
            for launch in launches:
                if self.edits[file].is_blank(launch.offset):
                    stand_in = identifiers.escaped(launch.stand_in(next(self._numbers)))
                    self.edits[file].insert(launch.offset, stand_in)

    def _edit(self, edits: Edits, declaration: Declaration, selection: Selection) -> None:
        tokens, head, fate = declaration.tokens, declaration.head, selection.fates.get(declaration)
        if fate is None:
            edits.blank(*declaration.span)
            if "virtual" in declaration.outer_words:  # the class keeps its layout
                filler = f"virtual __device__ void __cudawrap_virtual_{next(self._numbers)}() {{}}"
                edits.insert(declaration.span[0], filler)
            for name in map(identifiers.escaped, selection.hidden_names(declaration)):
                edits.insert(declaration.span[0], f"__device__ void {name}() = delete; ")
            return
        if fate is not Fate.KEPT and declaration.kind is not Kind.BOTH:
            edits.insert(tokens.starts[_place_of_annotation(declaration)], "__device__ ")
        if fate is Fate.DECLARED and head.body is not None:
            _remove_body(edits, tokens, head.body, head.end)
        if declaration.variables:
            edits.blank(*declaration.variables.span)
            if tokens[head.first] in ("static", "extern"):
                edits.blank(*tokens.span(head.first, head.first + 1))
        for member in declaration.members:
            self._edit(edits, member, selection)

    def _replace_includes(self, edits: Edits) -> None:
        for include in edits.file.includes:
            start, end = include.directive.span
            if not edits.is_blank(start) and (line := self._stand_in(include)) is not None:
                edits.blank(start, end)
                edits.insert(start, line)

    def _stand_in(self, include: Include) -> str | None:
        name = include.name
        if include.file:
            return f'#include "{self.path_of(include.file)}"'
        if name in standard.HEADERS:
            return standard.HEADERS[name] and f"#include <{standard.HEADERS[name]}>"
        if not self._selection:
            return None
        if library := library_of(name):
            self.headers_set_aside[include] = library
            return library.stand_in
        folder = name.partition("/")[0]
        return "" if folder in _SLOW_LIBRARIES and folder not in self._selection.reached else None

    def _respell(self, edits: Edits) -> None:
        """What nvcc reads, or should, and NVRTC does not."""
        file = edits.file
        lines = [each.tokens for each in file.directives if each.name != "include"]
        for tokens in (file.code, *lines):
            for index, (word, start) in enumerate(zip(tokens.words, tokens.starts, strict=True)):
                if edits.is_blank(start):
                    continue
                if word == "register":
                    edits.blank(start, start + len(word))
                elif word in ('"C"', '"C++"') and tokens[index - 1] == "extern":
                    edits.replace(start, start + len(word), f"{word} ")
                elif not word.isascii() and is_name(word):
                    edits.replace(start, start + len(word), identifiers.escaped(word))

    def path_of(self, header: File) -> str:
        return self._copies[header]

    def write_headers(self) -> None:
        """Each copy calls itself by the original's name, in errors and in line information."""
        for header, path in self._copies.items():
            name = header.name.replace("\\", "\\\\").replace('"', '\\"')
            with open(path, "w", encoding="utf-8", errors="surrogateescape") as copy:
                copy.write(f'#line 1 "{name}"\n{self.edits[header].text}\n')


def _place_of_annotation(function: Declaration) -> int:
    tokens, index = function.tokens, function.head.specifiers
    if "constexpr" in function.outer_words:
        return function.head.outer[function.outer_words.index("constexpr")]
    while tokens[index] == "[" or tokens[index + 1].startswith('"'):
        index = tokens.after(index) if tokens[index] == "[" else index + 2
    if tokens[index] == "requires" and tokens[index + 1] == "(":
        index = tokens.after(index + 1)
    return min(index, function.head.end - 1)


def _remove_body(edits: Edits, tokens: Tokens, body: int, end: int) -> None:
    edits.blank(*tokens.span(body, end))
    edits.insert(tokens.span(body - 1, body)[1], ";")
