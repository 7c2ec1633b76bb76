"""Files that nvcc would build into a program give their kernels."""

import pickle
import re

import pytest
from support.compiling import build

import cudawrap as cw

STDIO = "#include <stdio.h>\n"
MAIN = "\nint main() { return 0; }\n"
PROGRAM = """#include <iostream>
#include <cufft.h>
#include <vector>
#include "shapes.h"
using namespace std;
using namespace std::chrono;
int launches = 0;
dim3 grid(2, 2);
struct Options { string path; } options = {"out"};
const int N = 4;
constexpr int halved(int n) { return n / 2; }
template <class T, int M> __global__ void fill(T *p, Box box) { p[halved(M)] = box.area() + N; }
template __global__ void fill<char, 1>(char *, Box);
__global__ void turn(cufftComplex *z) { z->x = __LINE__; }
template <class T> void run(T *p) {
#pragma omp parallel for
    for (auto i : vector<int>{1}) fill<T, 2><<<1, 1>>>(p, Box(i));
}
template void run<long>(long *);
int main() {
    const int block = 4 * N;
    fill<float, block><<<1, 1>>>(nullptr, Box(1));
    cudaFuncSetAttribute(fill<unsigned, N>, cudaFuncAttributeMaxDynamicSharedMemorySize, 0);
#ifdef WIDE
    fill<double, 8><<<1, 1>>>(nullptr, Box(1));
#endif
    auto twice = [] __device__(int x) { return 2 * x; };
    cout << "}" << '{' << R"(})" << endl;
}
"""
SHAPES = """\ufeff#pragma once
#include <string>
struct Box {
    float side;
    static int made;
    Box(int n) : side{float(n)} { made++; }
    virtual ~Box() {}
    std::string name() const { return "box"; }
    __host__ __device__ float area() const { return side * side; }
};
inline void report(const Box &box) { std::cout << box.name(); }
static_assert(sizeof(Box) == 16, "as under nvcc");
__global__ void grow(Box *boxes) { boxes->side += 1; }
""".replace("\n", "\r\n")


@pytest.fixture
def program(tmp_path):
    (tmp_path / "shapes.h").write_bytes(SHAPES.encode())
    (tmp_path / "program.cu").write_text(PROGRAM)
    return tmp_path / "program.cu"


def error_of(source, **options):
    with pytest.raises(cw.CompileError) as caught:
        build(source, **options)
    return str(caught.value)


def test_a_program_gives_its_kernels_and_says_what_is_missing(program):
    module = build(program)
    instances = {"fill<char, 1>", "fill<float, 16>", "fill<unsigned int, 4>"}
    assert set(module) == {"turn", "grow", *instances}
    assert module["fill<float, 16>"].parameters[1].size == 16
    assert module["grow"].parameters[0].name == "boxes"
    words = set(re.findall(r"[\w.:]+", module.log))
    assert {"launches", "grid", "options", "run", "main", "Box::name", "report", "made"} <= words
    assert {"iostream", "cufft.h", "vector", "string"} <= words
    assert not {"N", "halved", "Box::area", "warning"} & words
    with pytest.raises(KeyError, match="report is a function, but it is not marked as a kernel"):
        module["report"]
    assert module["fill<long, 2>"].parameters[0].type == "long*"


def test_the_log_names_templates_where_no_kernel_is_listed():
    template = "template <class T> __global__ void k(T) {}\nvoid run() { k<<<1, 1>>>(1); }"
    assert "no instance of k is named" in build(STDIO + template).log


def test_a_launch_counts_only_where_its_condition_holds(program):
    assert "fill<double, 8>" in build(program, flags=["-DWIDE"])


@pytest.mark.parametrize("option", ["lineinfo", "debug"])
def test_line_information_names_the_users_own_lines(program, option):
    ptx = build(program, **{option: True}).ptx
    files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', ptx))
    places = {(files[file], int(line)) for file, line in re.findall(r"\.loc\s+(\d+) (\d+)", ptx)}
    assert {(str(program), 14), (str(program.parent / "shapes.h"), 13)} <= places


