"""CUDA C++, and linking it with IR."""

import pickle
import re

import pytest
from support.compiling import build, case, checks_of

import cudawrap as cw
from cudawrap._compiler.child import process

SCALE = "template <class T, int N = 2> __global__ void scale(T *p, T by) { *p *= by * N; }\n"
TRIPLE = 'extern "C" __device__ float triple(float x) { return 3 * x; }'
PARAMETERS = {
    "const float *__restrict__ a": ("pointer", 8, "f4", True),
    "unsigned short *b": ("pointer", 8, "u2", False),
    "void *c": ("pointer", 8, "", False),
    "const char *d": ("pointer", 8, "", True),
    "const __half2 *e": ("pointer", 8, "f2", True),
    "ulonglong2 *f": ("pointer", 8, "u8", False),
    "const double (*g)[3]": ("pointer", 8, "f8", True),
    "const int **h": ("pointer", 8, "", False),
    "Pair *i": ("pointer", 8, "", False),
    "volatile bool *j": ("pointer", 8, "b1", False),
    "size_t k": ("unsigned", 8, "", False),
    "const signed char l": ("signed", 1, "", False),
    "bool m": ("bool", 1, "", False),
    "__half n": ("float", 2, "", False),
    "Pair o": ("struct", 16, "", False),
    "float4 p": ("struct", 16, "", False),
    "Mode q": ("signless", 4, "", False),
    "Real r": ("float", 8, "", False),
    "__int128 s": ("signed", 16, "", False),
    "unsigned __int128 t": ("unsigned", 16, "", False),
    "__int128 *u": ("pointer", 8, "", False),
}


@pytest.mark.parametrize("linkage", ["", 'extern "C"', "EXPORT"])
def test_parameter_types(linkage):
    kernel = build(f"""
        #include <cuda_fp16.h>
        #define EXPORT extern "C"
        struct Pair {{ int count; double sum; }};
        enum Mode {{ fast, exact }};
        using Real = double;
        {linkage} __global__ void k({", ".join(PARAMETERS)}) {{}}
    """)["k"]
    assert checks_of(kernel) == list(PARAMETERS.values())
    assert "".join(parameter.name for parameter in kernel.parameters) == "abcdefghijklmnopqrstu"
    assert kernel.parameters[0].type == "const float*"


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('#define KERNEL extern "C" __global__ void\nKERNEL k(int *p, int n) {}', "p n"),
        ("void __global__ k(int *p, int n) {}", "p n"),
        ("__global__ void k(int *a, int b);\n__global__ void k(int *p, int n) {}", "p n"),
        ("__device__ void k(int x) {}\n__global__ void k(int *p, int n) { k(n); }", "p n"),
        ("__global__ void k(int *const, int n) {}", "arg0 n"),
        ("#define BOTH int *p, int n\n__global__ void k(BOTH) {}", "arg0 arg1"),
        (
            "#if 0\nvoid k(int *a, int b) {}\n#endif\n__global__ void k(int *p, int n) {}",
            "arg0 arg1",
        ),
    ],
)
def test_parameters_have_their_source_names_unless_in_doubt(source, names):
    assert [parameter.name for parameter in build(source)["k"].parameters] == names.split()


def test_the_toolkits_headers_are_found():
    kernel = build("""
        #include <cooperative_groups.h>
        #include <cuda/std/complex>
        #include <cuda_bf16.h>
        __global__ void k(cuda::std::complex<float> *z, __nv_bfloat16 x) {
            z[cooperative_groups::this_grid().thread_rank()] *= float(x);
        }
    """)["k"]
    assert checks_of(kernel) == [("pointer", 8, "f4", False), ("bfloat16", 2, "", False)]


def test_kernels_go_by_their_cxx_names():
    module = build("""
        namespace image { __global__ void blur(int *p) {} extern "C" __global__ void inner(int) {} }
        namespace { __global__ void hidden(int *p) {} }
        __global__ void fill(int *p) {}
        __global__ void fill(float *p) {}
        extern "C" __global__ void outer(unsigned) {}
        __device__ int helper(int x) { return x; }
    """)
    names = {"image::blur", "inner", "hidden", "fill(int*)", "fill(float*)", "outer"}
    assert set(module.kernels) == set(module) == names
    assert module["fill(float *)"] is module["_Z4fillPf"]
    assert checks_of(module["outer"]) == [("unsigned", 4, "", False)]
    with pytest.raises(KeyError, match=r"fill\(int\*\)"):
        module["fill"]
    with pytest.raises(KeyError, match="not marked as a kernel"):
        module["helper"]


def test_templates_are_instantiated_on_request():
    module = build(TRIPLE, SCALE)
    assert not module.kernels
    kernel = module["scale<float>"]
    assert checks_of(kernel) == [("pointer", 8, "f4", False), ("float", 4, "", False)]
    assert module["scale<float,2>"] is module["scale< float >"] is kernel
    assert module["scale<unsigned, 3>"].parameters[1].type == "unsigned int"
    assert list(module.kernels) == ["scale<float, 2>", "scale<unsigned int, 3>"]


def test_a_kernel_in_a_nameless_namespace_survives_a_rebuild():
    module = build("namespace { __global__ void hidden() {} }\n" + SCALE)
    process._end_idle_servers()
    module["scale<int>"]
    module["hidden"][1, 1]()
    assert len(module.kernels) == 2


def test_bad_template_names():
    module = build(SCALE)
    with pytest.raises(KeyError, match="scale is a template"):
        module["scale"]
    with pytest.raises(KeyError, match="floot"):
        module["scale<floot>"]
    with pytest.raises(cw.CompileError, match=r"<source>\(1\): error"):
        module["scale<int*>"]
    assert module["scale<int>"].name == "scale<int, 2>"


