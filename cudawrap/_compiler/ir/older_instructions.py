"""For each PTX instruction that some GPU lacks, the simpler ones that give the same bits."""

import re
from collections.abc import Callable


class Registers:
    """Makes the temporaries of one replaced instruction."""

    def __init__(self) -> None:
        self.declarations: list[str] = []

    def __call__(self, type_: str) -> str:
        name = f"%step{len(self.declarations)}"
        self.declarations.append(f".reg .{type_} {name}")
        return name


# Takes the match of the opcode, and the operands. No steps mean that the instruction stays.
Replacement = Callable[[re.Match[str], list[str], Registers], list[str]]


def _renamed(template: str) -> Replacement:
    return lambda opcode, operands, new: [f"{opcode.expand(template)} {', '.join(operands)}"]


def _split_pair(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    result, *sources = operands
    bits = int(opcode["bits"])
    halves = [(new(f"b{bits}"), new(f"b{bits}")) for _ in sources]
    steps = [
        f"mov.b{2 * bits} {{{low}, {high}}}, {whole}"
        for (low, high), whole in zip(halves, sources, strict=True)
    ]
    is_comparison = opcode[0].startswith("setp")
    results = result.split("|") if is_comparison else [new(f"b{bits}"), new(f"b{bits}")]
    for side, each in enumerate(results):
        steps.append(f"{opcode[0][:-2]} {each}, {', '.join(pair[side] for pair in halves)}")
    return steps + [f"mov.b{2 * bits} {result}, {{{', '.join(results)}}}"] * (not is_comparison)


def _split_pair_conversion(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    (result, first, second), high, low = operands, new("b16"), new("b16")
    single = opcode[0].replace("x2", "")
    return [
        f"{single} {high}, {first}",
        f"{single} {low}, {second}",
        f"mov.b32 {result}, {{{low}, {high}}}",
    ]


def _split_wide_access(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    is_load = opcode[0].startswith("ld")
    data, address, *rest = operands if is_load else [operands[1], operands[0], *operands[2:]]
    if not (parts := re.fullmatch(r"\[([\w%$]+)(?:\+(-?\d+))?\]", address)):
        return []
    registers, type_ = re.findall(r"[^{},\s]+", data), opcode[2][3:]
    count = 1 if "_" in registers else len(registers) // 2  # an element `_` is left out
    steps, size = [], int(type_[1:]) // 8
    for first in range(0, len(registers), count):
        data = "{" + ", ".join(registers[first : first + count]) + "}"
        address = f"[{parts[1]}+{int(parts[2] or 0) + size * first}]"
        ordered = [data, address, *rest] if is_load else [address, data, *rest]
        if data != "{_}":
            steps.append(f"{opcode[1]}{f'.v{count}' * (count > 1)}.{type_} {', '.join(ordered)}")
    return steps


def _two_at_a_time(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    if len(operands) == 3:
        return []
    (result, first, second, third), partial = operands, new("f32")
    return [
        f"{opcode[0]} {partial}, {first}, {second}",
        f"{opcode[0]} {result}, {partial}, {third}",
    ]


def _pass_nan_on(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    if len(operands) > 3:
        return _two_at_a_time(opcode, operands, new)
    (result, first, second), is_nan, number = operands, new("pred"), new("f32")
    return [
        f"setp.nan.f32 {is_nan}, {first}, {second}",
        f"{opcode[0].replace('.NaN', '')} {number}, {first}, {second}",
        f"selp.f32 {result}, 0f7FFFFFFF, {number}, {is_nan}",
    ]


def _then_at_least_zero(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    result, type_ = operands[0], opcode["type"]
    bits = "b16" if type_.endswith("16") else "b32"
    zero, maximum = new(bits), "max.NaN" if "f" in type_ else "max"
    return [
        f"{opcode[0].replace('.relu', '')} {', '.join(operands)}",
        f"mov.{bits} {zero}, 0",
        f"{maximum}.{type_} {result}, {result}, {zero}",
    ]


def _widened(type_: str, operands: list[str], new: Registers) -> tuple[list[str], str]:
    """The steps that turn 16-bit floats into f32, and the list of those."""
    wide = {new("f32"): operand for operand in operands}
    return [f"cvt.f32.{type_} {name}, {narrow}" for name, narrow in wide.items()], ", ".join(wide)


def _mixed_precision(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    result, *narrow, last = operands
    steps, wide = _widened(opcode[2], narrow, new)
    return [*steps, f"{opcode[1]} {result}, {wide}, {last}"]


def _from_float(template: str) -> Replacement:
    """For an instruction whose operands are bfloats, and whose result is something else."""

    def replace(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
        steps, wide = _widened("bf16", operands[1:], new)
        return [*steps, f"{opcode.expand(template)} {operands[0]}, {wide}"]

    return replace


def _through_float(template: str) -> Replacement:
    """For an instruction whose result, of its operands' type, is not changed by rounding twice."""

    def replace(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
        type_, result = opcode["type"], new("f32")
        steps, wide = _widened(type_, operands[1:], new)
        steps.append(f"{opcode.expand(template)} {result}, {wide}")
        return [*steps, f"cvt.rn.{type_}.f32 {operands[0]}, {result}"]

    return replace


def _rounded_once(result: str, name: str, types: str, sources: str, new: Registers) -> list[str]:
    """Goes through an f32 that is odd if it is inexact, which keeps the second rounding right."""
    down, up, odd, is_inexact = new("f32"), new("f32"), new("b32"), new("pred")
    return [
        *(
            f"{name}.{how}.{types} {to}, {sources}"
            for how, to in (("rm", down), ("rp", up), ("rz", odd))
        ),
        f"setp.ne.f32 {is_inexact}, {down}, {up}",
        f"@{is_inexact} or.b32 {odd}, {odd}, 1",
        f"cvt.rn.bf16.f32 {result}, {odd}",
    ]


def _bfloat_fma(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    steps, wide = _widened("bf16", operands[1:], new)
    return steps + _rounded_once(operands[0], "fma", "f32", wide, new)


def _to_bfloat(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    if opcode[1] == "f16":
        steps, wide = _widened("f16", operands[1:], new)
        return [*steps, f"cvt.rn.bf16.f32 {operands[0]}, {wide}"]
    return _rounded_once(operands[0], "cvt", f"f32.{opcode[1]}", operands[1], new)


def _bfloat_as_fma(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    result, left, right = operands
    bits, copies = ("b32", 2) if opcode["pair"] else ("b16", 1)
    constant = new(bits)
    value, order = {
        "add": ("3F80", (left, constant, right)),  # 1
        "sub": ("BF80", (right, constant, left)),  # -1
        "mul": ("8000", (left, right, constant)),  # -0
    }[opcode[1]]
    return [
        f"mov.{bits} {constant}, 0x{value * copies}",
        f"fma.rn.bf16{opcode['pair']} {result}, {', '.join(order)}",
    ]


def _bfloat_sign(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    name, mask = ("xor", "0x8000") if opcode[1] == "neg" else ("and", "0x7FFF")
    return [f"{name}.b16 {', '.join(operands)}, {mask}"]


def _bfloat_to_float(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    (result, source), zero = operands, new("b16")
    steps = [f"mov.b16 {zero}, 0", f"mov.b32 {result}, {{{zero}, {source}}}"]
    return steps + [f"cvt.ftz.f32.f32 {result}, {result}"] * ("ftz" in opcode[0])


def _float_to_bfloat(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    (result, source), bits, is_odd, is_nan = operands, new("b32"), new("b32"), new("pred")
    return [
        f"mov.b32 {bits}, {source}",
        f"setp.nan.f32 {is_nan}, {bits}, {bits}",
        f"bfe.u32 {is_odd}, {bits}, 16, 1",
        f"add.u32 {bits}, {bits}, {is_odd}",  # a tie goes to the even neighbour
        f"add.u32 {bits}, {bits}, 0x7FFF",
        f"selp.b32 {bits}, 0x7FFF0000, {bits}, {is_nan}",
        f"mov.b32 {{{new('b16')}, {result}}}, {bits}",
    ]


def _bfloat_atomic_add(opcode: re.Match[str], operands: list[str], new: Registers) -> list[str]:
    result, address, value = operands[:3]
    bits = "b32" if opcode["pair"] else "b16"
    guess, found, total, is_stale = new(bits), new(bits), new(bits), new("pred")
    return [
        f"mov.{bits} {found}, 0",
        f"$retry: mov.{bits} {guess}, {found}",
        f"add.rn.bf16{opcode['pair']} {total}, {guess}, {value}",
        f"{opcode[1]}.cas.{bits} {found}, {address}, {guess}, {total}",
        f"setp.ne.{bits} {is_stale}, {found}, {guess}",
        f"@{is_stale} bra $retry",
        f"mov.{bits} {result}, {found}",
    ]


_ANY = r"(?:\.[\w:]+)*"
_NEVER = 10_000
# Each row is an opcode, what replaces it, and the first architecture that has it. The first row
# that applies is taken.
REPLACEMENTS: list[tuple[str, Replacement, int]] = [
    # Some versions of libnvvm write this under ftz=True, which is about `float` alone.
    (rf"((?:add|sub|mul|fma|setp){_ANY})\.ftz({_ANY}\.bf16(?:x2)?)", _renamed(r"\1\2"), _NEVER),
    (rf"(?:add|sub|mul|fma){_ANY}\.f(?P<bits>32)x2", _split_pair, 100),
    (rf"((?:ld|st){_ANY})\.(v8\.[bfsu]32|v4\.[bfsu]64)", _split_wide_access, 100),
    (rf"((?:add|sub|fma){_ANY}\.f32)\.(b?f16)", _mixed_precision, 100),
    (r"(?:min|max)(?:\.ftz)?\.NaN(?:\.ftz)?\.f32", _pass_nan_on, 80),
    (r"(?:min|max)(?:\.ftz|\.NaN)*\.f32", _two_at_a_time, 100),
    # Integers.
    (
        r"(?:min|max)(?=.*\.relu)(?:\.relu)?\.(?P<type>s32|s16x2)(?:\.relu)?",
        _then_at_least_zero,
        90,
    ),
    (r"(?:add|min|max)\.[su](?P<bits>16)x2", _split_pair, 90),
    # The memory model: a stronger fence and a wider scope do as well.
    (r"fence\.(?:acquire|release)\.(\w+)", _renamed(r"fence.acq_rel.\1"), 90),
    (rf"((?:atom|red|ld|st|fence){_ANY})\.cluster({_ANY})", _renamed(r"\1.gpu\2"), 90),
    # What sm_90 added for bfloat.
    (rf"(atom{_ANY})\.add\.noftz\.bf16(?P<pair>x2|)", _bfloat_atomic_add, 90),
    (r"(add|sub|mul)(?:\.rn)?\.bf16(?P<pair>x2|)", _bfloat_as_fma, 90),
    (rf"(?:setp|ex2|tanh){_ANY}\.bf(?P<bits>16)x2", _split_pair, 90),
    (r"(setp\.\w+)\.bf16", _from_float(r"\1.f32"), 90),
    (rf"((?:ex2|tanh){_ANY})\.(?P<type>bf16)", _through_float(r"\1.f32"), 90),
    (r"(cvt\.r\wi)\.bf16\.(?P<type>bf16)", _through_float(r"\1.f32.f32"), 90),
    (r"cvt(?:\.rn)?\.f16\.bf16", _from_float("cvt.rn.f16.f32"), 90),
    (r"(cvt(?:\.r\wi)?\.(?:f64|[su]\d+))\.bf16", _from_float(r"\1.f32"), 90),
    (r"cvt(?:\.rn)?\.bf16\.(f16|f64|[su]\d+)", _to_bfloat, 90),
    (r"cvt\.ftz\.f32\.bf16", _bfloat_to_float, 90),
    # What sm_80 added for 16-bit floats.
    (
        rf"(?:fma|cvt){_ANY}\.relu(?:\.ftz)?\.(?P<type>b?f16(?:x2)?)(?:\.f32)?",
        _then_at_least_zero,
        80,
    ),
    (r"cvt\.rn\.b?f16x2\.f32", _split_pair_conversion, 80),
    (rf"(?:(?:min|max){_ANY}\.b?|(?:fma\.rn|neg|abs)\.b)f(?P<bits>16)x2", _split_pair, 80),
    (r"((?:min|max)(?:\.ftz|\.NaN)*)\.(?P<type>b?f16)", _through_float(r"\1.f32"), 80),
    (r"fma\.rn\.bf16", _bfloat_fma, 80),
    (r"(neg|abs)\.bf16", _bfloat_sign, 80),
    (r"cvt\.f32\.bf16", _bfloat_to_float, 80),
    (r"cvt\.rn\.bf16\.f32", _float_to_bfloat, 80),
]