def test_a_pickle_builds_again_without_the_files(program):
    module = pickle.loads(pickle.dumps(build(program)))
    (program.parent / "shapes.h").unlink()
    assert module["fill<short, 2>"].parameters[1].size == 16


def test_errors_show_the_users_own_lines(program):
    header = program.parent / "shapes.h"
    line = "int unused; constexpr int two() { return 2; } __device__ int f() { return two() + x; }"
    header.write_text(SHAPES + line)
    caret = " " * line.index("x;") + "^"
    expected = f'{header}(14): error: identifier "x" is undefined\n  {line}\n  {caret}'
    assert expected in error_of(program)


@pytest.mark.parametrize(
    ("host", "use", "expected"),
    [
        ("float f(float x) { return x; }", "f(*p)", "host function f at <source>(1)"),
        ("float f(float x) { return x; } __device__ int f(int x) { return x; }", "f(*p)", "f at"),
        ("struct A { float get() { return 1; } };", "A().get()", "host function A::get"),
        ("float scale = 2;", "scale", "host variable scale"),
        ("dim3 block(4, 4);", "block.x", "host variable block"),
        ("int pick(); const int n = pick();", "n", "constant n"),
        ("struct A { std::string s; }; struct B { A a; };", "sizeof(B)", 'no member "string"'),
        ("struct A { std::vector<int> v; };", "sizeof(A)", '"std::vector" is undefined'),
        ("__host__ __device__ int f() { exit(1); }", "f()", '"exit" is undefined'),
        ("#include <mpi.h>", "sizeof(MPI_Comm)", "<mpi.h>"),
        (
            "template <class T> struct Size { static const int n = 1; };"
            "template <> struct Size<int> { static const int n = 2; std::string s; };",
            "Size<int>::n",
            "type Size",
        ),
    ],
)
def test_device_code_that_needs_host_code_is_an_error(host, use, expected):
    message = error_of(f"{host}\n__global__ void k(float *p) {{ *p = {use}; }}{MAIN}")
    assert expected in message
    assert "set aside" in message
    assert "<source>(2): error" in message
    assert "nvcc -cubin" in message


def test_a_host_variable_still_hides_a_constant():
    source = "const int n = 1;\nnamespace a { int n = 2; __global__ void k(int *p) { *p = %s; } }"
    assert "host variable n at <source>(3)" in error_of(STDIO + source % "n")
    assert "a::k" in build(STDIO + source % "::n")


@pytest.mark.parametrize(
    "code",
    [
        "__host__ __device__ void f() { exit(1); }\nconstexpr int n = 4;",
        "void log(int); __host__ __device__ void f() { log(1); }\nenum { m = 3, n };",
        "struct p { std::vector<int> v; };\ntypedef struct { char c[4]; } four, *to_four;"
        "const int n = sizeof(four);",
        "#define PASTE(a, b) a##b\nconst int size_x = 4;\n#define n PASTE(size_, x)",
        "#define SIZE(T, v) template <> struct S<T> { enum { n = v }; int f() { return 0; } };\n"
        "template <class> struct S { enum { n = 1 }; };\nSIZE(int, 4)\nconst int n = S<int>::n;",
        "#define BOTH(T) __global__ void k_##T() {} \\\n void run_##T() { k_##T<<<1, 1>>>(); }\n"
        "BOTH(int)\nconst int n = 4;",
        "#define BEGIN namespace a {\n#define END }\nBEGIN\nvoid f() {}\nconst int n = 4;\nEND\n"
        "using a::n;",
        "#ifdef WIDE\nvoid f(long x) {\n#else\nvoid f(int x) {\n#endif\n}\nconst int n = 4;",
        "#if 0\nit's not { C++\n#endif\nconst int n = 4;",
        "#if defined(__NVCC__) && __GNUC__ > 4 && BYTE_ORDER != BIG_ENDIAN\n#define n 4\n#endif",
        "#include <cudnn.h>\n#if CUDNN_MAJOR < 8\n#error too old\nvoid f();\n#endif\n#define n 4",
        "#ifdef USE_MPI\n#include <mpi.h>\n#endif\n#ifndef MPI_VERSION\n#define n 4\n#endif",
        "template <class T> struct A { __device__ A(T); }; A(char) -> A<int>;\n"
        "template <class T> T of(A<T>) { return 0; }\nconst int n = sizeof(of(A('c')));",
        "struct A { __device__ static int f(); }; int A::count = 0;\nconst int n = 4;",
    ],
)
def test_host_code_in_many_forms(code):
    kernel = '\n__global__ void k(int *p) { static_assert(n == 4, ""); *p = n; }'
    assert "k" in build(STDIO + code + kernel + MAIN)


