"""Says why the assembler or the linker refused a module, in terms of its sources."""

import re
from collections.abc import Sequence

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import ptx, targets
from cudawrap._compiler.ir.program import IrProgram
from cudawrap._errors import CompileError

_REFUSED_LINE = re.compile(r"line (\d+); (?:error|fatal) *: (.*)")
_CHIPS_WITH_OWN_FEATURES = (90, 100, 120)


class Refusal:
    def __init__(self, log: str, arch: Arch, deadline: Deadline) -> None:
        self._log, self._arch, self._deadline = log, arch, deadline

    def error(
        self,
        ir: IrProgram | None,
        cxx: Sequence[CxxProgram],
        compiled: Sequence[Source],
        ready_made: Sequence[Source],
        linker_is_older: bool,
    ) -> CompileError:
        if undefined := re.search(r"Undefined reference to '(.*?)'", self._log):
            return self._undefined(undefined[1], ir, cxx)
        texts = [*compiled, *(unit for unit in ready_made if unit.kind == "ptx")]
        summary = re.sub(r"(?m)^ERROR \d+: (finish|complete)$", "", self._log).strip()
        hints = []
        if refused := _REFUSED_LINE.search(self._log):
            # The PTX may also be that of a fatbin or an archive, which the log then names.
            named = [unit for unit in texts if f"({unit.name})" in self._log]
            if len(named) == 1:
                [unit] = named
                shown = unit._replace(name=f"PTX of {unit.name}") if unit in compiled else unit
                summary = diagnostics.excerpt(shown, int(refused[1]), refused[2])
            hints.append(self._suffix_hint(texts, is_users_ptx=not compiled))
            hints.append(ir.log if ir and ir.retargeted else "")
            if linker_is_older:
                upgrade = diagnostics.upgrade_hint("nvJitLink")
                hints.append(f"The PTX is newer than the linker. {upgrade}")
        elif "bad input" in self._log:
            hints += [
                f"{unit.name} is damaged, or comes from a newer CUDA than the linker. "
                + diagnostics.upgrade_hint("nvJitLink")
                for unit in ready_made
                if unit.kind != "ptx" and unit.name in self._log
            ]
        summary = next(filter(None, map(self._wrong_target, texts)), summary)
        return diagnostics.error(summary, self._log, "\n".join(filter(None, hints)))

    def _undefined(
        self, symbol: str, ir: IrProgram | None, cxx: Sequence[CxxProgram]
    ) -> CompileError:
        # This is how libcu++ refuses an instruction.
        if needed := re.search(r"_is_(?:not|only)_supported_\w+?_SM_(\d+[af]?)", symbol):
            summary = f"{symbol.strip('_')}\n{diagnostics.arch_hint(needed[1])}"
            return diagnostics.error(summary, self._log)
        name = libraries.demangle([symbol], self._deadline)[symbol]
        summary = f"{name} is used, but none of the sources defines it"
        if any(name in program.device_functions() for program in cxx):
            summary += ' under that symbol: in C++, declare it extern "C"'
        for interface in [each.interface() for each in cxx] + (ir.interfaces if ir else []):
            if use := interface.functions.get(symbol):
                return interface.error(use, summary, self._log)
        return diagnostics.error(summary, self._log)

    def _wrong_target(self, unit: Source) -> str:
        target = ptx.target(unit.text)
        if targets.assembles_for(target, self._arch.number):
            return ""
        relation = "is newer than" if target.number > self._arch.number else "does not run on"
        return f"{unit.name} is PTX for sm_{target}, which {relation} sm_{self._arch}"

    def _suffix_hint(self, texts: Sequence[Source], *, is_users_ptx: bool) -> str:
        """Asks the assembler which target has the instruction, and names it if it has a suffix."""
        if not re.search(r"not supported on|requires \.target", self._log):
            return ""
        for number in dict.fromkeys((max(90, self._arch.number), *_CHIPS_WITH_OWN_FEATURES)):
            if self._assembles(texts, own := Arch(number, "a")):
                if self._assembles(texts, Arch(number)):
                    return ""
                return diagnostics.arch_hint(own) + is_users_ptx * f" PTX needs .target sm_{own}."
        return ""

    def _assembles(self, texts: Sequence[Source], arch: Arch) -> bool:
        units = [
            (unit.name, ptx.with_target(unit.text, arch).encode("ascii", "replace") + b"\0", "ptx")
            for unit in texts
        ]
        outcome = libraries.link(units, [f"-arch=sm_{arch}", "-O0"], self._deadline)
        return not outcome.failure or "Undefined reference" in outcome.log
