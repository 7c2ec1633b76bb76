"""`Kernel.ptx` and `Kernel.sass`."""

import html
import pickle
import re
import shutil

import pytest
from cuda import pathfinder
from support.compiling import SAXPY, build, case

import cudawrap as cw

SOURCE = """#include <cuda_fp16.h>
__constant__ float table[2] = {1, 2};
__device__ int only_for_other;
__device__ __noinline__ float cube(float x) { return x * x * x; }
__global__ void wanted(float *p, const __half *h) {
    p[0] = cube(p[1]) * table[1];  // </pre><script>é
    p[2] = __half2float(h[0]);
}
__global__ void other(int *p) { *p = only_for_other; }
"""


@pytest.fixture(scope="module")
def module():
    return build(("cell", SOURCE), lineinfo=True)


def quote_before(listing, instruction):
    return re.findall(r"(?m)^// (.*)", listing[: listing.rindex(instruction)])[-1]


def test_ptx_is_one_kernel_with_what_it_uses_and_compiles(module):
    ptx = module["wanted"].ptx
    assert "other" not in ptx
    assert list(build(ptx)) == ["wanted"]
    assert "cube" not in module["other"].ptx
    assert list(build(module["other"].ptx)) == ["other"]


def test_sass_is_one_kernel_and_then_what_it_calls(module):
    sass = module["wanted"].sass
    assert re.findall(r"(?m)^(\w+):", sass) == ["_Z6wantedPfPK6__half", "_Z4cubef"]
    assert "NOP" not in sass
    assert "FMUL" not in module["other"].sass


@pytest.mark.parametrize(
    ("form", "cube", "convert"),
    [("ptx", "st.param.f32 \t[func", "cvt.f32"), ("sass", "RET", "HADD2")],
)
def test_source_lines_stand_before_their_code(module, form, cube, convert):
    listing = getattr(module["wanted"], form)
    assert quote_before(listing, cube).startswith("cell:4:  __device__ __noinline__ float cube")
    assert quote_before(listing, convert) == "cell:7:  p[2] = __half2float(h[0]);"


def test_lines_of_ir_and_of_a_function_inlined_from_another_source():
    kernel = build(case("link_main"), case("link_helper"), lineinfo=True)["k"]
    assert quote_before(kernel.ptx, "mul.f32").startswith("link_helper.ll:6:  %r = fmul")
    assert quote_before(kernel.sass, "FMUL").startswith("link_helper.ll:6:  %r = fmul")
    assert quote_before(kernel.sass, "STG").startswith("link_main.ll:10:  store")


def test_lines_are_those_that_were_compiled(tmp_path):
    (tmp_path / "put.h").write_bytes(b"__device__ __noinline__ void put(int *p) {\r\n*p = 7; }\r\n")
    (tmp_path / "k.cu").write_text('#include "put.h"\n__global__ void k(int *p) { put(p); }')
    kernel = build(tmp_path / "k.cu", lineinfo=True)["k"]
    shutil.rmtree(tmp_path)
    assert "// put.h:2:  *p = 7; }\n" in kernel.ptx
    assert "// k.cu:2:  __global__ void k(int *p) { put(p); }\n" in kernel.ptx


def test_without_line_information_there_are_no_quotes():
    assert not re.search(r"// \S+:\d+:", build(SAXPY)["saxpy"].ptx)


def test_each_linked_source_keeps_its_own_ptx():
    linked = build(SAXPY, "template <int N> __global__ void put(int *p) { *p = N; }")
    assert list(build(linked["put<3>"].ptx)) == ["put<3>"]
    assert list(build(linked["saxpy"].ptx)) == ["saxpy"]


def test_ptx_as_people_write_it():
    text = """/* .entry b() { */ .version 8.0
    .target sm_80
    .address_size 64
    .entry a() .pragma "nounroll"; { { ret; } } // }
    .entry ab() { trap; }"""
    kernels = build(text)
    assert "trap" not in kernels["a"].ptx
    assert list(build(kernels["a"].ptx)) == ["a"]
    assert list(build(kernels["ab"].ptx)) == ["ab"]


def test_a_cubin_has_sass_but_no_ptx(module):
    kernel = build(module.cubin)["wanted"]
    assert "FMUL" in kernel.sass
    with pytest.raises(cw.Error, match="has no PTX"):
        _ = kernel.ptx


@pytest.mark.parametrize(("form", "instruction"), [("ptx", "mul.f32"), ("sass", "FMUL")])
def test_a_notebook_gets_the_same_text_highlighted(module, form, instruction):
    listing = getattr(module["wanted"], form)
    shown = listing._repr_html_()
    assert f">{instruction}</span>" in shown
    assert "<script>" not in shown
    assert html.unescape(re.sub("<[^>]*>", "", shown)) == listing
    assert type(pickle.loads(pickle.dumps(listing))) is str


def test_a_missing_or_failing_disassembler_says_how_to_install_one(module, monkeypatch):
    monkeypatch.setattr(pathfinder, "find_nvidia_binary_utility", lambda name: None)
    for found, cause in (shutil.which("false"), "could not read"), (None, "was not found"):
        monkeypatch.setattr(shutil, "which", lambda name, path, found=found: found)
        with pytest.raises(cw.Error, match=f"{cause}.*pip install.*nvidia-cuda-nvdisasm"):
            _ = module["wanted"].sass
