"""Answers what is asked of one build's types, from the cheapest source that knows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.interface.parameters import SCALARS, Parameter, vector_named
from cudawrap._compiler.layouts import builtin, debug_info
from cudawrap._compiler.layouts.debug_info import DebugInfo
from cudawrap._compiler.layouts.from_cxx import Reader
from cudawrap._compiler.layouts.from_ir import IrTypes
from cudawrap._compiler.layouts.model import Opaque, Struct, Type, pointer_to
from cudawrap._compiler.records import Build, Recipe
from cudawrap._errors import CompileError, Error

_MAX_ROUNDS = 4  # of questions; each can only uncover a span within a span's elements
_NO_SOURCE = "it comes from PTX, bitcode or a cubin, which have no types"
_SPAN = re.compile(r"cuda::std::(md)?span<")
_HEADERS = {
    "::span<": "cuda/std/span",
    "::mdspan<": "cuda/std/mdspan",
    "::complex<": "cuda/std/complex",
    "__half": "cuda_fp16.h",
    "__nv_bfloat16": "cuda_bf16.h",
}

Find = Callable[[DebugInfo], int | None]


def _in_source(spelled: str) -> str:
    return spelled.replace("(anonymous namespace)::", "")


def _is_library_span(spelled: str) -> bool:
    """Whether the toolkit's headers alone define it."""
    words = re.findall(r"\b[^\W\d]\w*", re.sub(r"cuda::std::\w+", "", spelled))
    return bool(_SPAN.match(spelled)) and all(
        word in ("const", "signed", *SCALARS) or vector_named(word) for word in words
    )


def _object_of(spelled: str) -> str:
    return f"(*(cuda::std::add_pointer_t<{_in_source(spelled)}>)0)"


class _Unit:
    """One C++ source. `probes` are asked with every compile, if the compiler will have them."""

    def __init__(self, recipe: Recipe, index: int, arch: Arch, probes: tuple[str, ...]) -> None:
        self._origin, self._probes = (recipe, index, arch), probes
        self._answers: dict[tuple[str, ...], DebugInfo | CompileError] = {}

    def _ask(self, probes: tuple[str, ...]) -> DebugInfo:
        if probes not in self._answers:
            try:
                self._answers[probes] = debug_info.read(*self._origin, probes)
            except CompileError as error:
                self._answers[probes] = error
        answer = self._answers[probes]
        if isinstance(answer, CompileError):
            raise answer.with_traceback(None)
        return answer

    def info(self) -> DebugInfo:
        try:
            return self._ask(self._probes)
        except CompileError:  # some type is private, incomplete or another source's
            return self._ask(())

    def read(self, info: DebugInfo, find: Find, path: str, is_stored: bool) -> Type | None:
        type_ = None
        for _ in range(_MAX_ROUNDS):
            if (key := find(info)) is None:
                break
            reader = Reader(info)
            type_ = reader.read(key, path, is_stored)
            if not reader.questions:
                break
            try:
                info = self._ask(tuple(dict.fromkeys([*info.probes, *reader.questions])))
            except CompileError:
                break
        return type_

    def probed(self, name: str, is_stored: bool) -> Type | None:
        info = self.info() if name in self._probes else None
        if not info or name not in info.probes:
            info = self._ask((name,))
        return self.read(info, lambda info: info.probes[name].type, _object_of(name), is_stored)


def _span_unit(recipe: Recipe, arch: Arch, names: tuple[str, ...]) -> _Unit:
    """A source of nothing but headers, which stays cached while the user edits the kernels."""
    headers = (header for sign, header in _HEADERS.items() if sign in "".join(names))
    text = "".join(f"#include <{header}>\n" for header in headers)
    if all(source.kind != "cuda" for source in recipe.sources):  # the flags are another tool's
        recipe = recipe._replace(options=recipe.options._replace(flags=()))
    recipe = recipe._replace(sources=(Source("<spans>", "cuda", text.encode()),), instances=())
    return _Unit(recipe._replace(headers=includes.read_headers(recipe)), 0, arch, names)


