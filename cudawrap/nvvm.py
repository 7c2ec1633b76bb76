"""libnvvm itself, with no repairs to the IR. It runs in a child process, and may crash there.

The options are arch (the current device's, or 75), opt=3, ftz=False, fma=True, fast_sqrt=False,
fast_div=False, debug=False, lineinfo=False, lto=False, flags=() and timeout=600 (seconds).
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base import sources
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._errors import CompileError

__all__ = ["Program", "Result", "compile", "ir_version", "libdevice", "version"]


@dataclass(frozen=True)
class Result:
    """What a compile gives.

    Attributes:
        ptx: The PTX, or None under `lto=True`.
        ltoir: The LTO IR under `lto=True`, or else None.
        log: What libnvvm said.
    """

    ptx: str | None = field(repr=False)
    ltoir: bytes | None = field(repr=False)
    log: str


class Program:
    """Modules that are verified and compiled together, any number of times."""

    def __init__(self) -> None:
        self._modules: list[tuple[sources.Source, bool]] | None = []

    def _open_modules(self) -> list[tuple[sources.Source, bool]]:
        if self._modules is None:
            raise ValueError("the program is closed")
        return self._modules

    def add_module(self, source: Any, name: str | None = None, *, lazy: bool = False) -> None:
        """Adds a copy of IR text or bitcode: a str, any buffer, a Path or an llvmlite module.

        Of a `lazy` module, which must be bitcode, only what the others use is compiled.
        """
        modules = self._open_modules()
        module = sources.read(
            source if name is None else (name, source), f"<module {len(modules) + 1}>"
        )
        if lazy and module.kind != "bitcode":
            raise CompileError(f"{module.name} is not bitcode, which a lazy module must be")
        modules.append((module, bool(lazy)))

    def _run(self, given: dict[str, Any], *steps: str) -> Result:
        modules = self._open_modules()
        arch = given.pop("arch", None)
        options = Options.parse(given, without=("cache", "check"))
        if all(lazy for _, lazy in modules):
            raise ValueError("the program needs a module that is not lazy")
        if any(lazy for _, lazy in modules):
            # A lazy module supplies only what those before it lack, so libdevice goes last.
            last = libdevice()
            modules = sorted(modules, key=lambda module: (module[1], module[0].data == last))
        flags = options.for_nvvm(Arch.default() if arch is None else Arch.parse(arch))
        if arch is None and any(flag.startswith("-arch") for flag in options.flags):
            del flags[0]
        named = [source for source, _ in modules]
        inputs = [
            (diagnostics.label(i), source.data, lazy) for i, (source, lazy) in enumerate(modules)
        ]
        deadline = Deadline(options.timeout)
        for step in steps:
            outcome = libraries.nvvm(inputs, flags, deadline, verify=step == "verify")
            if outcome.failure:
                raise diagnostics.nvvm_error(outcome, named, [source.data for source in named])
        log = diagnostics.with_names(outcome.log, named)
        if "-gen-lto" in flags:
            return Result(None, outcome.output, log)
        return Result(libraries.decode(outcome.output), None, log)

    def verify(self, **options: Any) -> str:
        """Returns the verifier's log, or raises CompileError."""
        return self._run(options, "verify").log

    def compile(self, **options: Any) -> Result:
        """Links and compiles the modules. Call `verify` first: invalid IR can give wrong code."""
        return self._run(options, "compile")

    def close(self) -> None:
        """Releases the modules; any later use raises ValueError."""
        self._modules = None

    def __enter__(self) -> Self:
        self._open_modules()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def compile(*modules: Any, lazy: Iterable[Any] = (), **options: Any) -> Result:
    """Verifies, links and compiles `modules`, with what they use of the `lazy` ones.

    A module is what `Program.add_module` takes, or a (name, module) pair.
    """
    if isinstance(lazy, str | bytes):
        raise TypeError("lazy must be a list of modules, as in lazy=[nvvm.libdevice()]")
    with Program() as program:
        for module in modules:
            program.add_module(module)
        for module in lazy:
            program.add_module(module, lazy=True)
        return program._run(options, "verify", "compile")


def version() -> tuple[int, ...]:
    """libnvvm's (major, minor) version."""
    return libraries.locate("nvvm").version[:2]


def ir_version() -> tuple[int, ...]:
    """The IR's major and minor version, then the debug metadata's: what !nvvmir.version holds."""
    return libraries.locate("nvvm").version[2:]


def libdevice() -> bytes:
    """The bitcode of NVIDIA's math library, to add as a lazy module."""
    return libraries.libdevice()


def __dir__() -> list[str]:
    return __all__
