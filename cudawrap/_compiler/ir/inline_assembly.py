"""Inline assembly: operands that libnvvm refuses, and PTX in place of intrinsics that it lacks."""

import itertools
import re
from collections.abc import Iterator

from cudawrap._compiler.base.brackets import split_group
from cudawrap._compiler.formats.ir_text import split_type
from cudawrap._compiler.ir import rewriting
from cudawrap._compiler.ir.rewriting import FLOAT_BITS, RESULT, TAIL, WORD

_CALL = (
    rf"{RESULT}{WORD}(?P<call>(?:(?:no)?tail\s+)?call\s+)(?P<type>[^@\"=\n]{{1,4000}}?)"
    r'(?P<assembly>\sasm\s[a-z\s]*+"[^"]*+"\s*,\s*"[^"]*+"\s*)'
    rf'(?P<operands>\((?:[^()"]|"[^"]*+"|\((?:[^()]|\([^()]*+\))*+\))*+\)){TAIL}'
)
_SMALL_VECTOR = re.compile(r"<\s*(\d+)\s+x\s+(?:i(8|16|32|64)|(half|bfloat|float|double))\s*>")
_ATTRIBUTES = re.compile(r"^\s*(?:(?:noundef|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc)\s+)*")

# Only some versions of libnvvm have these, and none has those of sm_90a for modern IR. Each row is
# a name after `llvm.nvvm.`, its instruction, and the constraints.
_INSTRUCTIONS = [
    (r"(wgmma\.(?:fence|commit_group)\.sync\.aligned)", r"\1", ""),
    (r"(wgmma\.wait_group\.sync\.aligned|setmaxnreg\.\w+\.sync\.aligned\.u32)", r"\1 $0", "n,"),
    (r"(fence\.proxy\.(?:alias|async(?:\.global)?))", r"\1", ""),
    (r"fence\.proxy\.async\.shared_(cta|cluster)", r"fence.proxy.async.shared::\1", ""),
    (r"griddepcontrol\.(wait|launch)(\.dependents)?", r"griddepcontrol.\1\2", ""),
    (r"barrier\.cta\.(sync)\.all", r"barrier.\1 $0", "r,"),
    (r"barrier\.cta\.((?:sync|arrive)(?:\.aligned)?)\.count", r"barrier.\1 $0, $1", "r,r,"),
    (
        r"barrier\.cta\.red\.(and|or)(\.aligned|)\.all",
        r"barrier.red.\1\2.pred $0, $1, $2",
        "=b,r,b,",
    ),
    (r"barrier\.cta\.red\.popc(\.aligned|)\.all", r"barrier.red.popc\1.u32 $0, $1, $2", "=r,r,b,"),
]


def _integer_for(type_: str) -> str | None:
    """The integer type of the same size, for a type that libnvvm refuses in inline assembly."""
    if vector := _SMALL_VECTOR.fullmatch(type_):
        bits = int(vector[1]) * int(vector[2] or FLOAT_BITS[vector[3]])
        return f"i{bits}" if bits in (8, 16, 32, 64, 128) else None
    return "i16" if type_ in ("half", "bfloat") else None


def _result_casts(type_: str, value: str, names: Iterator[str]) -> tuple[str, list[str]]:
    """What the assembly is to give, and the steps from there; the last one has no name yet."""
    if integer := _integer_for(type_):
        return integer, [f"bitcast {integer} {value} to {type_}"]
    fields = split_group(type_, 0)[0] if type_.startswith("{") else []
    if not any(map(_integer_for, fields)):
        return type_, []
    given = "{" + ", ".join(_integer_for(field) or field for field in fields) + "}"
    steps, whole = [], "undef"
    for index, field in enumerate(fields):
        raw, cast, larger = next(names), next(names), next(names)
        steps += [
            f"{raw} = extractvalue {given} {value}, {index}",
            f"{cast} = bitcast {_integer_for(field) or field} {raw} to {field}",
            f"{larger} = insertvalue {type_} {whole}, {field} {cast}, {index}",
        ]
        whole = larger
    return given, [*steps[:-1], steps[-1].partition(" = ")[2]]


def _with_integers(call: re.Match[str], names: Iterator[str]) -> str:
    casts, operands = [], []
    for operand in split_group(call["operands"], 0)[0]:
        type_, value = split_type(operand)
        if integer := _integer_for(type_):
            name = next(names)
            casts.append(f"{name} = bitcast {type_} {_ATTRIBUTES.sub('', value)} to {integer} ")
        operands.append(f"{integer} {name}" if integer else operand)
    raw, result = next(names), call["result"] or ""
    type_, steps = _result_casts(_ATTRIBUTES.sub("", call["type"]).strip(), raw, names)
    if not casts and not steps:
        return call[0]
    new = f"{call['call']}{type_}{call['assembly']}({', '.join(operands)}){call['tail']}"
    if steps:
        return f"{''.join(casts)}{raw} = {new} {' '.join(steps[:-1])} {result}{steps[-1]}"
    return f"{''.join(casts)}{result}{new}"


def cast_operands(text: str) -> str:
    """libnvvm takes only scalars, where LLVM takes whatever fits a register."""
    if not re.search(r"\sasm\s", text):
        return text
    names = (f"%cudawrap.asm.{number}" for number in itertools.count())
    return rewriting.rewrite(text, _CALL, lambda call: _with_integers(call, names))


def replace_intrinsics(text: str) -> str:
    callees = {}
    for name in rewriting.intrinsics_in(text):
        if name.startswith("@llvm.nvvm.read.ptx.sreg."):  # most are, and none needs replacing
            continue
        for pattern, template, constraints in _INSTRUCTIONS:
            if found := re.fullmatch(rf"@llvm\.nvvm\.{pattern}", name):
                instruction = found.expand(template).replace(".dependents", "_dependents")
                callees[name] = f'asm sideeffect "{instruction};", "{constraints}~{{memory}}"'
    if not callees:
        return text
    # Like the intrinsics, these calls must not be copied into the arms of a branch.
    call = rf"(?P<call>{'|'.join(map(re.escape, callees))})\s*\([^()\n]*\)"
    text = rewriting.rewrite(text, call, r"\g<0> convergent")
    return rewriting.replace_intrinsics(text, callees)