class Catalog:
    def __init__(self, recipe: Recipe, arch: Arch, build: Build) -> None:
        self.build, self._recipe, self._arch = build, recipe, arch
        names = (
            builtin.innermost(parameter.type)
            for _, parameters in build.kernels.values()
            for parameter in parameters
            if parameter._has_layout and not builtin.known_type(parameter.type)
        )
        probes = tuple(dict.fromkeys(map(_in_source, names)))
        sources = list(enumerate(recipe.sources))
        self._cxx = [_Unit(recipe, i, arch, probes) for i, each in sources if each.kind == "cuda"]
        self._ir = [IrTypes(each.text) for _, each in sources if each.kind == "nvvm"]
        spans = tuple(sorted(filter(_is_library_span, probes)))
        # Where the sources are compiled for other types anyway, they tell of the spans too.
        is_worthwhile = len(spans) == len(probes) or not self._cxx
        self._spans = _span_unit(recipe, arch, spans) if spans and is_worthwhile else None

    def _demangled(self, symbol: str) -> str:
        return libraries.demangle([symbol], Deadline(self._recipe.options.timeout))[symbol]

    def _candidates(self, symbol: str, declared: Parameter, i: int) -> Iterator[Type]:
        for unit in self._ir:
            if unit.defines(symbol):
                type_ = unit.read(declared.type.removesuffix(" readonly"), False)
                yield type_
        if known := builtin.known_type(declared.type):
            yield known
        if self._spans and _is_library_span(declared.type):
            try:
                if span := self._spans.probed(declared.type, False):
                    yield span
            except CompileError:
                if not self._cxx:
                    raise
        name = self._demangled(symbol) if self._cxx else symbol

        def find(info: DebugInfo) -> int | None:
            return info.kernels[name][i][1] if name in info.kernels else None

        for source in self._cxx:
            if found := source.read(source.info(), find, _object_of(declared.type), False):
                yield found

    def parameter(self, symbol: str, declared: Parameter, index: int) -> Type:
        """A type of the right size; where that is not to be had, one that says why."""
        why = _NO_SOURCE
        try:
            for type_ in self._candidates(symbol, declared, index):
                if type_.size == declared.size:
                    return type_
                # As a parameter, a packed struct may be padded as its fields would ask.
                padded = [type_.size + -type_.size % unit for unit in (2, 4, 8, 16, 32)]
                if isinstance(type_, Struct) and declared.size in padded:
                    return replace(type_, size=declared.size)
                why = f"it takes {declared.size} bytes, but its type has {type_.size}"
                why = type_.why if isinstance(type_, Opaque) else why
        except Error as error:
            why = f"compiling it with debug information failed: {error}"
        if declared._kind == "pointer":
            return pointer_to(None, declared._readonly, "void")
        return Opaque(declared.type, declared.size, 1, why)

    def parameter_names(self, symbol: str) -> list[str]:
        """For a kernel whose definition is in a header, or made by a macro."""
        name = self._demangled(symbol) if self._cxx else symbol
        for source in self._cxx:
            if name in (kernels := source.info().kernels):
                return [each for each, _ in kernels[name]]
        return []

    def variable(self, symbol: str) -> Type:
        for unit in self._ir:
            if type_ := unit.variable(symbol):
                return type_
        name = self._demangled(symbol) if self._cxx else symbol
        for source in self._cxx:
            if type_ := source.read(source.info(), lambda info: info.variables.get(name), "", True):
                return type_
        return Opaque(symbol, 0, 1, _NO_SOURCE)

    def named(self, name: str) -> Type:
        """Raises KeyError if no source has such a type."""
        if known := builtin.plain_type(name):
            return known
        for unit in self._ir:
            if type_ := unit.named(name):
                return type_
        reason = ""
        for source in self._cxx if re.fullmatch(r"[-\w:<>,*\[\]() ]+", name) else ():
            try:
                if type_ := source.probed(name, True):
                    return type_
            except CompileError as error:
                if not (found := re.search(r"<type>\(\d+\): error: (.*)", error.log)):
                    raise
                reason = reason or f": {found[1]}"
        raise KeyError(f"the module's sources have no type named {name}{reason}")
