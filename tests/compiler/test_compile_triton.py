"""Triton's IR, and what is particular to it: short pointers, and vectors in inline assembly."""

import functools
import runpy

import numpy as np
import pytest
from support.compiling import IR, SAXPY, build, case, kernel_ir

import cudawrap as cw

TRITON = IR / "triton"
SHORT = (
    'target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-v16:16'
    '-v32:32-n16:32:64"\n'
)


def launch(kernel, blocks, *arguments):
    """Triton adds two pointers to scratch memory, which these kernels do not use."""
    scratch = [cw.zeros(1, np.uint8)] * (len(kernel.parameters) - len(arguments))
    kernel.configure(blocks, 128, shared=100 << 10)(*arguments, *scratch)


@pytest.mark.parametrize("arch", [75, 90, 120])
def test_stored_ir_compiles(arch):
    module = build(TRITON / "transpose.ll", arch=arch)
    assert ".reqntid 128" in module.ptx
    assert "transpose" in module


def test_a_matrix_product_for_hopper_names_its_target():
    with pytest.raises(cw.CompileError, match='arch="sm_90a"'):
        build(TRITON / "matmul_half.ll")
    assert "wgmma.commit_group" in build(TRITON / "matmul_half.ll", arch="90a").ptx


def test_stored_ir_gives_numpys_results(gpu):
    x = np.random.default_rng(0).normal(size=(4, 208)).astype(np.float32)
    out = cw.zeros(x.shape, np.float32)
    launch(cw.compile(TRITON / "softmax.ll")["softmax"], 4, cw.to_device(x), out, 208)
    np.testing.assert_allclose(out.get(), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


@functools.cache
def triton_kernels():
    return runpy.run_path(str(TRITON / "kernels.py"))


@pytest.mark.parametrize(
    "name",
    [
        *["add", "softmax", "transpose", "matmul_tf32", "matmul_half", "matmul_bfloat", "scan"],
        *["sort", "histogram", "normalise", "dropout", "rectify_half", "rectify_bfloat"],
        "rectify_double",
    ],
)
def test_the_results_are_tritons_own(gpu, name):
    pytest.importorskip("triton")
    torch = pytest.importorskip("torch")
    _, types, numbers, size, blocks = triton_kernels()["CASES"][name]
    major, minor = cw.current_device().compute_capability
    theirs = triton_kernels()["compiled"](name, 10 * major + minor)
    names = {"fp16": "half", "bf16": "bfloat16", "fp32": "float", "fp64": "double", "i32": "int"}
    dtypes = [getattr(torch, names[type_]) for type_ in types.split()]
    torch.manual_seed(0)
    given = [(9 * torch.randn(1 << 14, device="cuda")).to(dtype) for dtype in dtypes[:-1]]
    expected, got = (torch.zeros(1 << 14, dtype=dtypes[-1], device="cuda") for _ in range(2))
    theirs[blocks, 1, 1](*given, expected, *numbers, size)
    module = cw.compile(theirs.asm["llir"], arch=f"{major}{minor}{'a' * (major >= 9)}")
    as_bytes = [each.view(torch.uint8) for each in (*given, got)]
    launch(module[theirs.name], blocks, *as_bytes, *numbers)
    cw.synchronize()
    assert expected.count_nonzero() >= 32
    torch.testing.assert_close(got, expected)


def test_short_pointers_to_shared_memory_keep_their_width():
    body = ["%q = getelementptr ptr addrspace(3), ptr %p, i32 3", "store i8 1, ptr %q"]
    assert "+12]" in build(SHORT + kernel_ir("ptr %p", *body)).ptx
    assert "+24]" in build(kernel_ir("ptr %p", *body)).ptx


@pytest.mark.parametrize("lto", [False, True])
def test_short_pointers_link_with_other_sources(lto):
    main = SHORT + "".join(
        line for line in case("link_main").read_text().splitlines(True) if "datalayout" not in line
    )
    assert set(build(main, case("link_helper"), SAXPY, lto=lto).kernels) == {"k", "saxpy"}


@pytest.mark.parametrize(
    "line",
    [
        "%v = load ptr addrspace(5), ptr %p",
        "store volatile i8 addrspace(4)* null, ptr %p",
        "%v = getelementptr inbounds { i32, ptr addrspace(5) }, ptr %p, i32 1",
    ],
)
def test_a_pointer_that_would_change_its_width_in_memory_is_refused(line):
    with pytest.raises(
        cw.CompileError, match=r":3: error: a pointer to address space [45] is kept"
    ):
        build(SHORT + kernel_ir("ptr %p", line))


def test_sources_that_disagree_about_a_pointer_in_memory():
    other = kernel_ir("ptr %p", "store ptr addrspace(3) null, ptr %p")
    with pytest.raises(cw.CompileError, match=r"<source 2>:2: .* address space 3 is kept"):
        build(TRITON / "softmax.ll", other)


def test_local_memory_under_short_pointers():
    body = ["%l = alloca i32", "%s = addrspacecast ptr %l to ptr addrspace(5)"]
    body += ["store i32 7, ptr addrspace(5) %s", "%v = load i32, ptr addrspace(5) %s"]
    assert "k" in build(SHORT + kernel_ir("ptr %p", *body, "store i32 %v, ptr %p"))


def test_vectors_and_halves_in_inline_assembly(on_fake):
    text = kernel_ir(
        "ptr %p",
        "%1 = load <2 x half>, ptr %p",
        '%2 = tail call <2 x half> asm "add.f16x2 $0, $1, $2;", "=r,r,r"(<2 x half> noundef %1,',
        "    <2 x half> <half 1.0, half 2.0>) nounwind, !srcloc !{i32 1}",
        '%3 = call { half, i32 } asm "mov.b32 {$0, _}, $2; mov.b32 $1, $2;", "=h,=r,r"'
        "(<2 x half> %2)",
        "%4 = extractvalue { half, i32 } %3, 0",
        "%5 = insertelement <2 x half> %2, half %4, i32 1",
        'call void asm sideeffect "st.b32 [$0+4], $1;", "l,r"(ptr %p, <2 x half> %5)',
        "store <2 x half> %2, ptr %p",
    )
    x = cw.to_device(np.float16([10, 20, 0, 0]))
    cw.compile(text, lineinfo=True)["k"][1, 1](x)
    assert on_fake or x.get().tolist() == [11, 22, 11, 11]
