"""Stands in for the LLVM intrinsics that libnvvm refuses, or compiles wrongly.

A use of `llvm.exp.f32` becomes one of `llvm$exp$f32`, which is appended to the module and calls
libdevice. Vectors are done lane by lane, and 16-bit floats through `float`.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cudawrap._compiler.ir import rewriting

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
_LANES = r"\.(?:v(?P<lanes>[1-9]\d?))?"
_FLOAT = rf"(?P<float>{'|'.join(_FLOATS)})"
_INTEGER = r"i(?P<bits>[1-9]\d?\d?)"
_NAN, _INFINITY = "0x7FF8000000000000", "0x7FF0000000000000"


class _Value(NamedTuple):
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class _Body:
    """The instructions of one stand-in, and the declarations of what they call."""

    def __init__(self, declarations: dict[str, str]) -> None:
        self.instructions: list[str] = []
        self._declarations = declarations

    def emit(self, type_: str, instruction: str) -> _Value:
        name = f"%v{len(self.instructions)}"
        self.instructions.append(f"{name} = {instruction}")
        return _Value(type_, name)

    def cast(self, opcode: str, value: _Value, type_: str) -> _Value:
        return value if value.type == type_ else self.emit(type_, f"{opcode} {value} to {type_}")

    def choose(self, condition: str, constant: str, otherwise: _Value) -> _Value:
        type_ = otherwise.type
        return self.emit(
            type_, f"select {self.emit('i1', condition)}, {type_} {constant}, {otherwise}"
        )

    def libdevice(self, function: str, *operands: _Value, result: str = "") -> _Value:
        types = [operand.type for operand in operands]
        callee, type_ = f"@__nv_{function}{'f' * (types[0] == 'float')}", result or types[0]
        self._declarations[callee] = f"declare {type_} {callee}({', '.join(types)})"
        return self.emit(type_, f"call {type_} {callee}({', '.join(map(str, operands))})")


class _Operation(NamedTuple):
    """What an intrinsic does with one lane. 16-bit floats reach `compute` as `float`."""

    results: tuple[str, ...]
    operands: tuple[str, ...]
    compute: Callable[[_Body, Sequence[_Value]], Sequence[_Value]]
    has_scalar_last: bool = False  # even where the other operands are vectors


def _from_libdevice(use: re.Match[str]) -> _Operation:
    name, type_ = use["name"], _FLOATS[use["float"]]
    function, operands = _LIBDEVICE[name]

    def compute(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
        result = body.libdevice(function, *values)
        if name in ("minimum", "maximum"):  # unlike fmin and fmax, these pass a NaN on
            result = body.choose(f"fcmp uno {values[0]}, {values[1].name}", _NAN, result)
        return [result]

    types = tuple(type_ if operand == "f" else "i32" for operand in operands)
    return _Operation((type_,), types, compute, name == "powi" and not use["exponents"])


def _to_integer(use: re.Match[str]) -> _Operation:
    def compute(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
        wide = body.libdevice(f"ll{use['name']}", *values, result="i64")
        return [body.cast("trunc", wide, use["integer"])]

    return _Operation((use["integer"],), (_FLOATS[use["float"]],), compute)


def _extend(use: re.Match[str]) -> _Operation:
    """Not LLVM's: `repairs` writes it for the instruction."""
    wide = _FLOATS[use["wide"]]
    return _Operation(
        (wide,),
        (_FLOATS[use["float"]],),
        lambda body, values: [body.cast("fpext", values[0], wide)],
    )


