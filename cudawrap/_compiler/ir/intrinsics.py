"""Stands in for the LLVM intrinsics that libnvvm refuses, or compiles wrongly.

A use of `llvm.exp.f32` becomes one of `llvm$exp$f32`, which is appended to the module and calls
libdevice. Vectors are done lane by lane, and 16-bit floats through `float`.
"""

import re

_UNARY = (
    "fabs sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10 trunc rint "
    "nearbyint round"
)
# Intrinsic: its libdevice function for doubles, and its operands ("f" floating, "i" an i32).
_LIBDEVICE = {
    **{name: (name, "f") for name in _UNARY.split()},
    "roundeven": ("rint", "f"),
    "copysign": ("copysign", "ff"),
    "pow": ("pow", "ff"),
    "atan2": ("atan2", "ff"),
    "minimum": ("fmin", "ff"),
    "maximum": ("fmax", "ff"),
    "minimumnum": ("fmin", "ff"),
    "maximumnum": ("fmax", "ff"),
    "powi": ("powi", "fi"),
    "ldexp": ("ldexp", "fi"),
    "frem": ("fmod", "ff"),  # not LLVM's: `repairs` writes it for the instruction
}
_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
_MATH = re.compile(
    rf"@llvm\.({'|'.join(_LIBDEVICE)})\.(?:v([1-9]\d?))?({'|'.join(_FLOATS)})(?:\.(?:v\d+)?i32)?"
)
_TO_INTEGER = re.compile(r"@llvm\.ll?(round|rint)\.i64\.(f32|f64)")
_USE = re.compile(r"@llvm\.[\w.]++(?=\s*\()")


def _stand_in_name(name: str) -> str:
    return name.replace(".", "$")


def _definition(use: re.Match[str], declarations: dict[str, str]) -> str:
    function, operands = _LIBDEVICE[use[1]]
    lanes, scalar = int(use[2] or 0), _FLOATS[use[3]]
    wide = "double" if scalar == "double" else "float"
    callee = f"@__nv_{function}{'f' * (wide == 'float')}"
    wide_types = [wide if operand == "f" else "i32" for operand in operands]
    declarations[callee] = f"declare {wide} {callee}({', '.join(wide_types)})"

    def whole(type_: str) -> str:
        return f"<{lanes} x {type_}>" if lanes else type_

    types = [scalar if operand == "f" else "i32" for operand in operands]
    body: list[str] = []

    def emit(instruction: str) -> str:
        body.append(f"%v{len(body)} = {instruction}")
        return f"%v{len(body) - 1}"

    result = "undef"
    for lane in range(lanes or 1):
        arguments = []
        for index, (type_, wide_type) in enumerate(zip(types, wide_types, strict=True)):
            value = f"%a{index}"
            if lanes:
                value = emit(f"extractelement {whole(type_)} {value}, i32 {lane}")
            if type_ != wide_type:
                value = emit(f"fpext {type_} {value} to {wide_type}")
            arguments.append(f"{wide_type} {value}")
        value = emit(f"call {wide} {callee}({', '.join(arguments)})")
        if use[1] in ("minimum", "maximum"):  # unlike fmin and fmax, these pass a NaN on
            either = emit(f"fcmp uno {arguments[0]}, {arguments[1].split()[1]}")
            value = emit(f"select i1 {either}, {wide} 0x7FF8000000000000, {wide} {value}")
        if scalar != wide:
            value = emit(f"fptrunc {wide} {value} to {scalar}")
        if lanes:
            value = emit(f"insertelement {whole(scalar)} {result}, {scalar} {value}, i32 {lane}")
        result = value
    parameters = ", ".join(f"{whole(type_)} %a{index}" for index, type_ in enumerate(types))
    return (
        f"define internal {whole(scalar)} {_stand_in_name(use[0])}({parameters}) alwaysinline "
        f"{{ {' '.join(body)} ret {whole(scalar)} {result} }}"
    )


def _to_integer_definition(use: re.Match[str], declarations: dict[str, str]) -> str:
    type_ = _FLOATS[use[2]]
    callee = f"@__nv_ll{use[1]}{'f' * (type_ == 'float')}"
    declarations[callee] = f"declare i64 {callee}({type_})"
    return (
        f"define internal i64 {_stand_in_name(use[0])}({type_} %a) alwaysinline "
        f"{{ %v = call i64 {callee}({type_} %a) ret i64 %v }}"
    )


def replace_math(text: str) -> str:
    """Keeps every line where it is."""
    declarations: dict[str, str] = {}
    definitions = {
        name: define(use, declarations)
        for name in dict.fromkeys(_USE.findall(text))
        for pattern, define in ((_MATH, _definition), (_TO_INTEGER, _to_integer_definition))
        if (use := pattern.fullmatch(name))
    }
    if not definitions:
        return text
    text = re.sub(
        rf"(?m)^[ \t]*declare\s[^@\n]*({_USE.pattern})[^\n]*",
        lambda line: "" if line[1] in definitions else line[0],
        text,
    )
    text = re.sub(
        rf'"[^"]*"|{_USE.pattern}',
        lambda use: _stand_in_name(use[0]) if use[0] in definitions else use[0],
        text,
    )
    present = re.findall(r"(?m)^[ \t]*de(?:clare|fine)\s[^@\n]*(@__nv_\w+)", text)
    missing = [line for callee, line in declarations.items() if callee not in present]
    return "\n".join([text, *missing, *definitions.values(), ""])
