"""Links PTX, LTO IR and ready-made binaries into one cubin, with nvJitLink."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base import flags, source_files
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import binaries, ptx, targets
from cudawrap._compiler.ir.program import IrProgram
from cudawrap._compiler.linking import device_runtime, idle_options, inputs
from cudawrap._compiler.records import Recipe

_COMPILERS_OWN = re.compile(r"_?[$.]|__|_INTERNAL|(cuda|thrust|cub|nv|cooperative_groups)::")
_NEWEST_PTX = re.compile(r"Unsupported \.version .*current version is '(\d+\.\d+)'")


class Linked(NamedTuple):
    cubin: bytes
    ptx: str
    cuda_version: tuple[int, ...]  # the linker's; empty for a cubin that came finished


def is_compilers_own(name: str) -> bool:
    return bool(_COMPILERS_OWN.match(name)) or device_runtime.owns(name)


def read_output(data: bytes) -> binaries.Cubin:
    """The cubin, without the kernels that the device runtime brings along."""
    cubin = binaries.read_cubin("the linker's output", data)
    kernels = {name: each for name, each in cubin.kernels.items() if not device_runtime.owns(name)}
    return cubin._replace(kernels=kernels)


class Linker:
    def __init__(
        self,
        recipe: Recipe,
        ir: IrProgram | None,
        cxx: Sequence[CxxProgram],
        arch: Arch,
        deadline: Deadline,
    ) -> None:
        self._recipe, self._ir, self._cxx = recipe, ir, cxx
        self._arch, self._deadline = arch, deadline
        self._options = flags.route(recipe.options, [each.kind for each in recipe.sources]).linker
        self._compiled: list[Source] = []
        self._ready_made: list[Source] = []
        self._linker_is_older = False
        self.logs: list[str] = []

    def link(self, units: list[Source]) -> Linked:
        """`units` are the PTX of the IR, that of each C++ source, and the ready-made sources."""
        count = bool(self._ir) + len(self._cxx)
        self._compiled, self._ready_made = units[:count], units[count:]
        self.logs += idle_options.notes(self._recipe.options, self._recipe.sources, units)
        if inputs.is_finished_cubin(units, self._arch):
            return Linked(units[0].data, "", ())
        needed = (target for unit in units for target in inputs.targets_of(unit))
        self._arch = targets.widened_for(self._arch, needed)
        outcome = self._link_plainly()
        text = "\n".join(libraries.decode(unit.data) for unit in self._units if unit.kind == "ptx")
        if self._options.lto and not self._linker_is_older:
            outcome, text = self._link_with_lto(outcome, text)
        self.logs.append(re.sub(r".*LTOIR Container.*\n?", "", outcome.log).strip())
        return Linked(outcome.output, text, libraries.locate("nvJitLink").version)

    @property
    def _units(self) -> list[Source]:
        return self._compiled + self._ready_made

    def _link_plainly(self) -> Outcome:
        options = self._options._replace(lto=False)
        outcome = self._run(self._units, options)
        if outcome.failure and (newest := _NEWEST_PTX.search(outcome.log)):
            self._relabel(newest[1])
            outcome = self._run(self._units, options)
        if outcome.failure and device_runtime.is_missed(outcome.log, self._ready_made):
            self._ready_made.append(device_runtime.archive())
            outcome = self._run(self._units, options)
        return self._checked(outcome)

    def _relabel(self, version: str) -> None:
        """PyTorch pins nvJitLink but not libnvvm, whose PTX may thus claim too new a version.

        The assembler still refuses any instruction that it does not know.
        """
        self._linker_is_older = True
        self._compiled = [
            ptx.as_source(unit.name, ptx.with_version(unit.text, version))
            for unit in self._compiled
        ]
        self.logs.append(
            f"note: nvJitLink is older than the compiler, so the PTX was relabelled as version "
            f"{version}" + ", and linked without link-time optimisation" * self._options.lto
        )

    def _input(self, unit: Source) -> tuple[str, bytes, str]:
        name, kind, data = unit
        if kind != "ptx":
            return name, data, kind
        if self._options.lineinfo or self._options.debug:
            data = source_files.with_real_files(data, self._recipe.sources, self._recipe.folder)
        # The assembler refuses other characters than ASCII even in a comment.
        return name, re.sub(rb"[\x80-\xff]", b"?", data) + b"\0", kind

    def _run(self, units: list[Source], options: Options, *extra: str) -> Outcome:
        spelled = [*options.for_linker(self._arch), *extra]
        return libraries.link(map(self._input, units), spelled, self._deadline)

    def _checked(self, outcome: Outcome) -> Outcome:
        if not outcome.failure:
            return outcome
        from cudawrap._compiler.linking.refusal import Refusal

        refusal = Refusal(diagnostics.failure_text(outcome), self._arch, self._deadline)
        raise refusal.error(
            self._ir, self._cxx, self._compiled, self._ready_made, self._linker_is_older
        )

    def _lto_units(self) -> list[Source]:
        units = [Source(program.source.name, "ltoir", program.ltoir()) for program in self._cxx]
        if self._ir and self._ir.amended:
            self.logs.append(
                f"note: {'retargeted IR' if self._ir.retargeted else 'IR whose PTX was amended'} "
                "is linked as PTX, without link-time optimisation"
            )
            units.append(self._compiled[0])
        elif self._ir:
            units.append(Source(self._compiled[0].name, "ltoir", self._ir.ltoir(self._arch)))
        return units + self._ready_made

    def _link_with_lto(self, plain: Outcome, text: str) -> tuple[Outcome, str]:
        """The plain link came first, since LTO hides both mismatched calls and lost kernels."""
        units = self._lto_units()
        if not any(unit.kind in ("ltoir", "fatbin") for unit in units):
            return plain, text
        optimised = self._checked(self._run(units, self._options))
        before, after = read_output(plain.output), read_output(optimised.output)
        kept = {*after.kernels, *after.variables}
        names = libraries.demangle({*before.kernels, *before.variables} - kept, self._deadline)
        if lost := sorted(name for name in names.values() if not is_compilers_own(name)):
            self.logs.append(
                f"note: linked without link-time optimisation, which drops {', '.join(lost)}"
            )
            return plain, text
        if all(unit.kind == "ltoir" for unit in units):
            text = libraries.decode(self._checked(self._run(units, self._options, "-ptx")).output)
            if self._options.lineinfo:  # only PTX can be made to name the sources' files
                whole = [ptx.as_source("the optimised PTX", text)]
                optimised = self._checked(self._run(whole, self._options._replace(lto=False)))
        return optimised, text
