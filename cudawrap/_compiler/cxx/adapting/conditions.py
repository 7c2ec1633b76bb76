"""Keeps each `#if` from going another way than it would under nvcc, without a word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cudawrap._compiler.cxx.adapting.edits import Edits
from cudawrap._compiler.cxx.adapting.files import File, Files
from cudawrap._compiler.cxx.adapting.host_libraries import Library
from cudawrap._compiler.cxx.syntax.tokens import CONDITIONS, Directive

# nvcc has these from the host's compiler. The toolkit's headers must not see them, so only the
# user's conditions do, under the names that headers/cudawrap/prelude.h defines.
_PLATFORM = re.compile(r"__NVCC__|__GNUC__|__unix__|__(linux|x86_64)(__)?|__amd64__|_LP64")


def supply_platform_macros(edits: Edits) -> None:
    """But not to a file that knows of NVRTC, and may count on their absence."""
    if "__CUDACC_RTC__" in edits.file.text:
        return
    for directive in edits.file.directives:
        if directive.name in CONDITIONS:
            for word, start in zip(directive.tokens.words, directive.tokens.starts, strict=True):
                if _PLATFORM.fullmatch(word):
                    edits.insert(start, "__cudawrap")


@dataclass
class _Group:
    """From an `#if` to its `#endif`."""

    tests: list[Directive] = field(default_factory=list)
    complaints: list[Directive] = field(default_factory=list)  # each #error
    matters: bool = False  # to device code


class Guard:
    """Makes a condition an error if it asks about a header that was set aside, and matters.

    Whether that header was to be included at all is left for the compiler to find. That hides the
    errors in the condition's own code, so it waits until it is `armed`.
    """

    def __init__(
        self, files: Files, libraries: set[Library], reached: set[str], flags: Sequence[str]
    ) -> None:
        tests = [each for file in files.all for each in file.directives if each.name in CONDITIONS]
        tested = {word for each in tests for word in each.tokens.words}
        known = {*re.findall(r"(?:^-[DU]|\b)(\w+)", "\n".join(flags), re.M), *_own_macros(files)}
        candidates = tested.union(*files.macros.uses.values()) - known
        self._askers = {
            library: files.macros.expanding_to(filter(library.may_define, candidates))
            for library in sorted(libraries)
        }
        self._needed = reached | tested.difference(*self._askers.values())
        self.guarded: dict[tuple[File, int], tuple[str, Library]] = {}  # by line

    def apply(self, edits: Edits, *, armed: bool) -> None:
        for group in self._groups(edits):
            for test in group.tests:
                if (doubt := self._doubt(test)) and group.matters:
                    self.guarded[edits.file, edits.file.line_of(test.span[0])] = doubt
                    if armed:
                        _divide_by_zero_if_defined(edits, test, doubt[1].marker)
                elif doubt:
                    while group.complaints:
                        edits.blank(*group.complaints.pop().span)

    def _doubt(self, test: Directive) -> tuple[str, Library] | None:
        for library, askers in self._askers.items():
            if word := next((word for word in test.tokens.words if word in askers), None):
                return word, library
        return None

    def _groups(self, edits: Edits) -> Iterator[_Group]:
        file, unclosed, position = edits.file, [_Group()], 0
        own_includes = {include.directive for include in file.includes if include.file}
        for directive in file.directives:
            group = unclosed[-1]
            group.matters = group.matters or _holds_code(edits, position, directive.position)
            position = directive.position
            if directive.name.startswith("if"):
                unclosed.append(_Group([directive]))
            elif directive.name == "elif":
                group.tests.append(directive)
            elif directive.name == "error":
                group.complaints.append(directive)
            elif directive.name == "endif" and len(unclosed) > 1:
                yield unclosed.pop()
                unclosed[-1].matters |= group.matters
            elif directive.name in ("define", "undef"):
                group.matters |= directive.tokens[2] in self._needed
            elif directive in own_includes or directive.tokens[2] == "pack":
                group.matters = True


def _own_macros(files: Files) -> Iterator[str]:
    """Those that the user defines, other than as a value for when a header has none."""
    for file in files.all:
        for before, each in zip([None, *file.directives], file.directives, strict=False):
            name = each.tokens[2]
            is_fallback = before and before.tokens.words[1:] == ["ifndef", name] and each.tokens[3]
            if each.name == "define" and not is_fallback:
                yield name


def _holds_code(edits: Edits, first: int, end: int) -> bool:
    file = edits.file
    return any(
        not edits.is_blank(start) and (file.is_fragment or any(file.declarations_at(start)))
        for start in file.code.starts[first:end]
    )


def _divide_by_zero_if_defined(edits: Edits, test: Directive, macro: str) -> None:
    """An #error would take lines of its own."""
    guard = f"1 / !defined({macro}) &&"
    spelled = {"ifdef": f"if {guard} defined", "ifndef": f"if {guard} !defined"}
    edits.replace(*test.tokens.span(1, 2), spelled.get(test.name, f"{test.name} {guard} "))
