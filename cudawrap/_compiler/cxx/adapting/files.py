"""A source and the user's headers that it includes, each split into declarations."""

import bisect
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.cxx import includes, search_path
from cudawrap._compiler.cxx.syntax import tokens
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Reader
from cudawrap._compiler.cxx.syntax.macros import Macro, Macros
from cudawrap._compiler.cxx.syntax.tokens import Directive
from cudawrap._compiler.records import Recipe

MAX_BYTES = 16 << 20

_HEADER_NAME = re.compile(r'"([^"\n]+)"|<([^>\n]+)>')


@dataclass(eq=False)
class Include:
    directive: Directive
    name: str  # empty if a macro gives it
    file: "File | None" = None  # if it is the user's


@dataclass(eq=False)
class File:
    name: str  # as errors show it
    path: str
    text: str
    includes: list[Include] = field(default_factory=list)
    macros: list[Macro] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    is_fragment: bool = False  # included from inside a declaration, and so left as it is

    def __post_init__(self) -> None:
        self.code, self.directives = tokens.split(self.name, self.text)
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        for directive in self.directives:
            if directive.name == "define":
                self.macros.append(Macro.of(directive))
            elif directive.name == "include" and directive.tokens[2]:
                found = _HEADER_NAME.match(self.text, directive.tokens.starts[2])
                self.includes.append(Include(directive, found[1] or found[2] if found else ""))

    def line_of(self, offset: int) -> int:
        return bisect.bisect(self.line_starts, offset)

    def line(self, number: int) -> str:
        start = self.line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def around(self, directive: Directive) -> Declaration | None:
        """The declaration that a directive lies in."""
        index = bisect.bisect_left(
            self.declarations, directive.position, key=lambda d: d.head.first
        )
        inside = index and directive.position < self.declarations[index - 1].head.end
        return self.declarations[index - 1] if inside else None

    def declarations_at(self, offset: int) -> Iterator[Declaration]:
        """From the outermost to the innermost."""
        among = self.declarations
        while index := bisect.bisect(among, offset, key=lambda each: each.span[0]):
            if offset >= among[index - 1].span[1]:
                break
            yield among[index - 1]
            among = among[index - 1].members


class Files:
    def __init__(self, source: Source, options: Options, folder: str) -> None:
        recipe = Recipe((source,), options, folder, headers={})
        self._recorded = includes.read_headers(recipe)
        if len(source.data) + sum(map(len, self._recorded.values())) > MAX_BYTES:
            raise tokens.too_large(
                f"{source.name} with its headers is more than {MAX_BYTES >> 20} MiB"
            )
        self._folder, self._search = folder, search_path.user_folders(options.flags, folder)
        self.main = File(source.name, self._absolute(source.name), source.text)
        self.headers: dict[str, File] = {}
        self.all = [self.main]
        self.forced = [
            (name, self._find(name, [folder, *self._search]))
            for name in includes.file_flags(options.flags)[0]
        ]
        self._follow_includes()
        given = "".join(
            f"#define {macro.replace('=', ' ', 1)}\n"
            for macro in includes.defined_macros(options.flags)
        )
        defining = [File("the flags", "", given), *self.all]
        self.macros = Macros(macro for file in defining for macro in file.macros)
        self.reader = Reader(source.name, self.macros)
        self._read_declarations()
        # A header that a macro names is not edited, but it may use anything.
        is_uncertain = any(not each.name for each in self.every_include())
        self.unedited_words = {
            word
            for path, data in self._recorded.items()
            if is_uncertain and path not in self.headers
            for word in re.findall(r"\w+", data.decode(errors="replace"))
        }

    def every_include(self) -> Iterator[Include]:
        return (include for file in self.all for include in file.includes)

    def folders_that_copies_search(self) -> list[str]:
        """Where a header looks for others under names that are not rewritten in its copy."""
        return [
            os.path.dirname(file.path)
            for file in self.headers.values()
            if re.search(r'__has_include\s*\(\s*"', file.text)
            or not all(each.name for each in file.includes)
        ]

    def named(self, name: str) -> File | None:
        """The file that NVRTC calls so."""
        return self.main if name == self.main.name else self.headers.get(self._absolute(name))

    def _absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._folder, name))

    def _find(self, name: str, places: list[str]) -> File | None:
        paths = (os.path.normpath(os.path.join(place, name)) for place in places)
        path = next((path for path in paths if path in self._recorded), None)
        if path and path not in self.headers:
            text = self._recorded[path].decode("utf-8-sig", errors="surrogateescape")
            self.headers[path] = File(path, path, re.sub(r"\r\n?", "\n", text))
            self.all.append(self.headers[path])
        return self.headers[path] if path else None

    def _follow_includes(self) -> None:
        for file in self.all:  # which grows meanwhile
            beside = [os.path.dirname(file.path), *self._search, os.path.dirname(self.main.path)]
            for include in file.includes:
                is_quoted = include.directive.tokens[2].startswith('"')
                include.file = self._find(include.name, beside if is_quoted else self._search)

    def _read_declarations(self) -> None:
        for file in self.all:
            if not file.is_fragment:
                file.declarations = self.reader.read(file.code)
            for include in file.includes:
                is_inside = file.is_fragment or file.around(include.directive)
                if include.file and is_inside and not include.file.declarations:
                    include.file.is_fragment = True
