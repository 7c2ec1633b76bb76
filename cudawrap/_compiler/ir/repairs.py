"""Rewrites IR text as people and their tools write it into what libnvvm reads.

No repair adds or removes a line before the user's last, so line numbers stay the user's own.
"""

import math
import re
import struct
from collections.abc import Callable

from cudawrap._compiler.child import libraries
from cudawrap._compiler.formats.ir_text import NAME, kernel_names
from cudawrap._compiler.ir import intrinsics

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"'
LAYOUT = (
    'target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128'
    '-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"'
)
_VERSION_ID = 2_000_000_000
_WORD = r"(?<![-\w$.%@!])"
_END = r"(?![-\w$.:])"
_FLAGS = r"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )"

_Replacement = str | Callable[[re.Match[str]], str]


def _frem_call(found: re.Match[str]) -> str:
    type_, lanes, scalar, left, right = found.groups()[:5]
    bits = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}[scalar]
    suffix = f"v{lanes}{bits}" if lanes else bits
    return f"call {type_} @llvm.frem.{suffix}({type_} {left}, {type_} {right})"


_OPERAND = rf"(%{NAME}|<[^>\n]{{0,2000}}>|splat \([^)\n]{{0,99}}\)|[-+\w.]+)"

# Each row is (a string without which the pattern cannot match, pattern, replacement).
_REWRITES: list[tuple[str, str, _Replacement]] = [
    # Comments go, and the quotes that llvmlite puts round every name.
    (";", r";[^\n]*", ""),
    ('@"', r'@"([A-Za-z_$.][-\w$.]*)"', r"@\1"),
    # llvmlite's placeholders, and LLVM's own spellings of NVIDIA's triple and layout.
    ("triple", r'target\s+triple\s*=\s*"(?:unknown-unknown-unknown|nvptx64(?:-[\w-]*)?|)"', TRIPLE),
    (
        "datalayout",
        r'target\s+datalayout\s*=\s*"(?:e-(?:p6:32:32-)?i64:64-[^"\n]*n16:32:64|)"',
        LAYOUT,
    ),
    # Hints newer than libnvvm. An attribute group may not be empty, and nothing unwinds on a GPU.
    ("captures(", _WORD + r"captures\([\w ,:]*\)", ""),
    ("dead_on_return", _WORD + r"dead_on_return(?:\(\d+\))?" + _END, ""),
    ("samesign", _WORD + r"icmp samesign ", "icmp "),
    ("nocreateundef", _WORD + r"nocreateundeforpoison" + _END, "nounwind"),
    ("memory(", _WORD + r"memory\((?=[\w ,:]*(?:errnomem|target_mem))[\w ,:]*\)", "nounwind"),
    ("denormal_fpenv", _WORD + r"denormal_fpenv\([\w ,:|]*\)", "nounwind"),
    (" to ", rf"{_WORD}(fpext|fptrunc|[su]itofp) {_FLAGS}+", r"\1 "),
    ("@llvm.lifetime", r"(?m:^)[^@\n\"]*@llvm\.lifetime\.\w+\.p\d\(ptr[^\n]*", ""),
    # Intrinsics that LLVM has renamed: exp2f() and __syncthreads().
    ("ex2.approx", r"(@llvm\.nvvm\.ex2\.approx(?:\.ftz)?)\.f32\b", r"\1.f"),
    ("barrier.cta", r"@llvm\.nvvm\.barrier\.cta\.sync\.aligned\.all\b", "@llvm.nvvm.bar.sync"),
    # libnvvm computes x - y * round(x / y), which is inexact and may have the wrong sign.
    (
        "frem",
        rf"{_WORD}frem +{_FLAGS}*((?:<(\d+) x )?(half|bfloat|float|double)>?)"
        rf" +{_OPERAND} *, *{_OPERAND}",
        _frem_call,
    ),
]

_FLOAT_TOKEN = re.compile(
    rf'"[^"]*"|{_WORD}(?:(half|bfloat|float|double)|'
    rf"([-+]?\d+\.\d*(?:[eE][-+]?\d+)?|[-+](?:inf|qnan))|f0x([\dA-F]+)){_END}"
)


def _rewrite(text: str, pattern: str, replacement: _Replacement) -> str:
    """Like re.sub, but leaves strings alone."""

    def replace(found: re.Match[str]) -> str:
        if found["string"]:
            return found[0]
        new = found.expand(replacement) if isinstance(replacement, str) else replacement(found)
        return new + "\n" * found[0].count("\n")

    return re.sub(rf'{pattern}|(?P<string>"[^"]*")', replace, text)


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


def _respell_floats(text: str) -> str:
    """LLVM 23 writes `float 0.3`, `+inf` and `f0x3E99999A`; libnvvm wants a double's bits."""
    type_ = "double"  # a literal has the type that was named last

    def replace(found: re.Match[str]) -> str:
        nonlocal type_
        type_ = found[1] or type_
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


def add_header(text: str, ir_version: tuple[int, ...]) -> bytes:
    for word, line in (("triple", TRIPLE), ("datalayout", LAYOUT)):
        if not re.search(rf"\btarget\s+{word}\b", text):
            text = f"{line} {text}"
    if not re.search(r"!nvvmir\.version\s*=", text):
        numbers = ", ".join(f"i32 {number}" for number in ir_version)
        text += f"\n!nvvmir.version = !{{!{_VERSION_ID}}}\n!{_VERSION_ID} = !{{{numbers}}}\n"
    return libraries.encode(text)


def repair(text: str) -> str:
    for telltale, pattern, replacement in _REWRITES:
        if telltale in text:
            text = _rewrite(text, pattern, replacement)
    return intrinsics.replace_math(_export_kernels(_respell_floats(text)))
