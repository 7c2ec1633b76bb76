"""What the compiler's output does not say of a source's functions, read from its text."""

import functools
import re

from cudawrap._compiler.base.brackets import split_group

_NOT_CODE = re.compile(r'"(?!C")[^"\n]*"|"C"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
_KERNEL = r"__global__\s+(?:\w+\s*\([^()]*\)\s*)?void\s+(?:__\w+__\s*\([^()]*\)\s*)?(\w+)\s*\("
_PARENTHESIS = re.compile(r"(?:\b(\w++)\s*+)?(\()|\)(\s*+\{)?")
_TYPE_WORDS = "int long short char float double __int128 const __restrict__"


class Definitions:
    def __init__(self, text: str) -> None:
        self._code = _NOT_CODE.sub(" ", text)
        self._spellings: dict[str, dict[int, set[tuple[str, ...]]]] = {}

    def likely_c_kernels(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\bextern\s+" + _KERNEL, self._code)))

    def device_functions(self) -> list[str]:
        return re.findall(r"__device__[^;{}()=]{0,200}?\b(\w+)\s*\(", self._code)

    @functools.cached_property
    def _parameter_lists(self) -> dict[str, list[slice]]:
        """Those that a body follows. What precedes a name is no guide: it is often a macro."""
        lists: dict[str, list[slice]] = {}
        unclosed: list[re.Match[str]] = []
        for found in _PARENTHESIS.finditer(self._code):
            if found[2]:
                unclosed.append(found)
            elif unclosed and (opening := unclosed.pop())[1] and found[3]:
                lists.setdefault(opening[1], []).append(slice(opening.start(2), found.start() + 1))
                unclosed.clear()  # what holds a body is no parameter list
        return lists

    def parameter_names(self, function: str, count: int) -> set[tuple[str, ...]]:
        """How each definition of that name with so many parameters calls them."""
        if function not in self._spellings:
            by_count = self._spellings[function] = {}
            for place in self._parameter_lists.get(function, ()):
                items = split_group(self._code[place], 0)[0]
                by_count.setdefault(len(items), set()).add(tuple(map(_declared_name, items)))
        return self._spellings[function].get(count, set())


def _declared_name(parameter: str) -> str:
    found = re.search(r"[\s*&](\w+)\)?\s*(?:\[\w*\]\s*)*$", parameter.partition("=")[0])
    return found[1] if found and found[1] not in _TYPE_WORDS.split() else ""
