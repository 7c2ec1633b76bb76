"""Splits code into declarations, and tells those for the device from those for the host."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from cudawrap._compiler.cxx.syntax.heads import (
    ATTRIBUTES,
    CLASS_KEYS,
    Head,
    after_angles,
    read_head,
)
from cudawrap._compiler.cxx.syntax.macros import Macros
from cudawrap._compiler.cxx.syntax.tokens import MAX_DEPTH, Tokens, is_name, too_deep

_BOTH_WORDS = ("_CCCL_HOST_DEVICE", "_CCCL_API")  # the toolkit's headers are not read
_DEVICE_WORDS = (
    *("__global__", "__device__", "__constant__", "__shared__", "__managed__"),
    *("_CCCL_DEVICE", "_CCCL_DEVICE_API", *_BOTH_WORDS),
)
_LITERAL = re.compile(r"""[-+~!\d.]|\w*["']|(true|false|nullptr|NULL|sizeof|new)$""")


class Kind(Enum):
    DEVICE = "device code"
    BOTH = "__host__ __device__ function"
    CONSTEXPR = "constexpr function"
    HOST_FUNCTION = "host function"
    HOST_VARIABLE = "host variable"
    TYPE = "type"
    CONSTANT = "constant"
    FIELD = "field"
    INSTANCE = "explicit instance"
    NAMELESS = "declaration"  # `using namespace` or `static_assert`
    MACRO = "macro"  # one that is used in the place of declarations


@dataclass(eq=False)
class Declaration:
    tokens: Tokens
    head: Head
    kind: Kind
    names: list[str]
    scope: str = ""  # the innermost namespace or class, or what the name is qualified with
    is_qualified: bool = False
    is_specialization: bool = False
    members: list["Declaration"] = field(default_factory=list)
    variables: "Declaration | None" = None  # host variables that are declared along with a type

    @property
    def words(self) -> list[str]:
        return self.tokens.words[self.head.first : self.head.end]

    @property
    def outer_words(self) -> list[str]:
        return [self.tokens[index] for index in self.head.outer]

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens.span(self.head.first, self.head.end)

    @property
    def is_template(self) -> bool:
        return self.head.specifiers > self.head.first


