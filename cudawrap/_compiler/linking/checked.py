"""Links a module whose PTX has had checks added."""

import os
import re
from collections.abc import Callable, Mapping

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base import source_files
from cudawrap._compiler.base.options import IF_POSSIBLE, Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.check.protocol import Checks, Target
from cudawrap._compiler.check.rewriter import Rewriter
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.linking.linker import Linked, Linker, read_output
from cudawrap._compiler.records import Recipe
from cudawrap._errors import CompileError

# A block has 65,536 registers at most. A thread takes them 8 at a time, and warps count in fours.
_BLOCK_REGISTERS, _MOST_REGISTERS, _MOST_THREADS = 65536, 255, 1024


def _largest_block(registers: int) -> int:
    return min(_BLOCK_REGISTERS // (-(-max(registers, 1) // 8) * 8) // 128 * 128, _MOST_THREADS)


class CheckedLinker:
    """Stands in for a Linker. It links the module without checks too only if it has to."""

    def __init__(
        self, recipe: Recipe, linker_for: Callable[[Recipe], Linker], arch: Arch, deadline: Deadline
    ) -> None:
        self._recipe, self._linker_for = recipe, linker_for
        self._arch, self._deadline = arch, deadline
        self._files = {source_files.own_path(each, recipe.folder): each for each in recipe.sources}
        self._unchecked: Linked | None = None
        self._logs: dict[Linked, list[str]] = {}
        self.logs: list[str] = []
        self.checks: tuple[object, ...] = ()

    def link(self, units: list[Source]) -> Linked:
        try:
            return self._link_checked(units)
        except CompileError as error:
            unchecked = self._link_unchecked(units)  # a fault of the source's own shows best there
            summary = f"checks could not be added: {error}"
            if self._recipe.options.check != IF_POSSIBLE:
                hint = "The module compiles with check=False."
                raise diagnostics.error(summary, error.log, hint) from None
        self.logs = [*self._logs[unchecked], f"note: {summary}"]
        return unchecked

    def _link_checked(self, units: list[Source]) -> Linked:
        rewritten = units
        if self._recipe.options.lto:  # what is checked is the PTX that this leaves, if any
            optimised = self._link_unchecked(units).ptx
            if len(re.findall(r"(?m)^\.version\s", optimised)) == 1:
                rewritten = [ptx.as_source(units[0].name, optimised)]
        texts = [(unit.text, unit.name * (unit in self._recipe.sources)) for unit in rewritten]
        rewriter = Rewriter(texts, self._arch.number, self._name_file)
        linked = self._link_rewritten(rewriter, rewritten, {})
        if limits := self._register_limits(rewriter, linked, units):
            linked = self._link_rewritten(rewriter, rewritten, limits)
        notes = self._logs[self._unchecked] if self._unchecked else []
        self.logs = [each for each in notes if each.startswith("note:")] + self._logs[linked]
        self.checks = tuple(self._with_plain_names(rewriter.checks()))
        return linked

    def _register_limits(
        self, rewriter: Rewriter, linked: Linked, units: list[Source]
    ) -> dict[str, int]:
        """Checks take registers, but a kernel must still launch with any block that it did."""
        blocks = {
            name: _largest_block(count)
            for name, count in read_output(linked.cubin).registers.items()
            if _largest_block(count) < _MOST_THREADS and not rewriter.has_launch_bounds(name)
        }
        unchecked = read_output(self._link_unchecked(units).cubin).registers if blocks else {}
        return {
            name: min(_BLOCK_REGISTERS // wanted // 8 * 8, _MOST_REGISTERS)
            for name, block in blocks.items()
            if block < (wanted := _largest_block(unchecked[name]))
        }

    def _link_rewritten(
        self, rewriter: Rewriter, units: list[Source], limits: Mapping[str, int]
    ) -> Linked:
        options = self._recipe.options._replace(lto=False)
        # Only a limit on the whole module reaches the functions that a kernel calls.
        if calling := [limit for name, limit in limits.items() if rewriter.has_calls(name)]:
            options = options._replace(flags=(*options.flags, f"-maxrregcount={min(calling)}"))
        texts = zip(units, rewriter.texts(limits), strict=True)
        return self._run([ptx.as_source(unit.name, text) for unit, text in texts], options)

    def _link_unchecked(self, units: list[Source]) -> Linked:
        options = self._recipe.options
        options = options._replace(lineinfo=options.lineinfo or options.lto)
        self._unchecked = self._unchecked or self._run(units, options)
        return self._unchecked

    def _run(self, units: list[Source], options: Options) -> Linked:
        linker = self._linker_for(self._recipe._replace(options=options))
        linked = linker.link(units)
        self._logs[linked] = linker.logs
        return linked

    def _with_plain_names(self, checks: Checks) -> Checks:
        targets = list(map(Target._make, checks.targets))
        symbols = [each.name for each in targets if each.space != "param"]
        spelled = libraries.demangle(symbols, self._deadline)
        return checks._replace(
            targets=[
                (spelled.get(name, name).rpartition("::")[2], *rest) for name, *rest in targets
            ]
        )

    def _name_file(self, quoted: str) -> tuple[str, bool]:
        path = source_files.path_in(libraries.encode(quoted), self._recipe.folder)
        if path in self._files:
            return self._files[path].name, True
        return os.path.normpath(path), path in self._recipe.headers
