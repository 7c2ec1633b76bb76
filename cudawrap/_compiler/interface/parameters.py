"""What a kernel's parameters take, as far as IR, C++ or PTX says."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cudawrap._compiler.formats import ir_text, ptx
from cudawrap._compiler.interface.spelling import shorten


@dataclass(frozen=True, slots=True)
class Parameter:
    """A kernel's parameter.

    Attributes:
        name: Its name in the source.
        type: Its type, as the source has it.
        size: Its bytes.
    """

    name: str
    type: str
    size: int
    _kind: str = field(default="unknown", repr=False)
    _pointee: str = field(default="", repr=False)  # a scalar's code, or "" for any dtype
    _readonly: bool = field(default=False, repr=False)
    _alignment: int = field(default=0, repr=False)  # of the pointee, if more than its scalar's
    # Whether it is, or points to, more than a scalar, which `layouts` can then be asked about.
    _has_layout: bool = field(default=False, repr=False)

    def _flatten(self) -> tuple[object, ...]:
        """As `astuple`, without its deep copy of each field."""
        return tuple(getattr(self, name) for name in self.__dataclass_fields__)


# A scalar's code is a letter and its size in bytes.
KINDS = {
    "f": "float",
    "B": "bfloat16",
    "i": "signed",
    "u": "unsigned",
    "n": "signless",
    "b": "bool",
}
_SPELLINGS = {
    "b1": "bool,i1",
    "f2": "float16,half,__half",
    "B2": "bfloat16,bfloat,__nv_bfloat16",
    "f4": "float32,float",
    "f8": "float64,double",
    "i1": "int8,int8_t,signed char",
    "i2": "int16,int16_t,short",
    "i4": "int32,int32_t,int",
    "i8": "int64,int64_t,long,long long",
    "u1": "uint8,uint8_t,unsigned char,uchar",
    "u2": "uint16,uint16_t,unsigned short,ushort",
    "u4": "uint32,uint32_t,unsigned int,unsigned,uint",
    "u8": "uint64,uint64_t,size_t,unsigned long,unsigned long long,ulong",
    "i16": "int128,__int128",
    "u16": "uint128,unsigned __int128",
    **{f"n{size}": f"i{8 * size}" for size in (1, 2, 4, 8, 16)},
}
SCALARS = {name: code for code, names in _SPELLINGS.items() for name in names.split(",")}
SCALARS["char"] = "u1" if os.uname().machine == "aarch64" else "i1"  # as for the host's compiler
FLOAT8 = {"__nv_fp8_e4m3": "E1", "__nv_fp8_e5m2": "M1", "__nv_fp8_e8m0": "X1"}
_ANY_DTYPE = ("void", "char", "i8")
_PAIRS = {"__half2": "__half", "__nv_bfloat162": "__nv_bfloat16"}
_COMPLEX = re.compile(r"(?:cuda::(?:std::)?(?:\w+::)?|thrust::(?:\w+::)?)?complex<(\w+)>")
_VECTOR = re.compile(
    r"(u?(?:char|short|int|long)|float|double)(?:(?<=long)long)?([1-4])(?:_(16|32)a)?"
)


class Vector(NamedTuple):
    """One of CUDA's vector types, or a complex number."""

    scalar: str
    code: str
    length: int
    alignment: int
    is_complex: bool = False


def vector_named(name: str) -> Vector | None:
    """The alignments are those of the table in CUDA's programming guide."""
    name = {"complex64": "complex<float>", "complex128": "complex<double>"}.get(name, name)
    if (found := _COMPLEX.fullmatch(name)) and SCALARS.get(found[1], "-")[0] in "fB":
        code = SCALARS[found[1]]
        return Vector(found[1], code, 2, 2 * int(code[1]), is_complex=True)
    if name in _PAIRS:
        return Vector(_PAIRS[name], SCALARS[_PAIRS[name]], 2, 4)
    if found := re.fullmatch(r"__nv_fp8x([24])(_\w+)", name):
        scalar, length = f"__nv_fp8{found[2]}", int(found[1])
        return Vector(scalar, FLOAT8[scalar], length, length) if scalar in FLOAT8 else None
    if not (found := _VECTOR.fullmatch(name)):
        return None
    code, length = "i1" if found[1] == "char" else SCALARS[found[1]], int(found[2])
    natural = int(code[1]) * (1 if length == 3 else length)
    return Vector(found[1], code, length, int(found[3] or min(natural, 16)))


def _pointee(code: str) -> str:
    """No dtype is a 128-bit integer, so a pointer to one takes any."""
    return "" if code[1:] == "16" else code


def _by_value(name: str, type_: str, code: str | None, slot: Parameter) -> Parameter:
    """A scalar if `code` is one that fits; otherwise whatever PTX says of the `slot`."""
    if code and int(code[1:]) == slot.size:
        return Parameter(name, type_, slot.size, KINDS[code[0]])
    return replace(slot, name=name, type=type_, _has_layout=not code)


def from_sizes(sizes: Sequence[int]) -> list[Parameter]:
    return [
        Parameter(f"arg{i}", f"b{8 * size}" if size in (1, 2, 4, 8) else f"b8[{size}]", size)
        for i, size in enumerate(sizes)
    ]