class Reader:
    """Reads the files of one program, which share their macros."""

    def __init__(self, name: str, macros: Macros) -> None:
        self._name, self._macros = name, macros
        self.device_words = macros.expanding_to(_DEVICE_WORDS)
        self.kernel_words = macros.expanding_to(["__global__"])
        self._host_words = macros.expanding_to(["__host__", *_BOTH_WORDS])
        self._constexpr_words = macros.expanding_to(["constexpr", "consteval"])
        self._constant_words = self._constexpr_words | macros.expanding_to(["const"])
        self._values = {
            name
            for name, definitions in macros.definitions.items()
            if _LITERAL.match(definitions[0].body[definitions[0].body[0] == "("])
        }

    def read(self, tokens: Tokens, *, in_class: bool = False) -> list[Declaration]:
        return list(self._scope(tokens, range(len(tokens.words)), "", in_class, 0))

    def _scope(
        self, tokens: Tokens, inside: range, scope: str, in_class: bool, depth: int
    ) -> Iterator[Declaration]:
        if depth > MAX_DEPTH:
            raise too_deep(self._name)
        index, end = inside.start, inside.stop
        while index < end:
            if tokens[index] in (";", "}", " "):
                index += 1
            elif tokens[index] in ("public", "protected", "private") and tokens[index + 1] == ":":
                index += 2
            elif brace := _namespace_brace(tokens, index):
                name = tokens[brace - 1]
                name = name if is_name(name) and name != "namespace" else scope
                inner = range(brace + 1, min(tokens.closing.get(brace, end), end))
                yield from self._scope(tokens, inner, name, False, depth + 1)
                index = inner.stop + 1
            else:
                declaration = self._macro_use(tokens, index, end, in_class) or self._declaration(
                    tokens, index, end, scope, in_class, depth
                )
                yield declaration
                index = declaration.head.end

    def _macro_use(
        self, tokens: Tokens, first: int, end: int, in_class: bool
    ) -> Declaration | None:
        name, macros = tokens[first], self._macros
        is_call = tokens[first + 1] == "("
        if name in macros.definitions:
            past = tokens.after(first + 1) if name in macros.with_arguments else first + 1
            is_whole = name in macros.whole or tokens[past] == ";"
        else:  # one from a header that is not read, or else a constructor
            past = tokens.after(first + 1)
            is_whole = name == "_Pragma" or (
                is_call and not in_class and name.isupper() and is_name(tokens[past])
            )
        if not is_whole:
            return None
        head = Head(first, min(past + (tokens[past] == ";"), end), first, is_closed=True)
        return Declaration(tokens, head, Kind.MACRO, [name])

    def _declaration(
        self, tokens: Tokens, first: int, end: int, scope: str, in_class: bool, depth: int
    ) -> Declaration:
        head = read_head(tokens, first, end, self._macros.with_arguments)
        found = Declaration(tokens, head, Kind.NAMELESS, [], scope)
        words = found.outer_words
        if words[:1] == ["static_assert"] or words[:2] == ["using", "namespace"]:
            pass
        elif words[:1] in (["using"], ["namespace"], ["concept"]):
            found.kind, found.names = Kind.TYPE, words[-1:]
        elif head.name and "typedef" not in words and not self._has_arguments(found, in_class):
            self._function(found, words)
        elif self._is_class(found, words):
            self._class(found, words, in_class, depth)
        else:
            self._variable(found, words, in_class)
        if tokens[first + (tokens[first] == "extern")] == "template" and not found.is_template:
            found.kind = Kind.DEVICE if found.kind is Kind.DEVICE else Kind.INSTANCE
        # A missing brace or semicolon must not take a kernel with it; the compiler will name it.
        is_host = found.kind in (Kind.HOST_FUNCTION, Kind.HOST_VARIABLE, Kind.TYPE, Kind.CONSTANT)
        if not head.is_closed or (is_host and not in_class and _holds_kernel(found)):
            found.kind = Kind.DEVICE
        return found

    def _has_arguments(self, found: Declaration, in_class: bool) -> bool:
        """Whether it is a variable, as in `dim3 block(16, 16);`."""
        first = found.tokens[(found.head.parameters or 0) + 1]
        is_value = first in self._values or bool(_LITERAL.match(first))
        return is_value and first != "." and found.head.body is None and not in_class

    def _function(self, found: Declaration, words: list[str]) -> None:
        head, tokens = found.head, found.tokens
        found.names = [head.name]
        at = max(i for i, index in enumerate(head.outer) if index < (head.parameters or 0))
        qualifier = [word for word in words[max(0, at - 3) : at] if word != "~"][-2:]
        if len(qualifier) == 2 and qualifier[1] == "::":
            found.scope, found.is_qualified = qualifier[0], True
        is_special = head.initializer and tokens[head.initializer + 1] in ("default", "delete")
        if not self.device_words.isdisjoint(words):
            is_both = not self._host_words.isdisjoint(words) and self.kernel_words.isdisjoint(words)
            found.kind = Kind.BOTH if is_both else Kind.DEVICE
        elif is_special and not found.is_qualified:
            found.kind = Kind.TYPE  # as harmless as one
        elif not self._constexpr_words.isdisjoint(words):
            found.kind = Kind.CONSTEXPR
        else:
            found.kind = Kind.HOST_FUNCTION

    def _is_class(self, found: Declaration, words: list[str]) -> bool:
        """A definition, or a declaration of nothing but the name."""
        keys = [i for i, word in enumerate(words) if word in CLASS_KEYS]
        if not keys:
            return False
        head = found.head
        before = [
            found.tokens[i] for i in head.outer[keys[-1] + 1 :] if i < (head.body or head.end)
        ]
        names = [name for name in self._own_names(before) if name not in self._macros.definitions]
        return len(names) <= 1 and (head.body is not None or "typedef" not in words)

    def _own_names(self, words: list[str]) -> list[str]:
        """Those before any base class, but for attributes, macros and qualifiers."""
        words = words[: words.index(":")] if ":" in words else words
        return [
            word
            for word, following in zip(words, [*words[1:], ""], strict=False)
            if is_name(word) and following not in ("(", "::") and word != "final"
        ]

    def _class(self, found: Declaration, words: list[str], in_class: bool, depth: int) -> None:
        head, tokens = found.head, found.tokens
        key = max(i for i, word in enumerate(words) if word in CLASS_KEYS)
        body = head.end if head.body is None else head.body
        before = [index for index in head.outer[key + 1 :] if index < body]
        found.kind = Kind.TYPE
        found.names = self._own_names([tokens[index] for index in before])[-1:]
        for index in before:
            if [tokens[index]] == found.names:
                found.is_specialization = tokens[index + 1] == "<"
                found.scope = tokens[index - 2] if tokens[index - 1] == "::" else found.scope
                break
        if head.body is None:
            return
        inside = range(body + 1, min(tokens.after(body) - 1, head.end))
        if "enum" in words:
            found.names += [tokens[i] for i in inside if tokens[i - 1] in ("{", ",")]
        else:
            name = "".join(found.names)
            found.members = list(self._scope(tokens, inside, name, True, depth + 1))
        declared = _declarators(tokens, inside.stop + 1, head.end)
        if not self.device_words.isdisjoint(words):
            found.kind = Kind.DEVICE
        elif in_class and "typedef" not in words and (declared or not found.names):
            found.kind = Kind.FIELD
        elif declared and "typedef" not in words and self._constant_words.isdisjoint(words):
            after = Head(inside.stop + 1, head.end - (tokens[head.end - 1] == ";"))
            found.variables, declared = Declaration(tokens, after, Kind.HOST_VARIABLE, declared), []
        found.names += declared

    def _variable(self, found: Declaration, words: list[str], in_class: bool) -> None:
        head, tokens = found.head, found.tokens
        found.names = _declarators(tokens, head.specifiers, head.end)
        found.is_specialization = found.is_template and tokens[(head.initializer or 0) - 1] == ">"
        if found.is_specialization:
            found.names = words[-1:]
        stars = [i for i, word in enumerate(words) if word == "*"]
        is_constant = not (
            self._constant_words.isdisjoint(words[stars[0] :] if stars else words)
            and self._constexpr_words.isdisjoint(words)
        )
        if "typedef" in words or "friend" in words:
            found.kind = Kind.TYPE
            return
        if not self.device_words.isdisjoint(words):
            found.kind = Kind.DEVICE
        elif in_class and "static" not in words:
            found.kind = Kind.FIELD
        else:
            found.kind = Kind.CONSTANT if is_constant else Kind.HOST_VARIABLE
        if not in_class:
            self._values.update(found.names)


