"""Turns libnvvm's PTX for compute_100 into PTX for an older GPU.

Plain IR makes libnvvm choose a few instructions that older GPUs lack. Each is replaced, on its own
line; the assembler refuses whatever else is too new.
"""

import re

from cudawrap._compiler.base.options import Arch


def _split_pair(found: re.Match[str]) -> str:
    operation, type_, operands = found[1], found[2], found[3].split(",")
    indices, whole = range(len(operands)), f"b{2 * int(type_[1:])}"
    steps = [f".reg .{type_} %low<{len(operands)}>, %high<{len(operands)}>"]
    steps += [f"mov.{whole} {{%low{i}, %high{i}}}, {operands[i].strip()}" for i in indices[1:]]
    for half in ("low", "high"):
        steps.append(f"{operation}.{type_} " + ", ".join(f"%{half}{i}" for i in indices))
    steps.append(f"mov.{whole} {operands[0]}, {{%low0, %high0}}")
    return f"{{ {'; '.join(steps)}; }}"


def _split_pair_conversion(found: re.Match[str]) -> str:
    result, high, low = found[1].split(",")
    return (
        f"{{ .reg .b16 %low, %high; cvt.rn.f16.f32 %low,{low}; cvt.rn.f16.f32 %high,{high}; "
        f"mov.b32 {result}, {{%low, %high}}; }}"
    )


def _split_wide_access(found: re.Match[str]) -> str:
    operation, type_, operands = found[1], found[2].partition(".")[2], found[3]
    parts = re.search(r"(?=.*\{(.*)\})(?=.*\[([\w%$]+)(?:\+(-?\d+))?\])", operands)
    if not parts:
        return found[0]
    registers = parts[1].split(",")
    count = len(registers) // 2
    steps = []
    for half in (0, 1):
        data = "{" + ",".join(registers[half * count :][:count]) + "}"
        address = f"[{parts[2]}+{int(parts[3] or 0) + 16 * half}]"
        ordered = (data, address) if operation.startswith("ld") else (address, data)
        steps.append(f"{operation}.v{count}.{type_} {', '.join(ordered)};")
    return " ".join(steps)


def _widen_half_comparison(found: re.Match[str]) -> str:
    operation, result, left, right = found.groups()
    return (
        f"{{ .reg .f32 %wide<2>; cvt.f32.f16 %wide0, {left}; cvt.f32.f16 %wide1, {right}; "
        f"{operation}.f32 %wide0, %wide0, %wide1; cvt.rn.f16.f32 {result}, %wide0; }}"
    )


def _widen_mixed_precision(found: re.Match[str]) -> str:
    operation, type_ = found[1], found[2]
    result, *narrow, last = found[3].split(",")
    steps = [f"cvt.f32.{type_} %wide{i}, {operand}" for i, operand in enumerate(narrow)]
    wide = ", ".join(f"%wide{i}" for i in range(len(narrow)))
    return f"{{ .reg .f32 %wide<2>; {'; '.join(steps)}; {operation}.f32 {result}, {wide},{last}; }}"


# Each row is an instruction, what replaces it, and the first architecture that has it.
_REPLACEMENTS = [
    (r"((?:add|sub|mul|fma)[.a-z]*)\.(f32)x2\s+([^;\n]*);", _split_pair, 100),
    (r"((?:ld|st)[.a-z]*)\.(v8\.[bfsu]32|v4\.[bfsu]64)\s+([^;\n]*);", _split_wide_access, 100),
    (r"((?:add|sub|fma)[.a-z]*)\.f32\.(b?f16)\s+([^;\n]*);", _widen_mixed_precision, 100),
    (r"(add|min|max)\.([su]16)x2\s+([^;\n]*);", _split_pair, 90),
    (r"cvt\.rn\.f16x2\.f32\s+([^;\n]*);", _split_pair_conversion, 80),
    (r"(min|max)\.f16\s+(%\w+), (%\w+), (%\w+);", _widen_half_comparison, 80),
]


def retarget(text: str, arch: Arch) -> str:
    for pattern, replacement, since in _REPLACEMENTS:
        if arch.number < since:
            text = re.sub(rf"(?m)(?<=^\t){pattern}", replacement, text)
    return re.sub(r"(?m)^\.target sm_\w+", f".target sm_{arch}", text, count=1)
