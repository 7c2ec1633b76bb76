"""Tells the user what was set aside, and when that is why device code does not compile."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from cudawrap._compiler import diagnostics
from cudawrap._compiler.child import libraries
from cudawrap._compiler.cxx import identifiers, log
from cudawrap._compiler.cxx.adapting.files import File, Files
from cudawrap._compiler.cxx.adapting.host_libraries import Library
from cudawrap._compiler.cxx.adapting.lessons import Lessons
from cudawrap._compiler.cxx.adapting.rewriting import Rewriting
from cudawrap._compiler.cxx.adapting.selection import Fate, Selection
from cudawrap._compiler.cxx.log import Diagnostic
from cudawrap._compiler.cxx.search_path import STAND_INS
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Kind
from cudawrap._errors import CompileError

_USE_NVCC = (
    "If nvcc compiles this file, build it with `nvcc -cubin`, and pass the cubin to compile()."
)
_MAX_NOTES = 5
_HOST = (Kind.HOST_FUNCTION, Kind.HOST_VARIABLE)


class Report:
    """About one compile of the rewritten files."""

    def __init__(
        self, files: Files, selection: Selection | None, lessons: Lessons, rewriting: Rewriting
    ) -> None:
        self._files, self._lessons, self._rewriting = files, lessons, rewriting
        self._fates = selection.fates if selection else None
        self.has_doubts = bool(rewriting.guard.guarded)
        self._aside = [
            (file, each) for file in files.all for each in self._set_aside(file.declarations)
        ]
        if selection:
            self._aside += [(file, each) for each, file in selection.in_macros.items()]

    def _set_aside(self, declarations: list[Declaration]) -> Iterator[Declaration]:
        for each in declarations if self._fates is not None else ():
            if self._fates and self._fates.get(each) in (Fate.KEPT, Fate.ANNOTATED):
                yield from self._set_aside(each.members)
            else:
                yield each
            if each.variables:
                yield each.variables

    def host_functions(self) -> list[str]:
        return [each.head.name for _, each in self._aside if each.kind is Kind.HOST_FUNCTION]

    def place_of(self, diagnostic: Diagnostic) -> tuple[File, int] | None:
        """The user's file, and the offset in its original text."""
        if file := self._files.named(diagnostic.file):
            offset = self._rewriting.edits[file].original_offset(
                diagnostic.line, diagnostic.excerpt
            )
            return None if offset is None else (file, offset)
        return None

    def in_users_words(self, diagnostic: Diagnostic) -> Diagnostic:
        if place := self.place_of(diagnostic):
            file, offset = place
            line = file.line(diagnostic.line)
            column = max(0, offset - file.line_starts[diagnostic.line - 1])
            message = self._clearer(diagnostic, file, line[column:])
            diagnostic = diagnostic.with_excerpt(line, column)._replace(message=message)
        message, context = map(identifiers.unescaped, (diagnostic.message, diagnostic.context))
        return diagnostic._replace(message=message, context=context)

    def _clearer(self, diagnostic: Diagnostic, file: File, at_caret: str) -> str:
        message = diagnostic.message
        if message == "unrecognized token" and not (mark := at_caret[:1]).isascii():
            return f"{message}: U+{ord(mark):04X} {unicodedata.name(mark, '(not UTF-8)')}"
        template = re.match(r"([\w:]+)\s*<", at_caret)
        if message == "qualified name is not allowed" and template:  # said of a field's type
            return f'type "{template[1]}" is undefined'
        doubt = self._rewriting.guard.guarded.get((file, diagnostic.line))
        if message == "division by zero" and doubt:
            return (
                f"device code depends on {doubt[0]}, which may come from {self._headers(doubt[1])}"
                ". Host libraries are set aside, so give its value with flags=['-DNAME=...'], or "
                "say with -UNAME that it has none"
            )
        return message

    def _headers(self, library: Library | None = None) -> str:
        found = self._rewriting.headers_set_aside.items()
        return _listed(f"<{each.name}>" for each, its in found if library in (None, its))

    def log(self, nvrtcs: str) -> str:
        """The warnings that are about the user's own code, and a note on all that is missing."""
        warnings = [each for each in log.parse(nvrtcs) if not self._is_ours(each)]
        lines = [log.preamble(nvrtcs), log.join(map(self.in_users_words, warnings))]
        by_file: dict[File, dict[str, list[str]]] = {}
        for file, each in self._aside:
            if each not in self._lessons.failures or each.kind is Kind.HOST_FUNCTION:
                title = f"{each.kind.value}s" if each.kind in _HOST else "unused declarations"
                by_file.setdefault(file, {}).setdefault(title, []).append(_label(each))
            else:
                cause = self._lessons.failures[each][0].message
                lines.append(
                    f"note: set aside {_described(file, each)}, since on the device {cause}"
                )
        for file, groups in by_file.items():
            listed = "; ".join(f"{title} {_listed(names)}" for title, names in groups.items())
            lines.append(f"note: set aside in {file.name}: {listed}")
        if headers := self._headers():
            lines.append(f"note: set aside the headers of host libraries: {headers}")
        for launch, error in self._lessons.failed_launches.items():
            place = f"{error.file}({error.line})"
            lines.append(f"note: {launch.name} at {place} was not instantiated: {error.message}")
        return "\n".join(filter(None, lines))

    def _is_ours(self, warning: Diagnostic) -> bool:
        """Whether it may be setting host code aside that left something unused or undefined."""
        if not (place := self.place_of(warning)):
            # libcu++ defines many of our macros again.
            return STAND_INS in warning.file + warning.message
        if self._fates is None:
            return False
        around = list(place[0].declarations_at(place[1]))
        if not around:
            return False
        body = around[-1].head.body
        is_in_body = body is not None and around[-1].tokens.starts[body] < place[1]
        is_unused = not is_in_body and bool(re.search("never (referenced|used)", warning.message))
        return is_unused or self._fates.get(around[-1]) in (None, Fate.DECLARED)

    def error(self, errors: list[Diagnostic], whole_log: str) -> CompileError:
        hint = _hint_for_missing_header(errors)
        shown = log.with_unknown_types_named([self.in_users_words(each) for each in errors])
        if self._fates is not None:  # host code is left only where a syntax error hides its end
            shown = [each for each in shown if "is considered a host" not in each.message] or shown
        causes, notes = self._explain({name for each in shown for name in each.quoted_names})
        is_missing = any(re.search("undefined|no member|followed by", e.message) for e in shown)
        if is_missing and (headers := self._headers()):
            notes.append(f"The headers of host libraries were set aside: {headers}.")
        if not hint and (self._fates is not None or any('"std" has' in e.message for e in shown)):
            notes.append(_USE_NVCC)
        return diagnostics.error(log.join([*causes, *shown]), whole_log, "\n".join([*notes, hint]))

    def error_for_call(self, name: str) -> CompileError:
        """For a function that device code calls, though only its declaration is left."""
        causes, notes = self._explain({name})
        message = f"device code calls {name}, which was set aside"
        lines = [*map(str, causes), self._first_use(name, message), *notes, _USE_NVCC]
        return CompileError("\n".join(lines))

    def error_for_no_device_code(self) -> CompileError:
        return CompileError(
            f"{self._files.main.name} has no device code: a kernel is marked __global__, and can "
            f"use the toolkit's headers, such as <cuda/std/cstdint>\n{self.log('')}"
        )

    def _first_use(self, name: str, message: str) -> str:
        for file in self._files.all:
            for word, start in zip(file.code.words, file.code.starts, strict=True):
                around = list(file.declarations_at(start)) if word == name else []
                body = around[-1].head.body if around and around[-1].head.name else None
                is_blank = self._rewriting.edits[file].is_blank(start)
                if body and file.code.starts[body] < start and not is_blank:
                    line = file.line_of(start)
                    return f"{file.name}({line}): error: {message}\n  {file.line(line)}"
        return f"{self._files.main.name}: error: {message}"

    def _explain(self, names: set[str]) -> tuple[list[Diagnostic], list[str]]:
        """The errors for which these names were set aside, the first cause first, and notes."""
        by_name: dict[str, list[tuple[File, Declaration]]] = {}
        for file, each in self._aside:
            for name in each.names:
                by_name.setdefault(name, []).append((file, each))
        causes, notes, pending = list[Diagnostic](), list[str](), sorted(names)
        while pending and len(notes) < _MAX_NOTES:
            for file, each in by_name.pop(pending.pop(0), [])[:_MAX_NOTES]:
                note = f"Device code needs the {_described(file, each)}, which was set aside"
                if each.words[0] in ("texture", "surface"):
                    notes.append(
                        f"{note}: CUDA has dropped references to textures and surfaces, "
                        "so pass a cudaTextureObject_t or cudaSurfaceObject_t to the kernel."
                    )
                elif each.kind in _HOST:
                    notes.append(f"{note}; mark it __device__ if it is for the GPU.")
                elif failures := self._lessons.failures.get(each):
                    causes.insert(0, failures[0])
                    pending += failures[0].quoted_names
                    notes.append(f"{note} since it does not compile for the device.")
        return causes, notes


