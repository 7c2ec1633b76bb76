"""Finds the instances of kernel templates that host code names, as in `scale<float><<<...>>>`."""

from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.cxx.syntax.declarations import Declaration
from cudawrap._compiler.cxx.syntax.heads import after_angles
from cudawrap._compiler.cxx.syntax.tokens import Tokens, is_name

_MAX_WORDS = 200  # in one launch's name, or in one local constant
_MAX_LOCALS = 20


class Launch(NamedTuple):
    offset: int
    name: str
    locals: tuple[str, ...]  # the declarations of the local constants and aliases that it uses
    words: frozenset[str]

    def stand_in(self, number: int) -> str:
        """Device code that makes the instance, in the launch's own scope and conditions."""
        body = " ".join([*self.locals, f"(void)&{self.name};"])
        return (
            f" [[maybe_unused]] static __device__ void __cudawrap_launch_{number}() {{ {body} }} "
        )


class _Local(NamedTuple):
    first: int
    end: int
    block_end: int
    is_known: bool  # a template's parameter is not


class _Scan:
    def __init__(self, tokens: Tokens, end: int) -> None:
        self._tokens, self._end = tokens, end
        self._locals: dict[str, list[_Local]] = {}
        self._block_ends = [end]

    def note(self, index: int) -> None:
        """Follows the blocks, and what is declared in them."""
        tokens = self._tokens
        while index >= self._block_ends[-1]:
            self._block_ends.pop()
        limit = min(index + _MAX_WORDS, self._end)
        if tokens[index] == "{":
            self._block_ends.append(tokens.after(index))
        elif tokens[index] == "template" and tokens[index + 1] == "<":
            self._declare(index, after_angles(tokens, index + 1, limit) or index, is_known=False)
        elif tokens[index] in ("const", "constexpr", "typedef", "using", "enum"):
            is_statement = tokens[index - 1] in ("{", "}", ";", "static")
            if is_statement and ";" in (words := tokens.words[index:limit]):
                self._declare(index, index + words.index(";") + 1, is_known=True)

    def _declare(self, first: int, end: int, *, is_known: bool) -> None:
        tokens, follows = self._tokens, ("=", "{") if is_known else ("=", ",", ">")
        for index in range(first, end):
            is_alias = tokens[first] == "typedef" and index == end - 2
            if is_name(tokens[index]) and (tokens[index + 1] in follows or is_alias):
                local = _Local(first, end, self._block_ends[-1], is_known)
                self._locals.setdefault(tokens[index], []).append(local)

    def _visible(self, word: str, index: int) -> _Local | None:
        declared = self._locals.get(word, [])
        while declared and declared[-1].block_end <= index:
            declared.pop()
        return declared[-1] if declared else None

    def launch(self, index: int) -> Launch | None:
        """None if its arguments depend on those of the host's own template."""
        tokens, first = self._tokens, index
        end = after_angles(tokens, index + 1, min(index + _MAX_WORDS, self._end))
        if end is None:
            return None
        while tokens[first - 1] == "::" and is_name(tokens[first - 2]) and index - first < 20:
            first -= 2
        words, used = tokens.names(first, end), set[_Local]()
        while new := {local for word in words if (local := self._visible(word, index))} - used:
            used |= new
            if len(used) > _MAX_LOCALS or not all(local.is_known for local in new):
                return None
            words.update(*(tokens.names(local.first, local.end) for local in new))
        spelled = (" ".join(tokens.words[local.first : local.end]) for local in sorted(used))
        name = _spelled(tokens, first, end)
        return Launch(tokens.starts[index], name, tuple(spelled), frozenset(words))


def _spelled(tokens: Tokens, first: int, end: int) -> str:
    """On one line, with a space wherever the source has anything between two words."""
    return tokens[first] + "".join(
        " " * (tokens.span(i - 1, i)[1] < tokens.starts[i]) + tokens[i]
        for i in range(first + 1, end)
    )


def launches(host_code: Declaration, templates: set[str]) -> Iterator[Launch]:
    tokens, head = host_code.tokens, host_code.head
    if head.body is None or templates.isdisjoint(host_code.words):
        return
    scan = _Scan(tokens, head.end)
    for index in range(head.first, head.end):
        scan.note(index)
        is_named = index > head.body and tokens[index] in templates and tokens[index + 1] == "<"
        if is_named and (launch := scan.launch(index)):
            yield launch
