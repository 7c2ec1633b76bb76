"""Small functions of modern IR, one for each operation and type, and what the CPU makes of them."""

import ctypes
import functools
import itertools
import re
from typing import NamedTuple

import llvmlite.binding as llvm
import ml_dtypes
import numpy as np

import cudawrap as cw

INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
FLOATS = {"half": np.float16, "bfloat": ml_dtypes.bfloat16, "float": np.float32, "double": float}
DTYPES = {name: np.dtype(type_) for name, type_ in (INTEGERS | FLOATS).items()}
SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
COUNT = 4096

# A body makes %r of %a, %b and %c. T is their type, R the result's, and I, B and F are i32, i1
# and float, all with the same lanes. S is one lane of T, and E one of R. `T #1` is a constant,
# and `@name(` an intrinsic that is overloaded on T.
_PREDICATES = "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno"
_APPROXIMATE = "sin cos tan exp exp2 exp10 log log2 log10 tanh atan"
_TO_BYTE = "%r = sext B %p to R"


def _calls(names, operands="T %a"):
    return {name: f"%r = call T @{name}({operands})" for name in names.split()}


def _reductions(names):
    call = "%s = call S @vector.reduce.{}(T %a)\n%r = insertelement T %b, S %s, i32 0"
    return {f"reduce.{name}": call.format(name) for name in names.split()}


_INTEGER_BODIES = {
    **{op: f"%r = {op} T %a, %b" for op in ("add", "sub", "mul", "and", "or", "xor")},
    **{
        op: f"%m = and T %b, #6\n%n = or T %m, #1\n%r = {op} T %a, %n"
        for op in ("udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr")
    },
    **{f"{op}.constant": f"%r = {op} T %a, #7" for op in ("add", "mul", "sdiv", "udiv")},
    **_calls("smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat", "T %a, T %b"),
    **_calls("ctpop bitreverse bswap"),
    **_calls("abs ctlz cttz", "T %a, i1 false"),
    **_calls("fshl fshr", "T %a, T %b, T %c"),
    **_reductions("add mul and or xor smin smax umin umax"),
    **{
        f"{name}.{inner}": f"%m = {first}\n%r = call T @{name}(T %m, T {last})"
        for name, last in (("smin", "%c"), ("smax", "#0"), ("umax", "%c"))
        for inner, first in (
            ("add", "add T %a, %b"),
            ("smin", "call T @smin(T %a, T %b)"),
            ("smax", "call T @smax(T %a, T %b)"),
            ("relu", "call T @smax(T %a, T #0)"),
        )
    },
    **{
        f"{op}.overflow": f"%s = call {{T, B}} @{op}.with.overflow(T %a, T %b)\n"
        "%v = extractvalue {T, B} %s, 0\n%p = extractvalue {T, B} %s, 1\n"
        "%r = select B %p, T %c, T %v"
        for op in ("sadd", "uadd", "ssub", "usub", "smul", "umul")
    },
    **{
        name: f"%n = and T %b, #7\n%r = call T @{name}(T %a, T %n)"
        for name in ("sshl.sat", "ushl.sat")
    },
    **{name: f"%r = call T @{name}.{{T}}(T %a, T %b)" for name in ("scmp", "ucmp")},
    "negate": "%r = sub T #0, %a",
    "multiply.add": "%m = mul T %a, %b\n%r = add T %m, %c",
    "select": "%p = icmp slt T %a, %b\n%r = select B %p, T %c, T %a",
    "freeze": "%r = freeze T %a",
}
_FLOAT_BODIES = {
    **{op: f"%r = {op} T %a, %b" for op in ("fadd", "fsub", "fmul", "fdiv", "frem")},
    **{f"{op}.constant": f"%r = {op} T %a, #1.5" for op in ("fadd", "fmul", "fdiv")},
    **_calls("fabs sqrt floor ceil trunc rint nearbyint round roundeven canonicalize"),
    **_calls("minnum maxnum minimum maximum minimumnum maximumnum copysign", "T %a, T %b"),
    **_calls("fma", "T %a, T %b, T %c"),
    **{f"~{name}": body for name, body in _calls(_APPROXIMATE).items()},
    **{f"~{name}.fast": f"%r = call afn T @{name}(T %a)" for name in ("exp2", "tanh", "sqrt")},
    **_reductions("fmin fmax fminimum fmaximum"),
    **{
        f"{name}.twice": f"%m = call T @{name}(T %a, T %b)\n%r = call T @{name}(T %m, T %c)"
        for name in ("minnum", "maxnum", "minimum", "maximum")
    },
    **{
        f"{name}.{inner}": f"%m = {first}\n%r = call {flags} T @{name}(T %m, T #0.0)"
        for name, flags in (("maxnum", "nsz"), ("maximum", ""))
        for inner, first in (("fma", "call T @fma(T %a, T %b, T %c)"), ("zero", "fneg T %a"))
    },
    "atomic.fadd": "%o = getelementptr T, T* %pr, i32 %i\nstore T %a, T* %o\n"
    "%m = atomicrmw fadd T* %o, T %b monotonic\n%r = load T, T* %o",
    "saturate": "%m = call T @maxnum(T %a, T #0.0)\n%r = call T @minnum(T %m, T #1.0)",
    "maxnum.fabs": "%m = call T @fabs(T %a)\n%n = call T @fabs(T %b)\n"
    "%o = call T @maxnum(T %m, T %n)\n%r = call T @maxnum(T %o, T %c)",
    **{
        f"select.{name}": f"%p = fcmp {name} T %a, %b\n%r = select B %p, T %c, T %a"
        for name in _PREDICATES.split()
    },
    "select.max": "%p = fcmp ogt T %a, #0.0\n%r = select B %p, T %a, T #0.0",
    "select.min": "%p = fcmp ult T %a, #2.0\n%r = select B %p, T %a, T #2.0",
    "step": "%p = fcmp olt T %a, %b\n%r = uitofp B %p to T",
    "fneg": "%r = fneg T %a",
    "~fmuladd": "%m = call T @fabs(T %c)\n%r = call T @fmuladd(T %a, T %a, T %m)",
    "~pow": "%r = call T @pow(T %a, T #1.5)",
    "~powi": "%r = call T @llvm.powi.{T}.i32(T %a, i32 3)",
    "ldexp": "%r = call T @llvm.ldexp.{T}.{I}(T %a, I #3)",
    "frexp": "%s = call {T, I} @llvm.frexp.{T}.{I}(T %a)\n%r = extractvalue {T, I} %s, 0",
    "modf": "%s = call {T, T} @modf(T %a)\n%r = extractvalue {T, T} %s, 0",
    "~sincos": "%s = call {T, T} @sincos(T %a)\n%r = extractvalue {T, T} %s, 1",
    "reduce.fadd": "%s = call S @vector.reduce.fadd(S 1.0, T %a)\n"
    "%r = insertelement T %b, S %s, i32 0",
    "fpclass": "%p = call B @is.fpclass(T %a, i32 612)\n%r = select B %p, T %b, T %c",
}


