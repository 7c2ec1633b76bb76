"""The standard headers and the toolkit's, as device code gets them."""

import os
import sys
from unittest import mock

import numpy as np
import pytest
from support.compiling import build

import cudawrap as cw
from cudawrap._compiler.child import libraries, process
from cudawrap._compiler.cxx import precompiled, search_path
from cudawrap._compiler.cxx.adapting import standard

# Each expression with its value. None of them needs an #include under nvcc, but for float.h.
VALUES = {
    "INFINITY": np.inf,
    "-HUGE_VAL": -np.inf,
    "isnan(NAN)": 1,
    "M_PI": np.pi,
    "M_E * M_SQRT2": np.e * np.sqrt(2),
    "M_LN2": np.log(2),
    "FLT_MAX": np.finfo("f4").max,
    "FLT_EPSILON": np.finfo("f4").eps,
    "DBL_MIN": np.finfo("f8").tiny,
    "INT_MIN": -(2**31),
    "UINT32_MAX": 2**32 - 1,
    "uint8_t(257) + std::int16_t(65535) + uint(1)": 1,
    "offsetof(float4, z)": 8,
    "sqrt(2)": np.sqrt(2),
    "std::sqrt(2.0f)": np.sqrt(np.float32(2)),
    "std::floor(-1.5f) + std::abs(-3) + std::fabs(-2)": 3,
    "fmax(1.0f, 1.0 + 1e-12)": 1 + 1e-12,
    "std::pow(2, 10)": 1024,
    "sizeof(pow(2.0f, 2.0f)) + sizeof(std::atan2(1, 2.0f))": 12,
    "std::fpclassify(1e-40f) == FP_SUBNORMAL && std::isnormal(1e-40)": 1,
}
LIBCUXX_VALUES = {
    "std::max(2, 3) + std::min(0.5, 1.5)": 3.5,
    "std::numeric_limits<short>::max()": 32767,
    "std::is_same<std::size_t, size_t>::value": 1,
    "std::get<1>(std::make_tuple(1, 2.5))": 2.5,
    "std::array<int, 3>{1, 2, 3}.back()": 3,
    "std::abs(std::complex<double>(3, 4)) + abs(std::complex<double>(0, 1))": 6,
}
TOOLKIT = """
#include <cub/cub.cuh>
#include <cuda.h>
#include <curand_kernel.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
__global__ void tiles(const __grid_constant__ CUtensorMap map, CUdeviceptr address) {}
__global__ void sums(int *p) {
    __shared__ cub::WarpScan<int>::TempStorage scratch;
    int x = p[threadIdx.x];
    cub::WarpScan<int>(scratch).InclusiveSum(x, p[threadIdx.x]);
    x = cub::BlockReduce<int, 32>().Sum(x);
    if (threadIdx.x == 0) p[32] = x;
}
__global__ void turn(thrust::complex<float> *z) { *z = 2 * thrust::exp(*z); }
__global__ void draw(float *p) {
    curandStatePhilox4_32_10_t state;
    curand_init(1, threadIdx.x, 0, &state);
    p[threadIdx.x] = curand_uniform(&state);
}"""
EDITED = '#include <cuda/std/cassert>\n{}\nextern "C" __global__ void k({} x) {{}}'


def check_values(headers, values, on_fake):
    stores = "".join(f"p[{i}] = ({expression});\n" for i, expression in enumerate(values))
    includes = "".join(f"#include <{header}>\n" for header in headers)
    module = build(f"{includes}using namespace std;\n__global__ void k(double *p) {{ {stores} }}")
    assert module.log == ""
    if not on_fake:
        result = np.zeros(len(values))
        module["k"][1, 1](result)
        assert dict(zip(values, result, strict=True)) == values


def test_the_c_library(on_fake):
    check_values(["cfloat"], VALUES, on_fake)


def test_the_cxx_library(on_fake):
    check_values(standard.HEADERS, LIBCUXX_VALUES, on_fake)


def test_the_toolkits_libraries(on_fake):
    module = build(TOOLKIT)
    assert [parameter.size for parameter in module["tiles"].parameters] == [128, 8]
    assert search_path.STAND_INS not in module.log
    if on_fake:
        return
    numbers, z, draws = np.arange(33, dtype="i4"), np.array([1j], "c8"), np.zeros(1024, "f4")
    module["sums"][1, 32](numbers)
    module["turn"][1, 1](z)
    module["draw"][1, 1024](draws)
    assert list(numbers) == [*np.cumsum(range(32)), 496]
    np.testing.assert_allclose(z, 2 * np.exp(1j), rtol=1e-6)
    assert abs(draws.mean() - 0.5) < 0.05 < draws.std()


def test_a_source_that_compiles_as_it_is_gets_no_stand_ins():
    source = """
        typedef unsigned long uint64_t;
        #ifndef M_PI
        #define M_PI 3
        #endif
        static_assert(M_PI == 3, "");
        __global__ void k(uint64_t x) {}"""
    assert build(source)["k"].parameters[0].type == "unsigned long"


