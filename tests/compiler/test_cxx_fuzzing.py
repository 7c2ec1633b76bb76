"""The pass that sets host code aside takes any text, in time that grows as the text does."""

import contextlib
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_cxx_host_code import PROGRAM, SHAPES

import cudawrap as cw
from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.cxx import precompiled
from cudawrap._compiler.cxx.adapting.files import Files
from cudawrap._compiler.cxx.adapting.lessons import Lessons
from cudawrap._compiler.cxx.adapting.reports import Report
from cudawrap._compiler.cxx.adapting.rewriting import Rewriting
from cudawrap._compiler.cxx.adapting.selection import Selection
from cudawrap._compiler.cxx.definitions import Definitions

SAMPLE = SHAPES.replace("\r", "") + PROGRAM
PIECES = [
    *"(){}[]<>;:,=*&~#\"'\\\n é",
    *["/*", "*/", "//", 'R"(', "::", "<<<", "##", "\\\n", "M", "M(", "fill<", "Box", 'extern "C"'],
    *[f"\n#{name} " for name in ("if", "if 0\n", "ifdef CUFFT_A", "else\n", "endif\n", "include")],
    *["\n#define M", "\n#define M(a) ", "\n#pragma ", "\n#error "],
    *[f" {word} " for word in ("struct", "enum", "template", "typedef", "using", "namespace")],
    *[f" {word} " for word in ("operator", "const", "constexpr", "virtual", "static", "friend")],
    *[f" {word} " for word in ("__global__", "__device__", "__host__", "register", "requires")],
]
KERNEL = "template <int> __global__ void k() {}\n"
# Each gives a text of about n pieces that a careless pass would read n times.
SHAPES_OF_TEXT = {
    "functions": lambda n: "".join(f"void f{i}() {{ k<{i}><<<1, 1>>>(); }}\n" for i in range(n)),
    "chain of types": lambda n: (
        "".join(f"struct S{i} {{ S{i + 1} *p; void f(); }};" for i in range(n)) + "__device__ S0 s;"
    ),
    "chain of macros": lambda n: "".join(f"#define M{i} M{i + 1};\nM{i}\n" for i in range(n)),
    "overloads": lambda n: "__device__ void f(); void f(int) {}\n" * n,
    "conditions": lambda n: "#include <mpi.h>\n" + "#if MPI_A\n__device__ int a;\n#endif\n" * n,
    "nested bodies": lambda n: "f(" * n + ") {}" * n,
    "locals": lambda n: "void f() {" + "const int a = a; k<a><<<1, 1>>>();" * n + "}",
    **{
        f"only {text}": text.__mul__ for text in ("(", "{", "a<", "k<", "a < {} ", "/*", 'R"(', "'")
    },
}


def set_aside(text):
    """All that is done to a source before and after NVRTC; gives what NVRTC would get."""
    precompiled.leading_includes(text)
    Definitions(text).parameter_names("f", 1)
    files = Files(Source("fuzz.cu", "cuda", text.encode()), Options(), "/nowhere")
    lessons = Lessons()
    selection = Selection(files, lessons, default_device=False)
    rewriting = Rewriting(files, selection, (), "", armed=True)
    report = Report(files, selection, lessons, rewriting)
    report.log("")
    report.error_for_call("Box")
    return rewriting.edits[files.main].text


@st.composite
def damaged_sources(draw):
    text = draw(st.sampled_from([SAMPLE, ""]))
    for _ in range(draw(st.integers(1, 6))):
        start = draw(st.integers(0, len(text)))
        new = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=12)))
        text = text[:start] + new + text[start + draw(st.integers(0, 30)) :]
    return text


@given(damaged_sources())
def test_any_text_keeps_its_lines(text):
    assert set_aside(text).count("\n") == text.count("\n")


@given(damaged_sources())
def test_a_kernel_that_comes_first_is_never_lost(text):
    assert set_aside(KERNEL + text).startswith(KERNEL)


def steps(text):
    """Calls are counted, since a busy machine would spoil a time."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        with contextlib.suppress(cw.CompileError):
            set_aside(KERNEL + text)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("shape", SHAPES_OF_TEXT)
def test_the_work_is_linear(shape):
    small, large = (steps(SHAPES_OF_TEXT[shape](n)) for n in (40, 200))
    assert large < 6 * small


@pytest.mark.parametrize("opening", ["namespace a {", "struct A {", "#if A\n"])
def test_endless_nesting_is_refused(opening):
    with pytest.raises(cw.CompileError, match="more than 100 deep"):
        set_aside(opening * 2000)


def test_a_source_too_large_to_adapt_still_shows_its_error(monkeypatch):
    monkeypatch.setattr("cudawrap._compiler.cxx.adapting.files.MAX_BYTES", 20)
    with pytest.raises(cw.CompileError, match=r'(?s)"uint32_t" is undefined.*MiB.*nvcc -cubin'):
        cw.compile("__global__ void k(uint32_t x) {}", arch=90)