def _conversions(source, result):
    """The bodies that turn one type into another."""
    wider = DTYPES[result].itemsize - DTYPES[source].itemsize
    if source in INTEGERS:
        casts = ["sitofp", "uitofp"] if result in FLOATS else ["sext", "zext"]
        casts = ["trunc"] if result in INTEGERS and wider < 0 else casts
        return {cast: f"%r = {cast} T %a to R" for cast in casts}
    if result in INTEGERS:
        small = "%m = call T @fabs(T %a)\n%n = call T @minnum(T %m, T #100.0)\n"
        bodies = {cast: f"{small}%r = {cast} T %n to R" for cast in ("fptosi", "fptoui")}
        bodies |= {
            name: f"{small}%r = call R @llvm.{name}.{{R}}.{{T}}(T %n)"
            for name in ("lround", "lrint") * (result in ("i32", "i64"))
        }
        bodies |= {
            name: f"%r = call R @llvm.{name}.{{R}}.{{T}}(T %a)"
            for name in ("fptosi.sat", "fptoui.sat")
        }
        return bodies | {"mask": f"%p = fcmp olt T %a, %b\n{_TO_BYTE}"}
    if not wider:
        return {"convert": "%m = fpext T %a to F\n%r = fptrunc F %m to R"}
    cast = "fpext" if wider > 0 else "fptrunc"
    each = "".join(f"%{new} = {cast} T %{old} to R\n" for new, old in ("xa", "yb", "zc"))
    return {
        cast: f"%r = {cast} T %a to R",
        "relu": f"{each}%r = call nsz R @llvm.maxnum.{{R}}(R %x, R #0.0)",
        "relu.first": f"%m = call nsz T @maxnum(T %a, T #0.0)\n%r = {cast} T %m to R",
        "fsub": f"{each}%r = fsub R %x, %y",
        "fma": f"{each}%r = call R @llvm.fma.{{R}}(R %x, R %y, R %z)",
    }