def test_an_overloaded_template_is_told_by_its_parameters():
    module = build(
        "template <class T> __global__ void set(T *p, int n) {}"
        "template <class T> __global__ void set(T *p) {}"
    )
    kernel = module["set<float>(float*, int)"]
    assert [parameter.type for parameter in kernel.parameters] == ["float*", "int"]
    assert len(module["set<uint32_t>(uint32_t *p)"].parameters) == 1
    assert list(module) == ["set<float>(float*, int)", "set<unsigned int>(unsigned int*)"]
    assert len(module["set<float>(float*)"].parameters) == 1
    assert len(pickle.loads(pickle.dumps(kernel)).parameters) == 2
    with pytest.raises(KeyError, match="give the parameters of one"):
        module["set<int>"]


def test_names_need_not_be_ascii():
    module = build("""
        __device__ int año;
        __global__ void größe(int *π) { *π = año; }
        extern "C" __global__ void 加(float *x) {}
        template <class T> __global__ void é(T *x) {}
    """)
    assert module["é<int>"].name == "é<int>"
    assert set(module) == {"größe", "加", "é<int>"}
    assert module["größe"].parameters[0].name == "π"
    assert module["加"].parameters[0].type == "float*"
    assert module.get_global("año", "i4").shape == (1,)
    module["größe"][1, 1](cw.zeros(1, "i4"))


def test_an_instance_never_gets_its_own_copy_of_a_variable():
    module = build("__device__ int total;\n" + SCALE)
    early = module["scale<int>"]
    module.get_global("total", "i4")
    assert module["scale<int, 2>"] is early
    with pytest.raises(cw.Error, match=r"would not share total.*before the first launch"):
        module["scale<float>"]


def test_errors_keep_the_users_line_numbers():
    with pytest.raises(
        cw.CompileError, match=r'k\.cu\(2\): error: identifier "y".*\n.*= y;.*\n *\^'
    ):
        build(("k.cu", 'extern "C" __global__ void k(int *p) {\n  *p = y;\n}'))
    with pytest.raises(cw.CompileError, match="cuda/std/cstdint"):
        build("#include <vector>\n")


def test_what_nvcc_takes_and_nvrtc_does_not():
    module = build('extern "C"__global__ void k(int *p) { register int i = 1; *p = i; }')
    assert module["k"].parameters[0].type == "int*"


@pytest.mark.parametrize("parameters", ["Foo *p", "Foo &p, int n", "int n, Foo *p", "ns::Foo *p"])
def test_an_unknown_type_of_a_parameter_is_reported_as_that(parameters):
    with pytest.raises(cw.CompileError) as caught:
        build(f"__global__ void k({parameters}) {{}}")
    first = str(caught.value).partition("\n")[0]
    assert re.search('"Foo" is undefined|must be a class or namespace name', first)
    assert "does not apply" not in str(caught.value)


def test_a_character_that_was_pasted_in_is_named():
    with pytest.raises(cw.CompileError, match=r"U\+00A0 NO-BREAK SPACE"):
        build("__global__ void k(int *p) {\u00a0*p = 1; }")


def test_a_warning_that_quotes_the_word_error_is_only_a_warning():
    module = build('__global__ void k() { int unused; printf("error: none"); }')
    assert "never referenced" in module.log


def test_includes_are_found_beside_a_file(tmp_path):
    (tmp_path / "real.h").write_text("typedef double real;")
    (tmp_path / "k.cu").write_bytes(b'\xef\xbb\xbf#include "real.h"\r\n__global__ void k(real) {}')
    assert build(tmp_path / "k.cu")["k"].parameters[0].size == 8


@pytest.mark.parametrize(
    ("option", "effect"),
    [
        ({"ftz": True}, ".ftz"),
        ({"fma": False}, "mul.rn"),
        ({"fast_div": True}, "div.full"),
        ({"fast_sqrt": True}, "sqrt.approx"),
        ({"debug": True}, ", debug"),
        ({"lineinfo": True}, ".loc"),
        ({"flags": ["-Dsqrtf=__sinf"]}, "sin.approx"),
    ],
)
def test_options(option, effect):
    text = "__global__ void k(float *p) { *p = sqrtf((p[0] * p[1] + p[2]) / p[3]); }"
    assert effect not in build(text).ptx
    assert effect in build(text, **option).ptx


def test_a_refused_flag_is_named():
    with pytest.raises(cw.CompileError, match="-bogus"):
        build(SCALE, flags=["-bogus"])


def test_lto_inlines_cxx_into_ir():
    assert "call" in build(case("link_main"), TRIPLE).ptx
    assert "call" not in build(case("link_main"), TRIPLE, lto=True).ptx


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ((case("link_main"), TRIPLE.replace("float", "int")), r"has it as i32 \(i32\)"),
        ((case("link_main"), TRIPLE.replace('extern "C"', "")), 'declare it extern "C"'),
        (
            (
                'extern "C" __device__ double triple(double);'
                "__global__ void k(double *p) { *p = triple(*p); }",
                case("link_helper"),
            ),
            r"triple is used as double \(double\)",
        ),
        (
            (
                'extern "C" __device__ int triple(int);'
                "__global__ void k(int *p) { *p = triple(*p); }",
                case("link_helper"),
            ),
            r"i32 \(i32\)",
        ),
        (
            (
                'extern "C" __device__ int triple(int);'
                "__global__ void k(int *p) { *p = triple(*p); }",
                TRIPLE,
            ),
            r"i32 \(i32\)",
        ),
    ],
)
def test_mismatched_functions_do_not_link(sources, message, lto):
    with pytest.raises(cw.CompileError, match=message):
        build(*sources, lto=lto)
