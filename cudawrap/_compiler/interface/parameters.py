"""What a kernel's parameters take, as far as IR, C++ or PTX says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cudawrap._compiler.formats import ir_text, ptx


@dataclass(frozen=True, slots=True)
class Parameter:
    """A kernel parameter: its `name`, its `type` as the source has it, its `size` in bytes."""

    name: str
    type: str
    size: int
    _kind: str = field(default="unknown", repr=False)
    _pointee: str = field(default="", repr=False)  # a scalar's code, or "" for any dtype
    _readonly: bool = field(default=False, repr=False)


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
    "i1": "int8,int8_t,signed char,char",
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
COMPOUNDS = {"complex64": "f4", "complex128": "f8", "__half2": "f2", "__nv_bfloat162": "B2"}
_ANY_DTYPE = ("void", "char", "i8")


def _pointee(code: str) -> str:
    """No dtype is a 128-bit integer, so a pointer to one takes any."""
    return "" if code[1:] == "16" else code


def _by_value(name: str, type_: str, code: str | None, slot: Parameter) -> Parameter:
    """A scalar if `code` is one that fits; otherwise whatever PTX says of the `slot`."""
    if code and int(code[1:]) == slot.size:
        return Parameter(name, type_, slot.size, KINDS[code[0]])
    return replace(slot, name=name, type=type_)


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
            return Parameter(name, by_value[1] or type_.rstrip("* "), slot.size, "struct")
        if not canonical.startswith("ptr"):
            return _by_value(name, type_, SCALARS.get(canonical), slot)
        target = re.sub(r"\s*(addrspace\s*\(\s*\d+\s*\)\s*)?\*$", "", type_)
        leaves = set(re.findall(r"[a-z]\w+", outline.canonical(target)))
        leaf = leaves.pop() if len(leaves) == 1 else "void"
        readonly = bool(re.search(r"\bread(only|none)\b", attributes))
        pointee = "" if leaf in _ANY_DTYPE else _pointee(SCALARS.get(leaf, ""))
        return Parameter(
            name, type_ + " readonly" * readonly, slot.size, "pointer", pointee, readonly
        )

    if len(kernel.parameters) != len(slots):
        return slots
    return list(map(refine, kernel.parameters, slots))


def cxx_pointee(target: str) -> str:
    """The scalar that a C++ type is made of: float4 and complex<float> are made of float."""
    if target in _ANY_DTYPE:
        return ""
    made_of = re.fullmatch(r"(?:[\w:]+::)?complex<(\w+)>|([a-z]+)[1-4](?:_\d\da)?", target)
    scalar = (made_of[1] or made_of[2]).replace("longlong", "long") if made_of else ""
    return _pointee(SCALARS.get(target) or COMPOUNDS.get(target) or SCALARS.get(scalar, ""))


def _from_cxx_type(name: str, type_: str, slot: Parameter) -> Parameter:
    plain = re.sub(r" ?\b(?:volatile|restrict)\b", "", type_).strip()
    pointer = re.fullmatch(r"(.*?)( const)? ?(?:[*&]|\([*&]\) ?(?:\[\d+\])+)", plain)
    if not pointer:
        return _by_value(name, type_, SCALARS.get(type_), slot)
    target, readonly = pointer[1], bool(pointer[2])
    if readonly and "*" not in target:
        type_ = f"const {target}{type_.removeprefix(f'{target} const')}"
    return Parameter(name, type_, slot.size, "pointer", cxx_pointee(target), readonly)


def from_cxx(types: list[str], names: list[str], slots: list[Parameter]) -> list[Parameter]:
    """`types` are demangled. They are ignored if they do not fit, as with Numba's symbols."""
    if len(types) != len(slots):
        return slots
    if len(names) != len(slots):
        names = [""] * len(slots)
    refined = []
    for type_, name, slot in zip(types, names, slots, strict=True):
        new = _from_cxx_type(name or slot.name, type_, slot)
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