def _hint_for_missing_header(errors: list[Diagnostic]) -> str:
    missing = [each for each in errors if "open source file" in each.message]
    if not missing:
        return ""
    if "curand" in missing[0].message:
        return "cuRAND's headers are in the wheel nvidia-curand, which cudawrap's extras install."
    folders = ", ".join(libraries.header_folders()) or "missing: install cudawrap's extra `cu13`"
    return (
        "Add its folder with flags=['-I/path']. The toolkit's headers, such as "
        f"<cuda/std/cstdint>, are {folders}. {_USE_NVCC}"
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _label(declaration: Declaration) -> str:
    if not declaration.names:
        return " ".join(declaration.words[:6]).replace(" :: ", "::").removesuffix(" ;")
    tokens, parameters = declaration.tokens, declaration.head.parameters or 0
    if tokens[parameters - 2] == "##":
        return "".join(tokens.words[parameters - 3 : parameters])
    if "~" in declaration.outer_words:
        return f"~{declaration.names[0]}"
    is_member = declaration.head.name and declaration.scope
    names = declaration.names[: None if declaration.kind is Kind.HOST_VARIABLE else 1]
    return f"{declaration.scope}::{names[0]}" if is_member else ", ".join(names)


def _described(file: File, declaration: Declaration) -> str:
    line = file.line_of(declaration.span[0])
    return f"{declaration.kind.value} {_label(declaration)} at {file.name}({line})"
