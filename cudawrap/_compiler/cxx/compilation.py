"""Gets a source through NVRTC: as it is if that works, and otherwise adapted."""

import os
import re
import zlib
from typing import TYPE_CHECKING

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import identifiers, log, precompiled, search_path
from cudawrap._errors import CompileError

if TYPE_CHECKING:
    from cudawrap._compiler.cxx.adapting.adapter import Adapter

_RELOCATABLE = re.compile(r"-+(rdc|relocatable|dc$|device-c$)")
_NEEDS_THE_DEVICE_RUNTIME = re.compile(
    r'separate compilation|device-side kernel launch|identifier "cuda[A-Z]\w+" is undefined'
)
_NAMES_A_STANDARD_TYPE = re.compile(
    rf'(?m)^{log.NAME_MAP}.*("(\w+_t|uint|ushort|ulong)" is undefined|"std" has no|unrecognized)'
)
_REFUSED_HEADERS = ("cuda.h", "cub/cub.cuh", "thrust/complex.h")


class Compilation:
    """Remembers what the source needed, so that it can be compiled again with other options."""

    def __init__(
        self,
        source: Source,
        arch: Arch,
        options: Options,
        deadline: Deadline,
        folder: str,
        *,
        alone: bool,
    ) -> None:
        self._source, self._arch, self._options = source, arch, options
        self._deadline, self._folder = deadline, folder
        self._alone, self._is_relocatable = alone, not alone
        self._adapter: Adapter | None = None
        self.log = ""
        if self._is_sure_to_fail():
            self._adapt("")

    @property
    def host_functions(self) -> list[str]:
        return self._adapter.host_functions if self._adapter else []

    def _is_sure_to_fail(self) -> bool:
        """Finding out from NVRTC can take seconds, if a large header comes first."""
        flags, name = self._options.flags, self._source.name
        folders = [os.path.join(self._folder, os.path.dirname(name))]
        folders += search_path.user_folders(flags, self._folder)
        headers = {header for header, _ in precompiled.leading_includes(self._source.text)}
        return any(
            not search_path.holds(libraries.header_folders(), header)
            or (header in _REFUSED_HEADERS and not flags)
            for header in headers
            if not search_path.holds(folders, header)
        )

    def _adapt(self, errors: str) -> "Adapter":
        from cudawrap._compiler.cxx.adapting.adapter import Adapter

        try:
            self._adapter = Adapter(self._source, self._options, self._folder, alone=self._alone)
        except CompileError as refusal:
            raise diagnostics.error(errors or str(refusal), hint=errors and str(refusal)) from None
        return self._adapter

    def run(self, expressions: list[str], appendix: str = "", *, lto: bool = False) -> Outcome:
        """Raises for a fault in the source; one in `expressions` or `appendix` is the outcome."""

        def nvrtc(job: precompiled.Job) -> Outcome:
            # It comes last, since a precompiled header must come first.
            text = f"{job.text}\n\n#line 1\n{appendix}" if appendix else job.text
            outcome = self._nvrtc(job._replace(text=text), lto)
            if appendix and any(appendix in each.context for each in log.errors(outcome.log)):
                return outcome._replace(log="")
            return outcome

        if not (adapter := self._adapter):
            outcome = nvrtc(self._job(self._options.flags, expressions, lto))
            self.log = outcome.log
            if not (log.errors(outcome.log) or _NAMES_A_STANDARD_TYPE.search(outcome.log)):
                return outcome
            if outcome.crashed:
                raise diagnostics.error(diagnostics.failure_text(outcome))
            adapter = self._adapt(outcome.log)
        expressions = list(map(identifiers.escaped, expressions))
        outcome = adapter.compile(self._job(adapter.flags, expressions, lto), nvrtc)
        self.log = adapter.log
        return outcome

    def _job(self, given: tuple[str, ...], expressions: list[str], lto: bool) -> precompiled.Job:
        flags = self._options._replace(flags=given, lto=lto).for_nvrtc(self._arch)
        flags += [f"-I{path}" for path in libraries.header_folders()]
        name, text = self._source.name, self._source.text
        # Or else the symbols of a nameless namespace may hold the compiler's process id, and a
        # rebuild would lose them.
        if libraries.locate("nvrtc").version >= (12, 9) and "random-seed" not in " ".join(given):
            flags.append(f"-frandom-seed={zlib.crc32(libraries.encode(name))}")
        return precompiled.Job(name, text, flags, expressions, self._deadline, self._folder)

    def _nvrtc(self, job: precompiled.Job, lto: bool) -> Outcome:
        """Device code that launches kernels, or calls the runtime, must be relocatable."""
        if lto or any(map(_RELOCATABLE.match, job.flags)):
            return precompiled.nvrtc(job)
        if not self._is_relocatable:
            outcome = precompiled.nvrtc(job)
            errors = log.errors(outcome.log)
            if not errors or not all(_NEEDS_THE_DEVICE_RUNTIME.search(e.message) for e in errors):
                return outcome
        outcome = precompiled.nvrtc(job._replace(flags=[*job.flags, "-rdc=true"]))
        self._is_relocatable |= not log.errors(outcome.log)
        return outcome