def _sine_and_cosine(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
    return [body.libdevice(function, *values) for function in ("sin", "cos")]


def _fraction_and_whole(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
    [value], whole = values, body.libdevice("trunc", *values)
    rest = body.emit(value.type, f"fsub {value}, {whole.name}")
    rest = body.choose(f"fcmp oeq {body.libdevice('fabs', value)}, {_INFINITY}", "0.0", rest)
    return [body.libdevice("copysign", rest, value), whole]


def _with_quiet_nan(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
    return [body.choose(f"fcmp uno {values[0]}, 0.0", _NAN, values[0])]


def _of_one_float(use: re.Match[str]) -> _Operation:
    type_ = _FLOATS[use["float"]]
    if use["name"] == "canonicalize":
        return _Operation((type_,), (type_,), _with_quiet_nan)
    compute = _sine_and_cosine if use["name"] == "sincos" else _fraction_and_whole
    return _Operation((type_, type_), (type_,), compute)


def _is_native(use: re.Match[str]) -> bool:
    return use["bits"] in ("16", "32", "64") and not use["lanes"]


def _swap_bytes(use: re.Match[str]) -> _Operation | None:
    count = int(use["bits"]) // 8
    type_, row = f"i{use['bits']}", f"<{count} x i8>"
    order = f"<{count} x i32> <{', '.join(f'i32 {index}' for index in reversed(range(count)))}>"

    def compute(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
        each = body.cast("bitcast", values[0], row)
        swapped = body.emit(row, f"shufflevector {each}, {row} undef, {order}")
        return [body.cast("bitcast", swapped, type_)]

    return (
        None
        if _is_native(use) or int(use["bits"]) % 16
        else _Operation((type_,), (type_,), compute)
    )


def _with_overflow(use: re.Match[str]) -> _Operation | None:
    bits, extension = int(use["bits"]), "sext" if use["sign"] == "s" else "zext"
    type_, wide = f"i{bits}", f"i{2 * bits}"

    def compute(body: _Body, values: Sequence[_Value]) -> Sequence[_Value]:
        left, right = (body.cast(extension, value, wide) for value in values)
        exact = body.emit(wide, f"{use['name']} {left}, {right.name}")
        result = body.cast("trunc", exact, type_)
        return [
            result,
            body.emit("i1", f"icmp ne {body.cast(extension, result, wide)}, {exact.name}"),
        ]

    return None if _is_native(use) else _Operation((type_, "i1"), (type_, type_), compute)


_MATH = rf"(?P<name>{'|'.join(_LIBDEVICE)}){_LANES}{_FLOAT}(?:\.(?P<exponents>v\d+)?i32)?"
_OVERFLOW = rf"(?P<sign>[su])(?P<name>add|sub|mul)\.with\.overflow{_LANES}{_INTEGER}"
_OPERATIONS: dict[str, Callable[[re.Match[str]], _Operation | None]] = {
    _MATH: _from_libdevice,
    rf"ll?(?P<name>round|rint){_LANES}(?P<integer>i32|i64)\.(?:v\d+)?{_FLOAT}": _to_integer,
    rf"(?P<name>sincos|modf|canonicalize){_LANES}{_FLOAT}": _of_one_float,
    rf"fpext{_LANES}{_FLOAT}\.(?P<wide>f32|f64)": _extend,
    rf"bswap{_LANES}{_INTEGER}": _swap_bytes,
    _OVERFLOW: _with_overflow,
}


def _definition(name: str, operation: _Operation, lanes: int, body: _Body) -> str:
    def whole(type_: str) -> str:
        return f"<{lanes} x {type_}>" if lanes else type_

    parameters = [_Value(whole(type_), f"%a{i}") for i, type_ in enumerate(operation.operands)]
    if operation.has_scalar_last:
        parameters[-1] = parameters[-1]._replace(type=operation.operands[-1])
    results = [_Value(whole(type_), "undef") for type_ in operation.results]
    for lane in range(lanes or 1):
        values = []
        for value, type_ in zip(parameters, operation.operands, strict=True):
            if value.type != type_:
                value = body.emit(type_, f"extractelement {value}, i32 {lane}")
            values.append(
                body.cast("fpext", value, "float" if type_ in ("half", "bfloat") else type_)
            )
        for index, value in enumerate(operation.compute(body, values)):
            value, vector = body.cast("fptrunc", value, operation.results[index]), results[index]
            if lanes:
                value = body.emit(vector.type, f"insertelement {vector}, {value}, i32 {lane}")
            results[index] = value
    returned = results[0]
    if results[1:]:
        returned = _Value("{" + ", ".join(each.type for each in results) + "}", "undef")
        for index, value in enumerate(results):
            returned = body.emit(returned.type, f"insertvalue {returned}, {value}, {index}")
    return (
        f"define internal {returned.type} {name}({', '.join(map(str, parameters))}) alwaysinline "
        f"{{ {' '.join(body.instructions)} ret {returned} }}"
    )


def add_stand_ins(text: str) -> str:
    """Keeps every line where it is."""
    declarations: dict[str, str] = {}
    stand_ins, definitions = {}, []
    for name in rewriting.intrinsics_in(text):
        if name.startswith("@llvm.nvvm."):
            continue
        for pattern, describe in _OPERATIONS.items():
            if (use := re.fullmatch(rf"@llvm\.{pattern}", name)) and (operation := describe(use)):
                stand_ins[name] = name.replace(".", "$")
                lanes, body = int(use["lanes"] or 0), _Body(declarations)
                definitions.append(_definition(stand_ins[name], operation, lanes, body))
    if not stand_ins:
        return text
    text = rewriting.replace_intrinsics(text, stand_ins)
    present = re.findall(r"(?m)^[ \t]*de(?:clare|fine)\s[^@\n]*(@__nv_\w+)", text)
    missing = [line for callee, line in declarations.items() if callee not in present]
    return "\n".join([text, *missing, *definitions, ""])
