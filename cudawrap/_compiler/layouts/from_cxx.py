"""Turns the debug information of C++ into types."""

import re
from dataclasses import replace

from cudawrap._compiler.interface.handles import HANDLES
from cudawrap._compiler.layouts import spans
from cudawrap._compiler.layouts.builtin import plain_type
from cudawrap._compiler.layouts.debug_info import DebugInfo, Member, Node
from cudawrap._compiler.layouts.model import (
    Field,
    Opaque,
    Pointer,
    Struct,
    Type,
    array_of,
    pointer_to,
    scalar,
)

_LETTERS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u", 16: "u"}  # by DW_ATE_ encoding
_POINTERS = ("pointer", "reference", "rvalue_reference")


def _base(node: Node, handle: str) -> Type:
    letter = _LETTERS.get(node.encoding)
    if not letter or (letter == "f" and node.size > 8):
        return Opaque("long double", node.size, node.size, "device code has no such number")
    name = "unsigned " * (letter == "u") + "__int128" if node.size == 16 else node.name
    return replace(scalar(handle or name, f"{letter}{node.size}"), is_handle=bool(handle))


def _enum(node: Node) -> Type:
    values = [member.number for member in node.members]
    fits_int = node.size == 4 and max(values, default=0) < 2**31
    letter = "i" if fits_int or min(values, default=0) < 0 else "u"
    return replace(scalar(node.name or "enum", f"{letter}{node.size}"), is_enum=True)


def _why_opaque(members: list[Member]) -> str:
    for member in members:
        if member.role == "bit field":
            return f"it has the bit field {member.name}".strip()
        if member.name == "__vptr":
            return "it has virtual functions or a virtual base"
        if not member.name:
            return "it has an anonymous union or struct"
    return ""


def _least_alignment(size: int, fields: tuple[Field, ...]) -> int:
    """That of its fields, unless it is packed. `alignas` may add to it."""
    widest = max((field.type.alignment for field in fields), default=1)
    is_packed = size % widest or any(field.offset % field.type.alignment for field in fields)
    return 1 if is_packed else widest


class Reader:
    """Reads one type. `questions` then lists the probes that would make it clearer.

    `path` is always an expression of the type that is being read. A type `is_stored` if it lies in
    an array or a variable, where pointers are mere numbers.
    """

    def __init__(self, info: DebugInfo) -> None:
        self._info = info
        # One type may have several keys, but their nodes are equal.
        self._probes = {info.node(probe.type): probe for probe in info.probes.values()}
        self.questions: list[str] = []

    def read(self, key: int, path: str, is_stored: bool) -> Type:
        info = self._info
        node = info.node(key)
        if node.tag == "base":
            names = (info.nodes[alias].name for alias in info.aliases(key))
            return _base(node, next((name for name in names if name in HANDLES), ""))
        if node.tag == "enumeration":
            return _enum(node)
        if node.tag in _POINTERS:
            return self._pointer(node, f"(*{path})" if node.tag == "pointer" else path, is_stored)
        if node.tag == "array":
            type_ = self.read(node.target, path + "[0]" * len(node.members), is_stored)
            for axis in reversed(node.members):
                type_ = array_of(type_, axis.number)
            return type_
        if node.is_class:
            type_ = self._class(key, path, is_stored)
        else:
            why = "it is a union" if node.tag == "union" else "it is no kind of data"
            type_ = Opaque(node.name, node.size, 1, why)
        probe = self._probes.get(node)
        return replace(type_, alignment=probe.alignment) if probe else type_

    def _pointer(self, node: Node, path: str, is_stored: bool) -> Pointer:
        target, readonly = self._info.node(node.target), self._info.is_const(node.target)
        has_layout = target.size or target.tag in (*_POINTERS, "array")
        if is_stored or not has_layout or target.name == "char":
            return pointer_to(None, readonly, target.name or "void")
        type_ = self.read(node.target, path, target.tag not in _POINTERS)
        return pointer_to(type_, readonly, type_.name)

    def _class(self, key: int, path: str, is_stored: bool) -> Type:
        node = self._info.node(key)
        members = list(self._info.members(node))
        is_library = all(member.name.startswith("__") for member, _ in members)
        is_users_complex = node.name.startswith("complex<") and len(members) == 2 and not is_library
        if (known := plain_type(node.name)) and known.size == node.size and not is_users_complex:
            return known
        if spans.is_span(self._info, node):
            return self._span(key, path, is_stored)
        if why := _why_opaque([member for member, _ in members]):
            return Opaque(node.name, node.size, 1, why)
        is_std_array = is_library and node.name.startswith("array<")
        if len(node.members) == 1 and (is_std_array or self._is_derived_span(node)):
            return self.read(node.members[0].type, path, is_stored)
        named: dict[str, Field] = {}
        for member, owner in reversed(members):  # a name hides that of a base class
            scope = re.sub(r"^__SO__\d*", "", owner.name)  # a base without its final padding
            name = f"{scope}::{member.name}" if member.name in named else member.name
            type_ = self.read(member.type, f"{path}.{name}", is_stored)
            named[name] = Field(name, member.number, type_)
        fields = tuple(reversed(named.values()))
        return Struct(node.name, node.size, _least_alignment(node.size, fields), fields)

    def _is_derived_span(self, node: Node) -> bool:
        only = node.members[0]
        return only.role == "inheritance" and spans.is_span(self._info, self._info.node(only.type))

    def _span(self, key: int, path: str, is_stored: bool) -> Type:
        info = self._info
        node, parts = info.node(key), list(spans.leaves(info, key))
        pointers = [leaf.node for leaf in parts if leaf.node.tag == "pointer"]
        if is_stored or len(pointers) != 1:
            why = "it is a span" if is_stored else "its accessor is not the default one"
            return Opaque(node.name, node.size, 8, why)
        whole = f"cuda::std::remove_cvref_t<decltype({path})>"
        pointer = self._pointer(pointers[0], f"(*({whole}::value_type*)0)", False)
        if not pointer.target and info.node(pointers[0].target).name != "char":
            self.questions.append(f"{whole}::value_type")
            return Opaque(node.name, node.size, 8, "the compiler does not describe its elements")
        probe = self._probes.get(node)
        type_ = spans.read_span(info, node, probe.spelled if probe else node.name, pointer, parts)
        if isinstance(type_, Opaque) and not probe:
            self.questions.append(whole)
        return type_