def test_the_users_own_names_win_over_the_stand_ins(tmp_path):
    (tmp_path / "float.h").write_text("typedef short real;")
    source = """#include <float.h>
        typedef unsigned long uint64_t;
        typedef char uint;
        __global__ void k(uint64_t a, uint b, uint32_t c, real d) {}"""
    parameters = build(source, flags=[f"-I{tmp_path}"])["k"].parameters
    assert [each.type for each in parameters] == ["unsigned long", "char", "unsigned int", "short"]


def test_the_toolkits_folder_may_be_named_as_for_nvcc():
    flags = [f"-I{folder}" for folder in libraries.header_folders()]
    module = build("#include <cuda.h>\n__global__ void k(CUtensorMap *map) {}", flags=flags)
    assert module.log == ""


def test_names_of_std_need_no_qualifier_after_using_it():
    source = """#include <ratio>
        using namespace std;
        __device__ int count;
        static_assert(ratio<2, 4>::den == 2, "");
        __global__ void k() { count++; }"""
    assert "k" in build(source)


def test_the_stand_ins_take_an_old_dialect():
    source = 'extern "C" __global__ void k(uint32_t *p) { *p = sqrt(*p) < INFINITY; }'
    assert "k" in build(source, flags=["-std=c++11"])


def test_assert_follows_ndebug():
    source = "#include <cassert>\n__global__ void k(int *p) { assert(*p); }"
    assert "__assertfail" in build(source).ptx
    assert "__assertfail" not in build(f"#define NDEBUG\n{source}").ptx


def test_the_device_runtime_needs_no_include():
    source = "__global__ void k() { cudaGridDependencySynchronize(); }"
    assert "griddepcontrol" in build(source).ptx


@pytest.fixture
def header_flags(monkeypatch):
    """What each call of NVRTC does about a precompiled header, as from a process's start."""
    if libraries.locate("nvrtc").version < (12, 8):
        pytest.skip("this NVRTC precompiles no headers")
    monkeypatch.setattr(precompiled, "_files", {})
    monkeypatch.setattr(precompiled, "_seen", {})
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    spy = mock.Mock(wraps=libraries.nvrtc)
    monkeypatch.setattr(libraries, "nvrtc", spy)
    return lambda: [
        "".join(flag[2:].partition("-")[0] for flag in call.args[2] if "-pch=" in flag)
        for call in spy.call_args_list
    ]


def test_an_edited_source_reuses_its_precompiled_header(header_flags):
    first = build(EDITED.format("", "int"), lineinfo=True)
    assert build(EDITED.format("#define T char", "T"), lineinfo=True)["k"].parameters[0].size == 1
    again = build(EDITED.format("", "int"), lineinfo=True)
    with mock.patch.object(precompiled, "_with_header", return_value=None):
        plain = build(EDITED.format("", "int"), lineinfo=True)
    assert header_flags() == ["create", "use", "use", ""]
    assert (first.ptx, first.log) == (again.ptx, again.log) == (plain.ptx, plain.log)
    with pytest.raises(cw.CompileError, match=r"<source>\(3\): error.*Foo"):
        build(EDITED.format("", "Foo"), lineinfo=True)


@pytest.mark.parametrize("order", ['#include "real.h"\n{}', '{}\n#include "real.h"'])
def test_a_precompiled_header_is_never_stale(header_flags, tmp_path, order):
    source = order.format("#include <cuda/std/cassert>") + "\n__global__ void k(real x) {}"
    for type_ in "float", "short", "char ":
        (tmp_path / "real.h").write_text(f"typedef {type_} real;")
        os.utime(tmp_path / "real.h", (0, 0))
        assert build(source, flags=[f"-I{tmp_path}"])["k"].parameters[0].type == type_.strip()
    assert ("use" in header_flags()) == order.startswith("{}")


def test_macros_before_a_precompiled_header_count(header_flags):
    source = "#include <cuda/std/cassert>\n__global__ void k(REAL x) {}"
    for type_ in "int", "char", "char", "int":
        assert build(f"#define REAL {type_}\n{source}")["k"].parameters[0].type == type_
    assert build(source, flags=["-DREAL=long"])["k"].parameters[0].type == "long"
    assert header_flags() == ["create", "", "create", "use", ""]


def test_a_warning_among_the_first_lines_stays_on_its_line(header_flags):
    source = "#include <stdio.h>\n#define A 1\n#define A 2\n" + EDITED.format("", "int")
    assert all(build(source).log.startswith("<source>(3): warning") for _ in range(2))


def test_a_notebook_precompiles_each_new_cell_at_once(header_flags, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", mock.Mock())
    for first_line, flags in ("", []), ("#define A\n", []), ("#define A\n", ["-DB"]):
        build(first_line + EDITED.format("", "int"), flags=flags)
    assert header_flags() == ["create", "create", ""]


def test_a_precompiled_header_is_made_again_for_a_new_server(header_flags):
    build(EDITED.format("", "int"))
    process._end_idle_servers()
    assert [build(EDITED.format("", "int")).log for _ in range(3)] == [""] * 3
    assert header_flags() == ["create", "use", "create", "use"]
