"""Links PTX, LTO IR and ready-made binaries into one cubin, with nvJitLink."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import binaries, ptx
from cudawrap._compiler.interface.prototypes import Interface
from cudawrap._compiler.ir.program import IrProgram
from cudawrap._errors import CompileError

_COMPILERS_OWN = re.compile(r"_?[$.]|__|_INTERNAL|(cuda|thrust|cub|nv|cooperative_groups)::")
_NEWEST_PTX = re.compile(r"Unsupported \.version .*current version is '(\d+\.\d+)'")


class Linked(NamedTuple):
    cubin: bytes
    ptx: str
    cuda_version: tuple[int, ...]  # the linker's; empty for a cubin that came finished


def is_compilers_own(name: str) -> bool:
    return bool(_COMPILERS_OWN.match(name))


def ready_made(sources: Sequence[Source], arch: Arch) -> list[Source]:
    """The sources that need no compiler, as the linker takes them."""
    alone = len(sources) == 1
    return [
        binaries.choose_from_fatbin(source, arch.number, alone=alone)
        if source.kind == "fatbin"
        else source
        for source in sources
        if source.kind not in ("nvvm", "bitcode", "cuda")
    ]


class Linker:
    def __init__(
        self,
        ir: IrProgram | None,
        cxx: Sequence[CxxProgram],
        ready_made: Sequence[Source],
        arch: Arch,
        options: Options,
        deadline: Deadline,
    ) -> None:
        self.ir, self.cxx, self.ready_made = ir, cxx, ready_made
        self.arch, self.options, self.deadline = arch, options, deadline
        self.units: list[Source] = []
        self.logs: list[str] = []
        self.linker_is_older = False

    def link(self, units: list[Source]) -> Linked:
        """`units` are the PTX of the IR, that of each C++ source, and the ready-made sources."""
        self.units = units
        if self._is_finished_cubin():
            return Linked(units[0].data, "", ())
        cubin = self._link_plainly()
        text = "\n".join(libraries.decode(unit.data) for unit in self.units if unit.kind == "ptx")
        if self.options.lto and not self.linker_is_older:
            cubin, text = self._link_with_lto(cubin, text)
        return Linked(cubin, text, libraries.locate("nvJitLink").version)

    def _interfaces(self) -> list[Interface]:
        return [each.interface() for each in self.cxx] + (self.ir.interfaces if self.ir else [])

    def _link_plainly(self) -> bytes:
        """PyTorch pins nvJitLink but not libnvvm, whose PTX may thus claim too new a version.

        It is relabelled, and the assembler still refuses any instruction that it does not know.
        """
        options = self.options._replace(lto=False)
        try:
            return self._link(self.units, options)
        except CompileError as error:
            if not (known := _NEWEST_PTX.search(error.log)):
                raise
        self.linker_is_older = True
        self.units = [
            unit
            if unit in self.ready_made
            else ptx.as_source(unit.name, ptx.with_version(unit.text, known[1]))
            for unit in self.units
        ]
        self.logs.append(
            f"note: nvJitLink is older than the compiler, so the PTX was relabelled as version "
            f"{known[1]}" + ", and linked without link-time optimisation" * self.options.lto
        )
        return self._link(self.units, options)

    def _is_finished_cubin(self) -> bool:
        for unit in self.units:
            if unit.kind != "cubin":
                continue
            cubin = binaries.read_cubin(unit.name, unit.data)
            if not binaries.runs_on(cubin.arch, self.arch.number):
                raise CompileError(
                    f"{unit.name} is machine code for sm_{cubin.arch}, which does not run on "
                    f"sm_{self.arch}; pass its source or its PTX instead"
                )
            if cubin.is_linked and len(self.units) > 1:
                raise CompileError(
                    f"{unit.name} is a finished cubin, which cannot be linked with other sources; "
                    "build it with nvcc -rdc=true"
                )
            if cubin.is_linked:
                return True
        return False

    def _link(self, units: list[Source], options: Options, *extra: str) -> bytes:
        # The assembler refuses other characters than ASCII even in a comment.
        inputs = [
            (name, re.sub(rb"[\x80-\xff]", b"?", data) + b"\0" if kind == "ptx" else data, kind)
            for name, kind, data in units
        ]
        outcome = libraries.link(inputs, [*options.for_linker(self.arch), *extra], self.deadline)
        if outcome.failure:
            raise self._link_error(diagnostics.failure_text(outcome))
        self.logs += [line for line in outcome.log.splitlines() if "LTOIR Container" not in line]
        return outcome.output

    def _link_error(self, log: str) -> CompileError:
        summary = re.sub(r"(?m)^ERROR \d+: (finish|complete)$", "", log).strip()
        if undefined := re.search(r"Undefined reference to '(.*?)'", log):
            name = libraries.demangle([undefined[1]], self.deadline)[undefined[1]]
            summary = f"{name} is used, but none of the sources defines it"
            if any(name in program.device_functions() for program in self.cxx):
                summary += ' under that symbol: in C++, declare it extern "C"'
            for interface in self._interfaces():
                if use := interface.functions.get(undefined[1]):
                    return interface.error(use, summary, log)
        ptx_units = [unit for unit in self.units if unit.kind == "ptx"]
        for unit in ptx_units:
            if (target := ptx.target(unit.text)) > self.arch.number:
                summary = f"{unit.name} is PTX for sm_{target}, which is newer than sm_{self.arch}"
        refused = re.search(r"line (\d+); (?:error|fatal) *: (.*)", log)
        if refused and len(ptx_units) == 1:
            unit = ptx_units[0]
            unit = unit if unit in self.ready_made else unit._replace(name=f"PTX of {unit.name}")
            summary = diagnostics.excerpt(unit, int(refused[1]), refused[2])
        hint = self.ir.log if refused and self.ir and self.ir.retargeted else ""
        if refused and self.linker_is_older:
            upgrade = diagnostics.upgrade_hint("nvJitLink")
            hint = f"{hint}\nThe PTX is newer than the linker. {upgrade}".lstrip()
        return diagnostics.error(summary, log, hint)

    def _link_with_lto(self, cubin: bytes, text: str) -> tuple[bytes, str]:
        """The plain link came first, since LTO hides both mismatched calls and lost kernels."""
        units = [Source(program.source.name, "ltoir", program.ltoir()) for program in self.cxx]
        if self.ir and self.ir.retargeted:
            self.logs.append("note: retargeted IR is linked as PTX, without link-time optimisation")
            units.append(self.units[0])
        elif self.ir:
            units.append(Source(self.units[0].name, "ltoir", self.ir.ltoir(self.arch)))
        units += self.ready_made
        if not any(unit.kind in ("ltoir", "fatbin") for unit in units):
            return cubin, text
        optimised = self._link(units, self.options)
        before, after = (
            binaries.read_cubin("the linker's output", data) for data in (cubin, optimised)
        )
        kept = {*after.kernels, *after.variables}
        names = libraries.demangle({*before.kernels, *before.variables} - kept, self.deadline)
        if lost := sorted(name for name in names.values() if not is_compilers_own(name)):
            self.logs.append(
                f"note: linked without link-time optimisation, which drops {', '.join(lost)}"
            )
            return cubin, text
        if all(unit.kind == "ltoir" for unit in units):
            text = libraries.decode(self._link(units, self.options, "-ptx"))
        return optimised, text
