"""Numbers the sites and variables of a module, which is how a kernel's report names them."""

import re
from collections.abc import Callable

from cudawrap._compiler.check import protocol
from cudawrap._compiler.check.protocol import Site, Target
from cudawrap._compiler.check.syntax import Position, Statement, Unit, Variable

# From the string of a `.file` directive: the name to show, and whether the file is the user's.
FileNamer = Callable[[str], tuple[str, bool]]


class Catalog:
    def __init__(self, name_file: FileNamer, ptx_sources: dict[Unit, str]) -> None:
        """`ptx_sources` are the units that the user wrote as PTX, with their names."""
        self.sites: dict[Site, int] = {}
        self.targets: dict[Target, int] = {}
        self._name_file, self._ptx_sources = name_file, ptx_sources
        self._counted: dict[Unit, tuple[int, int]] = {}

    def site(self, unit: Unit, statement: Statement, site: Site) -> int:
        file, line = self._place(unit, statement)
        return self.sites.setdefault(site._replace(file=file, line=line), len(self.sites))

    def tag(self, target: Target) -> int:
        number = self.targets.setdefault(target, len(self.targets) + 1)
        is_read_only = target.space in ("const", "param")
        return number << protocol.TAG_SHIFT | protocol.IS_VARIABLE | is_read_only

    def _place(self, unit: Unit, statement: Statement) -> tuple[str | None, int | None]:
        """Code inlined from the toolkit's headers counts as the user's line that called it."""
        position: Position | None = statement.position
        place: tuple[str | None, int | None] = None, None
        while position:
            if position.line and position.file in unit.files:
                name, is_users = self._name_file(unit.files[position.file])
                place = name, position.line
                if is_users:
                    break
            position = position.caller
        if place[0] is None and unit in self._ptx_sources:
            return self._ptx_sources[unit], self._line_in(unit, statement.start)
        return place

    def _line_in(self, unit: Unit, offset: int) -> int:
        """Counts from the last answer, since sites come nearly in order."""
        last, line = self._counted.get(unit, (0, 1))
        line += unit.text.count("\n", last, offset) - unit.text.count("\n", offset, last)
        self._counted[unit] = offset, line
        return line


def string_in(variable: Variable) -> str:
    """The text that a byte array starts as."""
    codes = (int(code) for code in re.findall(r"\b\d{1,3}\b", variable.initializer[:5000]))
    return bytes(code & 255 for code in codes).partition(b"\0")[0].decode(errors="replace")
