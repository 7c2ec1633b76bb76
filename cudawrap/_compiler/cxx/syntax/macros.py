"""Every definition of every macro, and what each may expand to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cudawrap._compiler.cxx.syntax.tokens import Directive, Tokens


class Macro(NamedTuple):
    name: str
    parameters: list[str] | None
    body: Tokens

    @classmethod
    def of(cls, definition: Directive) -> "Macro":
        line, first, parameters = definition.tokens, 3, None
        if line[3] == "(" and line.starts[3] == line.span(2, 3)[1]:
            first = line.words.index(")") + 1 if ")" in line.words else len(line.words)
            parameters = line.words[4 : first - 1]
        body = Tokens(line.words[first:], line.starts[first:])
        body.pair_brackets()
        return cls(line[2], parameters, body)

    def is_uneven(self) -> bool:
        return self.body.words.count("{") != self.body.words.count("}")

    def ends_a_declaration(self) -> bool:
        calls_a_parameter = self.body[0] in (self.parameters or ()) and self.body[1] == "("
        return (
            self.body[len(self.body.words) - 1] in (";", "}")
            or self.body[0] == "_Pragma"
            or calls_a_parameter
            or self.is_uneven()
        )


class Macros:
    def __init__(self, macros: Iterable[Macro]) -> None:
        self.definitions: dict[str, list[Macro]] = {}
        self.uses: dict[str, set[str]] = {}
        self._users: dict[str, list[str]] = defaultdict(list)
        starters: dict[str, list[str]] = defaultdict(list)
        for macro in macros:
            self.definitions.setdefault(macro.name, []).append(macro)
            names = macro.body.names(0, len(macro.body.words)).difference(macro.parameters or ())
            self.uses.setdefault(macro.name, set()).update(names)
            starters[macro.body[0]].append(macro.name)
            for name in names:
                self._users[name].append(macro.name)
        everyone = [macro for each in self.definitions.values() for macro in each]
        self.with_arguments = {macro.name for macro in everyone if macro.parameters is not None}
        self.uneven = self.expanding_to(macro.name for macro in everyone if macro.is_uneven())
        # Those that need no semicolon after them.
        self.whole = _closure((m.name for m in everyone if m.ends_a_declaration()), starters)

    def expanding_to(self, words: Iterable[str]) -> set[str]:
        """The words, and the macros that may expand to one of them."""
        return _closure(words, self._users)


def _closure(start: Iterable[str], successors: dict[str, list[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        new = set(successors.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
