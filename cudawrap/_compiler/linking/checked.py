"""Links a module whose PTX has had checks added."""

import os
import re
from collections.abc import Mapping

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base import source_files
from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.check.protocol import Checks, Target
from cudawrap._compiler.check.rewriter import Rewriter
from cudawrap._compiler.child import libraries
from cudawrap._compiler.formats import binaries, ptx
from cudawrap._compiler.linking.linker import Linked, Linker
from cudawrap._compiler.records import Recipe
from cudawrap._errors import CompileError

# A block has 65,536 registers at most. A thread takes them 8 at a time, and warps count in fours.
_BLOCK_REGISTERS, _MOST_REGISTERS, _MOST_THREADS = 65536, 255, 1024


def with_lines(recipe: Recipe) -> Recipe:
    """For the compilers: a report names its line. They refuse an option that is repeated."""
    options = recipe.options
    has_flag = any(re.fullmatch(r"-[gG]|-.*(line-?info|debug)", flag) for flag in options.flags)
    return recipe._replace(options=options._replace(lineinfo=options.lineinfo or not has_flag))


def _largest_block(registers: int) -> int:
    return min(_BLOCK_REGISTERS // (-(-max(registers, 1) // 8) * 8) // 128 * 128, _MOST_THREADS)


def _registers(linked: Linked) -> dict[str, int]:
    return binaries.read_cubin("the linker's output", linked.cubin).registers


class CheckedLinker:
    """`plain` links the module as it would be without checks, which is seldom needed."""

    def __init__(self, plain: Linker, recipe: Recipe, units: list[Source]) -> None:
        self._plain, self._recipe, self._units = plain, recipe, units
        self._unchecked: Linked | None = None
        self._options = plain.options._replace(lto=False)
        self._files = {source_files.own_path(each, recipe.folder): each for each in recipe.sources}

    def link(self) -> tuple[Linked, Checks]:
        units, options = self._units, self._plain.options
        if options.lto:  # what is checked is the PTX that this leaves, if any
            self._plain.options = with_lines(self._recipe._replace(options=options)).options
            optimised = self._link_unchecked().ptx
            if len(re.findall(r"(?m)^\.version\s", optimised)) == 1:
                units = [ptx.as_source(units[0].name, optimised)]
        rewriter = Rewriter(
            [(unit.text, unit.name * (unit in self._recipe.sources)) for unit in units],
            self._plain.arch.number,
            self._name_file,
        )
        try:
            linked = self._link_within_limits(rewriter, units)
        except CompileError as error:
            self._link_unchecked()  # a fault of the source's own shows best there
            hint = "The module compiles with check=False."
            raise diagnostics.error(
                f"checks could not be added: {error}", error.log, hint
            ) from None
        return linked, self._with_plain_names(rewriter.checks())

    def _with_plain_names(self, checks: Checks) -> Checks:
        targets = list(map(Target._make, checks.targets))
        symbols = [each.name for each in targets if each.space != "param"]
        spelled = libraries.demangle(symbols, self._plain.deadline)
        return checks._replace(
            targets=[
                (spelled.get(name, name).rpartition("::")[2], *rest) for name, *rest in targets
            ]
        )

    def _link_unchecked(self) -> Linked:
        self._unchecked = self._unchecked or self._plain.link(self._units)
        return self._unchecked

    def _link_within_limits(self, rewriter: Rewriter, units: list[Source]) -> Linked:
        """Checks take registers, but a kernel must still launch with any block that it did."""
        linked = self._link(rewriter, units, {}, self._options)
        blocks = {
            name: _largest_block(count)
            for name, count in _registers(linked).items()
            if _largest_block(count) < _MOST_THREADS and not rewriter.has_launch_bounds(name)
        }
        unchecked = _registers(self._link_unchecked()) if blocks else {}
        limits = {
            name: min(_BLOCK_REGISTERS // wanted // 8 * 8, _MOST_REGISTERS)
            for name, block in blocks.items()
            if block < (wanted := _largest_block(unchecked[name]))
        }
        if not limits:
            return linked
        options = self._options
        if any(map(rewriter.has_calls, limits)):  # only this reaches functions too
            flags = [flag for flag in options.flags if "maxrregcount" not in flag]
            options = options._replace(flags=(*flags, f"-maxrregcount={min(limits.values())}"))
        return self._link(rewriter, units, limits, options)

    def _link(
        self, rewriter: Rewriter, units: list[Source], limits: Mapping[str, int], options: Options
    ) -> Linked:
        plain = self._plain
        linker = Linker(plain.ir, plain.cxx, [], plain.arch, options, plain.deadline)
        texts = zip(units, rewriter.texts(limits), strict=True)
        linked = linker.link([ptx.as_source(unit.name, text) for unit, text in texts])
        plain.logs += linker.logs
        return linked

    def _name_file(self, quoted: str) -> tuple[str, bool]:
        path = source_files.path_in(libraries.encode(quoted), self._recipe.folder)
        if path in self._files:
            return self._files[path].name, True
        return os.path.normpath(path), path in self._recipe.headers
