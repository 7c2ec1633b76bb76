"""Modern IR compiles for every GPU, and the PTX for the oldest gives the values that the CPU does.

These are the cases that need a replacement or a stand-in; tests/sweep_ir.py has them all.
"""

import re

import numpy as np
import pytest
from support import generated_ir
from support.compiling import build, kernel_ir

import cudawrap as cw
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.ir.retarget import retarget

GROUPS = {
    "clamps": r"(smin_relu|smax_smin|add|umin)_(i16|i32)_\2_x[02]",
    "bfloat arithmetic": r"(fadd|fsub|fmul|fma|fneg|floor|maxnum|atomic_fadd)_bfloat_bfloat_x[02]",
    "bfloat comparisons": r"select_(olt|une|uno)_bfloat_bfloat_x[02]",
    "bfloat conversions": r"([su]itofp|fpto[su]i|fpext|fptrunc|convert)_(bfloat_.*|.*_bfloat)_x2",
    "extremes": r"(maxnum_twice|maxnum_fma|reduce_fminimum)_(half|float)_\2_x2",
    "mixed precision": r"(fsub|fma)_(half|bfloat)_float_x0",
    "wide vectors": r"fmul_(float_float_x8|double_double_x4)",
    "long conversions": r"fpext_(float_double_x8|(half|bfloat)_(float|double)_x16)",
    "intrinsics": r"(bswap_i32_i32|[su]mul_overflow_i(8_i8|64_i64)|l(round|rint)_float_i32"
    r"|(powi|ldexp|modf|sincos|canonicalize)_float_float)_x[04]",
}
CASES = list(generated_ir.cases((0, 2, 4, 8, 16)))


@pytest.mark.parametrize("arch", [75, 80])
@pytest.mark.parametrize("group", GROUPS)
def test_values(on_fake, group, arch):
    cases = [case for case in CASES if re.fullmatch(GROUPS[group], case.name)]
    module = build(generated_ir.kernels(cases), arch=arch, fma=False)
    assert len(module.kernels) == len(cases) > 1
    if not on_fake and cw.current_device().compute_capability >= divmod(arch, 10):
        module = cw.compile(module.ptx)
        for case, expected in zip(cases, generated_ir.on_cpu(cases), strict=True):
            assert generated_ir.difference(case, generated_ir.on_gpu(module, case), expected) == ""


@pytest.mark.parametrize("arch", [75, 90, 120])
def test_bfloat_under_ftz(arch):
    cases = [case for case in CASES if re.fullmatch(r"(fadd|step)_bfloat_bfloat_x[02]", case.name)]
    assert len(build(generated_ir.kernels(cases), arch=arch, ftz=True, fma=False).kernels) == 4


def test_neighbouring_accesses_with_a_gap(on_fake):
    """libnvvm joins them into one of 256 bits, in which an element is left out."""
    kept, pointer = [0, 1, 2, 3, 4, 6, 7], "ptr addrspace(1)"
    alignments = dict.fromkeys(kept, 4) | {0: 32}
    body = [
        f"%{array}{i} = getelementptr float, {pointer} %{array}, i32 {i}\n"
        f"{access.format(i)}, {pointer} %{array}{i}, align {alignments[i]}"
        for array, access in (("x", "%v{} = load float"), ("y", "store float %v{}"))
        for i in kept
    ]
    module = build(kernel_ir(f"{pointer} noalias %x, {pointer} noalias %y", *body), arch=75)
    y = cw.zeros(8, np.float32)
    cw.compile(module.ptx)["k"][1, 1](cw.to_device(np.arange(1, 9, dtype=np.float32)), y)
    assert on_fake or y.get().tolist() == [1, 2, 3, 4, 5, 0, 7, 8]


def test_a_gpu_keeps_what_it_has():
    clamp = "\tmin.relu.s32 \t%r1, %r2, %r3;"
    assert retarget(clamp, Arch(90)) == clamp
    assert "relu" not in retarget(clamp, Arch(89))


def test_faulty_inline_assembly_is_left_to_the_assembler():
    text = kernel_ir("ptr %p", 'call void asm sideeffect "add.bf16 %r0;", ""()')
    with pytest.raises(cw.CompileError, match=r"add\.bf16 %r0"):
        build(text, arch=75)