class Case(NamedTuple):
    operation: str  # begins with ~ if the last bits may differ
    source: str
    result: str
    lanes: int  # 0 for a scalar
    body: str

    @property
    def name(self):
        words = (self.operation.lstrip("~"), self.source, self.result, f"x{self.lanes}")
        return "_".join(words).replace(".", "_")

    def _type(self, scalar):
        return f"<{self.lanes} x {scalar}>" if self.lanes else scalar

    @property
    def header(self):
        source, result = self._type(self.source), self._type(self.result)
        return f"void @{self.name}({source}* %pa, {source}* %pb, {source}* %pc, {result}* %pr)"

    def instructions(self):
        """Reads element %i of %pa, %pb and %pc, and writes that of %pr."""
        scalars = {"T": self.source, "R": self.result, "I": "i32", "B": "i1", "F": "float"}
        lines = [
            f"%q{x} = getelementptr T, T* %p{x}, i32 %i\n%{x} = load T, T* %q{x}" for x in "abc"
        ]
        lines += [self.body, "%qr = getelementptr R, R* %pr, i32 %i\nstore R %r, R* %qr"]
        text = re.sub(r"@(?!llvm)([\w.{}]+)\(", r"@llvm.\1.{T}(", "\n".join(lines))
        for letter, scalar in scalars.items():
            suffix = f"v{self.lanes}" * bool(self.lanes) + SUFFIXES.get(scalar, scalar)
            text = text.replace(f"{{{letter}}}", suffix)
        text = re.sub(r"([TRI]) ([^#\n(TRI]*)#([\d.]+)", self._constant(scalars), text)
        types = {letter: self._type(scalar) for letter, scalar in scalars.items()}
        return re.sub(r"\b[TRIBFS]\b", lambda found: types.get(found[0], self.source), text)

    def _constant(self, scalars):
        def spell(found):
            lanes = ", ".join([f"{scalars[found[1]]} {found[3]}"] * self.lanes)
            return f"{found[1]} {found[2]}{f'<{lanes}>' if lanes else found[3]}"

        return spell


def _can_run(case):
    """Some are invalid, and LLVM's code for the CPU fails on others."""
    left_out = "bswap_i8", "modf_half", "lround_bfloat", "lrint_bfloat"
    misfit = "atomic" if case.lanes else "reduce"
    return not case.name.startswith(left_out) and misfit not in case.operation


def cases(lane_counts=(0, 2, 4, 8)):
    for source, result, lanes in itertools.product(DTYPES, DTYPES, lane_counts):
        own = _INTEGER_BODIES if source in INTEGERS else _FLOAT_BODIES
        for operation, body in (own if source == result else _conversions(source, result)).items():
            if _can_run(case := Case(operation, source, result, lanes, body)):
                yield case


def _declared(text):
    calls = re.findall(r"call (?:afn |nsz | )*([^@\n]+)(@llvm[\w.]+)\((.*)\)", text)
    types = r"(?:^|, )(<\d.*?>|\w+) (?:<.*?>)?"
    lines = {f"declare {r}{name}({', '.join(re.findall(types, args))})" for r, name, args in calls}
    return "\n".join([text, *sorted(lines), ""])


def kernels(chosen, modern=True):
    """Unless it is `modern`, the old reader takes the text, if it knows the operations."""
    return "@modern = addrspace(1) global ptr null\n" * modern + _declared(
        "".join(
            f"define ptx_kernel {case.header} {{\n"
            "%i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()\n"
            f"{case.instructions()}\nret void\n}}\n"
            for case in chosen
        )
    )


# LLVM's code for the CPU calls the first two, which not every C library has. Its own fma of
# bfloats rounds twice; this one moves a sum off a tie, towards what the addition lost.
_RUNTIME = """
define bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %tie = add i32 %bits, %odd
  %sum = add i32 %tie, 32767
  %top = lshr i32 %sum, 16
  %nan = fcmp uno float %x, %x
  %chosen = select i1 %nan, i32 32704, i32 %top
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}
define bfloat @__truncdfbf2(double %x) {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %ratio = fdiv double %back, %x
  %larger = fcmp ogt double %ratio, 1.0
  %inexact = fcmp one double %back, %x
  %bits = bitcast float %near to i32
  %step = zext i1 %larger to i32
  %cut = sub i32 %bits, %step
  %last = zext i1 %inexact to i32
  %odd = or i32 %cut, %last
  %float = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %float)
  ret bfloat %result
}
define bfloat @exact_fma(bfloat %a, bfloat %b, bfloat %c) {
  %x = fpext bfloat %a to double
  %y = fpext bfloat %b to double
  %z = fpext bfloat %c to double
  %product = fmul double %x, %y
  %sum = fadd double %product, %z
  %kept = fsub double %sum, %product
  %lost = fsub double %z, %kept
  %rest = fsub double %sum, %z
  %also = fsub double %product, %rest
  %error = fadd double %lost, %also
  %ratio = fdiv double %error, %sum
  %more = fcmp ogt double %ratio, 0.0
  %less = fcmp olt double %ratio, 0.0
  %up = select i1 %more, double 0x3FF0000000000004, double 1.0
  %scale = select i1 %less, double 0x3FEFFFFFFFFFFFF8, double %up
  %moved = fmul double %sum, %scale
  %result = fptrunc double %moved to bfloat
  ret bfloat %result
}
"""


