"""Finds where a `cuda::std::span` or `mdspan` keeps its pointer, its extents and its strides."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.base.brackets import split_group
from cudawrap._compiler.interface.parameters import SCALARS
from cudawrap._compiler.layouts.debug_info import DebugInfo, Node
from cudawrap._compiler.layouts.model import Axis, Field, Opaque, Pointer, Span, scalar

_DYNAMIC = 2**64 - 1
_NAME = re.compile(r"(?:(?:restrict_|device_|managed_)?md)?span<")
_ORDER = re.compile(r"(?:cuda::std::\w+::)?layout_(right|left|stride)")
# The wrappers add a promise to the compiler, and find an element just as the default does.
_ACCESSOR = re.compile(r"([\w:]*(restrict|device|managed)_accessor<)*[\w:]*default_accessor<.*")


class Leaf(NamedTuple):
    node: Node
    offset: int
    is_extent: bool


def is_span(info: DebugInfo, node: Node) -> bool:
    """Debug information has no namespaces, but only the library may begin a member with __."""
    names = [member.name for member, _ in info.members(node)]
    return bool(_NAME.match(node.name) and names) and all(name[:2] == "__" for name in names)


def leaves(info: DebugInfo, key: int, offset: int = 0, is_extent: bool = False) -> Iterator[Leaf]:
    node = info.node(key)
    if node.is_class:
        is_extent |= node.name.startswith("extents<")
        for member in node.members:
            yield from leaves(info, member.type, offset + member.number, is_extent)
    elif node.tag == "array":
        element = info.node(node.target)
        for i in range(node.members[0].number):
            yield Leaf(element, offset + i * element.size, is_extent)
    else:
        yield Leaf(node, offset, is_extent)


def _arguments(name: str) -> list[str]:
    return split_group(name, name.index("<"))[0]


def _extent(argument: str) -> int:
    value = int(argument.lower().rstrip("ul"))
    return -1 if value == _DYNAMIC else value


def _extents_name(info: DebugInfo, node: Node) -> str:
    """That of the class itself, which no typedef hides; there is none if it is empty."""
    if node.name.startswith("extents<"):
        return node.name
    inner = (_extents_name(info, info.node(member.type)) for member in node.members)
    return next(filter(None, inner), "")


def read_span(
    info: DebugInfo, node: Node, spelled: str, pointer: Pointer, parts: list[Leaf]
) -> Span | Opaque:
    """`spelled` is its name, in which typedefs may stand for the template's arguments."""
    arguments = _arguments(spelled)
    data = Field("data", next(leaf.offset for leaf in parts if leaf.node.tag == "pointer"), pointer)
    numbers = [leaf for leaf in parts if leaf.node.tag != "pointer"]
    if node.name.startswith("span<"):
        order, index, static = "flat", "size_t", [_extent(arguments[1])]
        extents, strides = numbers, []
    else:
        found, shape = _ORDER.fullmatch(arguments[2]), _extents_name(info, node) or arguments[1]
        if not found or not re.match(r"(cuda::std::\w+::)?extents<", shape):
            return Opaque(node.name, node.size, 8, "its layout is not right, left or stride")
        if not _ACCESSOR.fullmatch(arguments[3]):
            return Opaque(node.name, node.size, 8, "its accessor is not the default one")
        order, (index, *listed) = found[1], _arguments(shape)
        index, static = numbers[0].node.name if numbers else index, list(map(_extent, listed))
        extents = [leaf for leaf in numbers if leaf.is_extent]
        strides = [leaf for leaf in numbers if not leaf.is_extent]
    expected = static.count(-1), len(static) * (order == "stride")
    if (len(extents), len(strides)) != expected or index not in SCALARS:
        return Opaque(node.name, node.size, 8, "this version of libcu++ lays it out unexpectedly")
    stored = iter(extents)
    axes = tuple(
        Axis(
            extent, next(stored).offset if extent < 0 else -1, strides[i].offset if strides else -1
        )
        for i, extent in enumerate(static)
    )
    name = f"{'span' if order == 'flat' else 'mdspan'}<{pointer.name[:-1]}>"
    return Span(name, node.size, 8, data, order, scalar(index, SCALARS[index]), axes)
