"""Compares each use of a function with its definition: neither libnvvm nor the linker does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.memo import memoized
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.formats import bitcode, ptx
from cudawrap._compiler.formats.ir_text import Function, Prototype, real_name
from cudawrap._errors import CompileError

# Functions that the driver supplies.
_RUNTIME = {
    "vprintf": Prototype("i32", ("ptr", "ptr")),
    "malloc": Prototype("ptr", ("i64",)),
    "free": Prototype("void", ("ptr",)),
    "__assertfail": Prototype("void", ("ptr", "ptr", "i32", "ptr", "i64")),
}


class Interface(NamedTuple):
    """What one source defines, declares and calls, as far as the types are known."""

    source: Source
    functions: dict[str, Function]
    calls: Sequence[Function] = ()

    def error(self, function: Function, message: str, log: str = "") -> CompileError:
        message = real_name(message)
        if function.line:
            return diagnostics.error(diagnostics.excerpt(self.source, function.line, message), log)
        return diagnostics.error(f"{self.source.name}: error: {message}", log)


@memoized
def _libdevice_functions() -> dict[str, Function]:
    return bitcode.functions(libraries.libdevice())


def _definitions(name: str, interfaces: Sequence[Interface]) -> Iterator[tuple[str, Prototype]]:
    """Who defines a function, and as what, in the order in which the linker looks."""
    for source, functions, _ in interfaces:
        if name in functions and functions[name].defined:
            yield source.name, functions[name].prototype
    if name.startswith("__nv_") and name in _libdevice_functions():
        yield "libdevice", _libdevice_functions()[name].prototype
    if name in _RUNTIME:
        yield "the CUDA runtime", _RUNTIME[name]


def check_types(interfaces: Sequence[Interface]) -> None:
    for interface in interfaces:
        functions = interface.functions
        uses = [
            (function, next(_definitions(name, interfaces), None))
            for name, function in functions.items()
            if not function.defined
        ]
        uses += [
            (call, ("its declaration", functions[call.name].prototype))
            for call in interface.calls
            if call.name in functions
        ]
        for use, truth in uses:
            if truth and use.prototype != truth[1]:
                contrast = f"but {truth[0]} has it as {truth[1]}"
                raise interface.error(use, f"{use.name} is used as {use.prototype}, {contrast}")


def check_sizes(declared: Sequence[tuple[Source, ptx.Function]]) -> None:
    """For functions whose types are not known, PTX still gives the sizes."""
    defined = {f.name: (unit, f) for unit, f in declared if f.linkage in ("visible", "weak")}
    for unit, use in declared:
        owner, function = defined.get(use.name, (unit, use))
        if use.linkage == "extern" and use.sizes() != function.sizes():
            raise diagnostics.error(
                f"in {unit.name}, {use.name} {use.sizes()}, "
                f"but in {owner.name} it {function.sizes()}"
            )