@functools.cache
def inputs(type_):
    """Three arrays: every triple of some special values, then random bits and moderate numbers."""
    dtype, random = DTYPES[type_], np.random.default_rng(1)
    if type_ in INTEGERS:
        special = [0, 1, -1, 7, np.iinfo(dtype).min, np.iinfo(dtype).max]
        special += [np.iinfo(dtype).max // 256 * 129 // 2 + n for n in (0, 65, 66)]
    else:
        limits = ml_dtypes.finfo(dtype)
        special = [0.0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan, limits.max, limits.tiny / 2]
    arrays = random.integers(0, 256, (3, COUNT * dtype.itemsize), np.uint8).view(dtype)
    with np.errstate(all="ignore"):
        arrays[arrays != arrays] = special[6]  # a signalling NaN may give anything
    arrays[:, COUNT // 2 :] = random.normal(0, 20, (3, COUNT // 2)).astype(dtype)
    triples = np.array(list(itertools.product(special, repeat=3)), dtype).T
    arrays[:, : triples.shape[1]] = triples
    return arrays


def _aligned(array):
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype)
    copy[...] = array
    return copy


def on_cpu(chosen):
    """Each case's result, from LLVM's code for this processor."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for library in ("libm.so.6", "libgcc_s.so.1"):
        llvm.load_library_permanently(library)
    # LLVM has trouble with some vectors here, whose lanes are independent but in a reduction.
    chosen = [case._replace(lanes=case.lanes * ("reduce" in case.operation)) for case in chosen]
    text = "".join(
        f"define {case.header} {{\nentry: br label %loop\n"
        f"loop: %i = phi i32 [0, %entry], [%next, %loop]\n{case.instructions()}\n"
        f"%next = add i32 %i, 1\n%more = icmp ult i32 %next, {COUNT // (case.lanes or 1)}\n"
        "br i1 %more, label %loop, label %end\nend: ret void\n}\n"
        for case in dict.fromkeys(chosen)
    )
    text = text.replace("@llvm.fma.bf16", "@exact_fma")
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_declared(text) + _RUNTIME), machine)
    engine.finalize_object()
    signature, results = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4), []
    for case in chosen:
        arrays = list(map(_aligned, [*inputs(case.source), np.zeros(COUNT, DTYPES[case.result])]))
        signature(engine.get_function_address(case.name))(*(each.ctypes.data for each in arrays))
        results.append(arrays[3])
    return results


def on_gpu(module, case):
    result = cw.zeros(COUNT * DTYPES[case.result].itemsize, np.uint8)
    arrays = [cw.to_device(each.view(np.uint8)) for each in inputs(case.source)]
    module[case.name].with_signature("void*, void*, void*, void*")[COUNT // (case.lanes or 1), 1](
        *arrays, result
    )
    return result.get().view(DTYPES[case.result])


def difference(case, got, expected):
    """Describes the first wrong element; empty if there is none."""
    with np.errstate(all="ignore"):
        wrong = got != expected
        if case.result in FLOATS:
            wide, exact = got.astype(float), expected.astype(float)
            # A GPU's atomic addition of floats flushes denormals.
            if case.operation.startswith("~") or case.name.startswith("atomic_fadd_float"):
                limits = ml_dtypes.finfo(got.dtype)
                wrong &= ~np.isclose(wide, exact, 8 * float(limits.eps), 4 * float(limits.tiny))
            elif not re.search("min|max|relu|saturate", case.operation):  # may give either zero
                wrong |= np.signbit(wide) != np.signbit(exact)
            wrong &= ~(np.isnan(wide) & np.isnan(exact))
    if not wrong.any():
        return ""
    at = wrong.argmax()
    operands = inputs(case.source)[:, at].tolist()
    return f"{case.name}{operands} is {got[at]}, not {expected[at]} ({wrong.sum()} wrong)"