def from_ptx(kernel: ptx.Function, slots: list[Parameter]) -> list[Parameter]:
    def refine(declared: ptx.Slot, slot: Parameter) -> Parameter:
        name = slot.name if re.search(r"_param_\d+$", declared.name) else declared.name
        type_ = f"{declared.letter}{8 * slot.size}"
        if declared.is_aggregate:
            type_, kind = f"b8[{slot.size}]", "struct"
        elif declared.is_pointer:
            type_, kind = "ptr", "pointer"
        elif declared.letter == "u" and slot.size == 8:
            kind = "integer_or_pointer"
        else:  # compilers write .u32 for signed integers too
            kind = {"f": "float", "s": "signed", "u": "signless"}.get(declared.letter, "unknown")
        return Parameter(name, type_, slot.size, kind)

    if len(kernel.parameters) != len(slots):
        return slots
    return list(map(refine, kernel.parameters, slots))


def from_ir(
    kernel: ir_text.Function, outline: ir_text.Outline, slots: list[Parameter]
) -> list[Parameter]:
    def refine(written: str, slot: Parameter) -> Parameter:
        type_, rest = ir_text.split_type(written)
        named = re.search(r'%"?([^\W\d][\w.]*)"?$', rest)
        name = named[1] if named else slot.name
        attributes = re.sub(rf"%{ir_text.NAME}$", "", rest)
        canonical = outline.canonical(type_)
        if by_value := re.search(r"\bbyval\b(?:\((.*?)\)(?:\s|$))?", attributes):
            type_ = by_value[1] or type_.rstrip("* ")
            return Parameter(name, type_, slot.size, "struct", _has_layout=True)
        if not canonical.startswith("ptr"):
            return _by_value(name, type_, SCALARS.get(canonical), slot)
        target = re.sub(r"\s*(addrspace\s*\(\s*\d+\s*\)\s*)?\*$", "", type_)
        leaves = set(re.findall(r"[a-z]\w+", outline.canonical(target)))
        leaf = leaves.pop() if len(leaves) == 1 else "void"
        readonly = bool(re.search(r"\bread(only|none)\b", attributes))
        pointee = "" if leaf in _ANY_DTYPE else _pointee(SCALARS.get(leaf, ""))
        # A struct of only bytes takes any dtype, as i8 itself does.
        has_layout = target != type_ and target not in SCALARS and leaf != "i8"
        vector = re.fullmatch(r"<(\d+) x \w+>", outline.canonical(target))
        alignment = (
            1 << (int(vector[1]) * int(pointee[1:]) - 1).bit_length() if vector and pointee else 0
        )
        type_ += " readonly" * readonly
        return Parameter(
            name, type_, slot.size, "pointer", pointee, readonly, alignment, has_layout
        )

    if len(kernel.parameters) != len(slots):
        return slots
    return list(map(refine, kernel.parameters, slots))


def cxx_pointer(name: str, type_: str, target: str, readonly: bool) -> Parameter:
    """Its pointee is the scalar that `target` is made of: for float4 and complex<float>, float."""
    vector = vector_named(target)
    code = "" if target in _ANY_DTYPE else SCALARS.get(target) or (vector.code if vector else "")
    pointee = _pointee(code) if code[:1] in KINDS else ""
    has_layout = target not in _ANY_DTYPE and target not in SCALARS
    alignment = vector.alignment if vector else 0
    return Parameter(name, type_, 8, "pointer", pointee, readonly, alignment, has_layout)


def _from_cxx_type(name: str, type_: str, slot: Parameter) -> Parameter:
    plain = re.sub(r" ?\b(?:volatile|restrict)\b", "", type_).strip()
    pointer = re.fullmatch(r"(.*?)( const)? ?(?:[*&]|\([*&]\) ?(?:\[\d+\])+)", plain)
    if not pointer:
        return _by_value(name, type_, SCALARS.get(type_), slot)
    target, readonly = pointer[1], bool(pointer[2])
    if readonly and "*" not in target:
        type_ = f"const {target}{type_.removeprefix(f'{target} const')}"
    return cxx_pointer(name, type_, target, readonly)


def from_cxx(types: list[str], names: list[str], slots: list[Parameter]) -> list[Parameter]:
    """`types` are demangled. They are ignored if they do not fit, as with Numba's symbols."""
    if len(types) != len(slots):
        return slots
    if len(names) != len(slots):
        names = [""] * len(slots)
    refined = []
    for type_, name, slot in zip(types, names, slots, strict=True):
        new = _from_cxx_type(name or slot.name, shorten(type_), slot)
        if new._kind == "pointer" and (slot.size != 8 or slot._kind in ("float", "struct")):
            return slots
        if slot._kind == "pointer" and new._kind != "pointer":
            return slots
        refined.append(replace(new, _readonly=new._readonly or slot._readonly))
    return refined


def ir_type_of_cxx(type_: str) -> str:
    """The IR type that a C++ scalar or pointer is passed as; empty for anything else."""
    if type_ == "void" or type_.endswith(("*", "&")):
        return "void" if type_ == "void" else "ptr"
    code = SCALARS.get(type_, "")
    if code[:1] in ("i", "u"):
        return f"i{8 * int(code[1:])}"
    return {"f4": "float", "f8": "double"}.get(code, "")