def _namespace_brace(tokens: Tokens, index: int) -> int | None:
    """The brace of a namespace or of an `extern "C"` block that starts here."""
    if tokens[index] == "extern" and tokens[index + 1].startswith('"'):
        return index + 2 if tokens[index + 2] == "{" else None
    index += tokens[index] == "inline"
    if tokens[index] != "namespace":
        return None
    for _ in range(MAX_DEPTH):
        index = tokens.after(index)
        if tokens[index] in ("{", "=", ";"):
            break
    return index if tokens[index] == "{" else None


def _holds_kernel(found: Declaration) -> bool:
    words = found.words
    return "__global__" in words and "friend" not in words and "extern" not in words


def _declarators(tokens: Tokens, index: int, end: int) -> list[str]:
    """The names in `int a, *b = 0, (*c)(int), d[2];`."""
    names, in_initializer, angles_fit = [], False, True
    while index < end:
        word, following = tokens[index], tokens[index + 1]
        in_initializer = word == "=" or (in_initializer and word != ",")
        if in_initializer or word in ATTRIBUTES:
            pass
        elif word == "<" and angles_fit:
            past = after_angles(tokens, index, end)
            index, angles_fit = (past or index + 1) - 1, past is not None
        elif word == "(" and ({following, tokens[index + 2]} & {"*", "&"}):
            inside = tokens.words[index : tokens.after(index)]
            names += [name for name in inside if is_name(name)][-1:]
        elif (
            is_name(word) and (following in (",", ";", "[", "=", "{") or following in ATTRIBUTES)
        ) or (is_name(word) and following == "(" and tokens[index + 2] not in ("*", "&")):
            names.append(word)
        index = tokens.after(index)
    return names
