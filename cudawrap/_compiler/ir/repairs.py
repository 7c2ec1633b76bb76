"""Rewrites IR text as people and their tools write it into what libnvvm reads.

No repair adds or removes a line before the user's last, so line numbers stay the user's own.
"""

import math
import re
import struct

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.child import libraries
from cudawrap._compiler.formats.ir_text import NAME, kernel_names
from cudawrap._compiler.ir import atomics, inline_assembly, intrinsics, layouts, reflection
from cudawrap._compiler.ir.rewriting import END, WORD, Replacement, rewrite

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"'
_VERSION_ID = 2_000_000_000
_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_FLAGS = r"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )"


def _frem_call(found: re.Match[str]) -> str:
    type_, lanes, scalar, left, right = found.groups()[:5]
    suffix = f"v{lanes}{_SUFFIXES[scalar]}" if lanes else _SUFFIXES[scalar]
    return f"call {type_} @llvm.frem.{suffix}({type_} {left}, {type_} {right})"


def _fpext_call(found: re.Match[str]) -> str:
    lanes, narrow, value, wide = found.groups()[:4]
    name = f"@llvm.fpext.v{lanes}{_SUFFIXES[narrow]}.{_SUFFIXES[wide]}"
    return f"call <{lanes} x {wide}> {name}(<{lanes} x {narrow}> {value})"


_OPERAND = rf"(%{NAME}|<[^>\n]{{0,2000}}>|splat \([^)\n]{{0,99}}\)|[-+\w.]+)"

# Each row is (a string without which the pattern cannot match, pattern, replacement).
_REWRITES: list[tuple[str, str, Replacement]] = [
    # Comments go, and the quotes that llvmlite puts round every name.
    (";", r";[^\n]*", ""),
    ('@"', r'@"([A-Za-z_$.][-\w$.]*)"', r"@\1"),
    # llvmlite's placeholders, and LLVM's own spellings of NVIDIA's triple.
    ("triple", r'target\s+triple\s*=\s*"(?:unknown-unknown-unknown|nvptx64(?:-[\w-]*)?|)"', TRIPLE),
    # Hints newer than libnvvm. An attribute group may not be empty, and nothing unwinds on a GPU.
    ("captures(", WORD + r"captures\([\w ,:]*\)", ""),
    ("dead_on_return", WORD + r"dead_on_return(?:\(\d+\))?" + END, ""),
    ("samesign", WORD + r"icmp samesign ", "icmp "),
    ("nocreateundef", WORD + r"nocreateundeforpoison" + END, "nounwind"),
    ("memory(", WORD + r"memory\((?=[\w ,:]*(?:errnomem|target_mem))[\w ,:]*\)", "nounwind"),
    ("denormal_fpenv", WORD + r"denormal_fpenv\([\w ,:|]*\)", "nounwind"),
    (" to ", rf"{WORD}(fpext|fptrunc|[su]itofp) {_FLAGS}+", r"\1 "),
    ("@llvm.lifetime", r"(?m:^)[^@\n\"]*@llvm\.lifetime\.\w+\.p\d\(ptr[^\n]*", ""),
    # Intrinsics that LLVM has renamed: exp2f(), fabs() and __syncthreads().
    ("@llvm.nvvm.", r"(@llvm\.nvvm\.(?:ex2\.approx|fabs)(?:\.ftz)?)\.f32\b", r"\1.f"),
    ("@llvm.nvvm.fabs", r"@llvm\.nvvm\.fabs\.f64\b", "@llvm.nvvm.fabs.d"),
    ("barrier.cta", r"@llvm\.nvvm\.barrier\.cta\.sync\.aligned\.all\b", "@llvm.nvvm.bar.sync"),
    # libnvvm computes x - y * round(x / y), which is inexact and may have the wrong sign.
    (
        "frem",
        rf"{WORD}frem +{_FLAGS}*((?:<(\d+) x )?(half|bfloat|float|double)>?)"
        rf" +{_OPERAND} *, *{_OPERAND}",
        _frem_call,
    ),
    # Some versions of libnvvm load a long vector and leave out its conversion.
    (
        "fpext <",
        rf"{WORD}fpext <([89]|[1-9]\d) x (half|bfloat|float)> (%{NAME}) to <\1 x (float|double)>",
        _fpext_call,
    ),
]

