"""Line information for IR that has no debug metadata."""

import re

import pytest
from support.compiling import IR, SAXPY, build, case, llvmlite_saxpy

import cudawrap as cw


def lines_of(module, instruction):
    """The source line of each such instruction in the PTX."""
    places = re.findall(r"\.loc\s+\d+ (\d+)((?:(?!\.loc\s).)*)", module.ptx, re.S)
    return [int(line) for line, code in places for _ in range(code.count(instruction))]


def line_with(text, words):
    return text.count("\n", 0, text.index(words)) + 1


@pytest.mark.parametrize("name", ["saxpy", "saxpy_bare", "opaque_pointers"])
def test_instructions_get_their_own_lines(name):
    module = build(case(name), lineinfo=True)
    assert lines_of(module, "st.global") == [line_with(case(name).read_text(), "  store ")]
    assert f'"{case(name)}"' in module.ptx
    assert ", debug" not in module.ptx


def test_the_layout_of_the_text_does_not_matter():
    text = """@s = constant [9 x i8] c"define { "
    @table = addrspace(1) global [4 x i32] zeroinitializer
    define { i32, i32 } @pair(i32 %a) { %p = insertvalue { i32, i32 } { i32 1, i32 2 }, i32 %a, 0
      ret { i32, i32 } %p }
    define ptx_kernel void @k(i32* %"store =",
                              i32 %n)
    { "ret": %both = tail call { i32, i32 }
        @pair(i32 %n) ; store, in a comment
      extractvalue { i32, i32 } %both, 0
      switch i32 %0, label %2 [ i32 7, label %1
                                i32 9, label %add ]
    1: store volatile i32 1, i32 addrspace(1)*
        getelementptr inbounds ([4 x i32], [4 x i32] addrspace(1)* @table, i32 0, i32 1)
      br label %2
    add: %old = atomicrmw volatile add i32* %"store =", i32 5 monotonic br label %2
    2: ret void }"""
    module = build(text, lineinfo=True)
    assert lines_of(module, "st.volatile") == [12]
    assert lines_of(module, "atom.") == [15]


@pytest.mark.parametrize("name", ["clang14", "clang23"])
def test_clangs_ir_gives_the_same_code(name):
    def instructions(**options):
        ptx = build(IR / f"clang/{name}.ll", **options).ptx
        return sorted(re.findall(r"(?m)^\t([a-z][\w.]+)", ptx))

    assert instructions(lineinfo=True) == instructions()


def test_a_math_functions_code_has_the_line_of_its_call():
    pytest.importorskip("llvmlite")
    text = str(llvmlite_saxpy())
    assert lines_of(build(text, lineinfo=True), "ex2.") == [
        line_with(text, 'call float @"llvm.exp')
    ]


def test_each_linked_source_is_a_file_and_own_metadata_stays():
    module = build(('a "é" {b}', SAXPY), case("debug_info"), lineinfo=True)
    assert re.findall(r'\.file\s+\d "(.*)"', module.ptx) == [r"a '\303\251' {b}", "./k.py"]
    assert ".loc\t2 42 3" in module.ptx


@pytest.mark.parametrize("name", ["syntax_error", "bad_phi"])
def test_errors_are_those_of_a_compile_without_lines(name):
    def message(**options):
        with pytest.raises(cw.CompileError) as caught:
            build(case(name), **options)
        return str(caught.value)

    assert message(lineinfo=True) == message()


def test_ir_is_optimised_together_with_cxx():
    caller = 'extern "C" __device__ float triple(float);'
    caller += "__global__ void k(float *p) { *p = triple(*p); }"
    module = build(caller, case("link_helper"), lto=True, lineinfo=True)
    assert "call" not in module.ptx
    assert lines_of(module, "mul.f32") == [6]
