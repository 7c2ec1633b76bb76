"""Types, as far as their bytes go."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Type:
    name: str
    size: int
    alignment: int


@dataclass(frozen=True)
class Scalar(Type):
    code: str  # as in interface/parameters.py
    is_enum: bool = False  # the compiler does not say whether its integer has a sign
    is_handle: bool = False  # of a texture or a surface


@dataclass(frozen=True)
class Pointer(Type):
    target: Type | None  # None if any array will do
    readonly: bool


@dataclass(frozen=True)
class FixedArray(Type):
    element: Type
    length: int


class Field(NamedTuple):
    name: str
    offset: int
    type: Type


@dataclass(frozen=True)
class Struct(Type):
    fields: tuple[Field, ...]
    is_vector: bool = False  # of CUDA's own, so a flat array of its scalars stands for it
    is_complex: bool = False
    has_names: bool = True  # IR's have none


class Axis(NamedTuple):
    """One dimension of a span. Each of these is -1 where it does not apply."""

    static_extent: int
    extent_offset: int
    stride_offset: int


@dataclass(frozen=True)
class Span(Type):
    pointer: Field
    order: str  # "flat" for a span; an mdspan's "right", "left" or "stride"
    index: Scalar
    axes: tuple[Axis, ...]


@dataclass(frozen=True)
class Opaque(Type):
    why: str  # completes "it can't be described, since"


def scalar(name: str, code: str) -> Scalar:
    return Scalar(name, int(code[1:]), int(code[1:]), code)


def pointer_to(target: Type | None, readonly: bool, target_name: str) -> Pointer:
    if readonly:
        target_name = f"{target_name} const" if "*" in target_name else f"const {target_name}"
    return Pointer(f"{target_name}*", 8, 8, target, readonly)


def array_of(element: Type, count: int) -> FixedArray:
    base, bracket, inner = element.name.partition("[")
    name = f"{base}[{count}]{bracket}{inner}"
    return FixedArray(name, element.size * count, element.alignment, element, count)


def split_axes(type_: Type) -> tuple[Type, tuple[int, ...]]:
    """`float[2][3]` as float and (2, 3)."""
    shape = []
    while isinstance(type_, FixedArray):
        shape.append(type_.length)
        type_ = type_.element
    return type_, tuple(shape)