_FLOAT_TOKEN = re.compile(
    rf'"[^"]*"|{WORD}(?:(half|bfloat|float|double)|'
    rf"([-+]?\d+\.\d*(?:[eE][-+]?\d+)?|[-+](?:inf|qnan))|f0x([\dA-F]+)"
    rf"|([-+]s?nan)\(0x([\dA-Fa-f]{{1,13}})\)){END}"
)
# A literal's prefix, its bits, those of its fraction, and those that the type leaves unused.
_NAN_FORMATS = {
    "half": ("0xH", 16, 10, 0),
    "bfloat": ("0xR", 16, 7, 0),
    "float": ("0x", 64, 52, 29),
    "double": ("0x", 64, 52, 0),
}


def _old_float_literal(type_: str, decimal: str | None, bits: str | None) -> str | None:
    if bits:
        if type_ == "float" and len(bits) == 8:
            return "0x" + struct.pack(">d", *struct.unpack(">f", bytes.fromhex(bits))).hex()
        return {"half": "0xH", "bfloat": "0xR", "double": "0x"}.get(type_, "f0x") + bits
    assert decimal
    value = float(decimal.replace("qnan", "nan"))
    try:
        packed = struct.pack({"half": ">e", "double": ">d"}.get(type_, ">f"), value)
    except OverflowError:
        return None
    if type_ == "half":
        return "0xH" + packed.hex()
    if type_ == "bfloat":
        whole = int.from_bytes(packed)
        return f"0xR{whole + 0x7FFF + (whole >> 16 & 1) >> 16:04X}"
    nearest = struct.unpack(">f", packed)[0] if type_ == "float" else value
    if nearest == value and math.isfinite(value):
        return None
    return "0x" + struct.pack(">d", nearest).hex()


def _old_nan_literal(type_: str, kind: str, payload: str) -> str:
    """Of `+nan(0x1)` and `-snan(0x1)`. A float is written as the double that holds it."""
    prefix, width, fraction, shift = _NAN_FORMATS[type_]
    exponent = (1 << width - 1) - (1 << fraction)
    quiet = (kind[1] != "s") << fraction - 1
    bits = (kind[0] == "-") << width - 1 | exponent | quiet | int(payload, 16) << shift
    return f"{prefix}{bits:X}"


def _respell_floats(text: str) -> str:
    """LLVM 23 writes `float 0.3`, `+inf` and `f0x3E99999A`; libnvvm wants a double's bits."""
    type_ = "double"  # a literal has the type that was named last

    def replace(found: re.Match[str]) -> str:
        nonlocal type_
        type_ = found[1] or type_
        if found[4]:
            return _old_nan_literal(type_, found[4], found[5])
        is_literal = found[2] or found[3]
        return (is_literal and _old_float_literal(type_, found[2], found[3])) or found[0]

    return _FLOAT_TOKEN.sub(replace, text)


def _export_kernels(text: str) -> str:
    """libnvvm drops a kernel that nothing outside the module could call."""
    kernels = kernel_names(text)
    return re.sub(
        rf"(?m)^([ \t]*define )[ \t]*(?:internal|private|linkonce(?:_odr)?) ([^@\n]*@({NAME}))",
        lambda found: found[1] + found[2] if found[3] in kernels else found[0],
        text,
    )


def add_header(text: str, ir_version: tuple[int, ...], short_shared: bool) -> bytes:
    text = layouts.with_layout(text, short_shared)
    if not re.search(r"\btarget\s+triple\b", text):
        text = f"{TRIPLE} {text}"
    if not re.search(r"!nvvmir\.version\s*=", text):
        numbers = ", ".join(f"i32 {number}" for number in ir_version)
        text += f"\n!nvvmir.version = !{{!{_VERSION_ID}}}\n!{_VERSION_ID} = !{{{numbers}}}\n"
    return libraries.encode(text)


def repair(text: str, arch: Arch) -> str:
    for telltale, pattern, replacement in _REWRITES:
        if telltale in text:
            text = rewrite(text, pattern, replacement)
    text = reflection.answer(_export_kernels(_respell_floats(text)), arch)
    text = inline_assembly.replace_intrinsics(inline_assembly.cast_operands(text))
    return intrinsics.add_stand_ins(atomics.lower(text))