def test_a_condition_on_a_header_that_was_set_aside_is_not_guessed():
    source = """#include <cublas_v2.h>
        #define IS_NEW (CUBLAS_VERSION >= 11000)
        #if IS_NEW
        typedef half real;
        #else
        typedef float real;
        #endif
        __global__ void k(real x) {}"""
    assert re.search(r"\(3\): error: .*IS_NEW.*<cublas_v2.h>", error_of(source))
    assert build(source, flags=["-DCUBLAS_VERSION=120000"])["k"].parameters[0].size == 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#include <nowhere.h>\n__global__ void k() {}", r'"nowhere.h"(?s:.*)-I/path.*nvcc -cubin'),
        ("void f() {\n__global__ void k() {}", r'expected a "}"'),
        ("int x = 1\n__global__ void k() {}", r'\(2\): error: expected a ";"'),
        ("__host__ __device__ void f() { int x = ; }\n__global__ void k() {}", "an expression"),
        ('static_assert(sizeof(int) == 2, "narrow");\n__global__ void k() {}', "narrow"),
        ("#include <stdio.h>\nvoid k() {}", "no device code"),
    ],
)
def test_setting_aside_hides_no_fault(source, expected):
    assert re.search(expected, error_of(source + MAIN))


def test_a_file_of_host_code_alone_links_with_others():
    user = "#include <stdio.h>\n__device__ int one();\n__global__ void k(int *p) { *p = one(); }"
    sources = (user, "__device__ int one() { return 1; }\nint total;", "#include <map>" + MAIN)
    assert list(build(*sources)) == list(build(*sources, lto=True)) == ["k"]


def test_a_header_inside_a_declaration_is_left_whole(tmp_path):
    (tmp_path / "fields.inc").write_text("Real x; Real y;")
    (tmp_path / "values.inc").write_text("1, 2, 3")
    (tmp_path / "first.h").write_text("#include <cstdio>\ntypedef double Real;\nReal total;")
    source = """struct Point {
        #include "fields.inc"
        };
        int values[] = {
        #include "values.inc"
        };
        __global__ void k(Point p) {}"""
    module = build(source, flags=["-I", str(tmp_path), "-include", str(tmp_path / "first.h")])
    assert module["k"].parameters[0].size == 16


def test_a_header_finds_its_neighbours_by_any_means(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/real.h").write_text("typedef Wide real;")
    (tmp_path / "inner/first.h").write_text(
        'struct Wide { char c[16]; };\nvoid host();\n#define NAME "real.h"\n'
        '#if __has_include("real.h")\n#include NAME\n#else\ntypedef char real;\n#endif'
    )
    (tmp_path / "k.cu").write_text('#include "inner/first.h"\n__global__ void k(real x) {}')
    assert build(tmp_path / "k.cu")["k"].parameters[0].size == 16


def test_unmarked_functions_stay_under_default_device():
    source = "int one() { return 1; }\n__global__ void k(int *p) { *p = one(); }"
    assert "k" in build(f"#include <map>\n{source}{MAIN}", flags=["-default-device"])
