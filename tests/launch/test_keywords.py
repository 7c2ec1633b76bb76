"""Arguments by name, and what a Launch tells of itself."""

import inspect
import pydoc

import numpy as np
import pytest
from support.compiling import SAXPY, kernel_ir

import cudawrap as cw


def operands():
    return cw.ones(4, np.float32), cw.zeros(4, np.float32)


@pytest.mark.parametrize("language", ["c++", "ir"])
def test_keywords(kernels, language):
    launch = (kernels if language == "c++" else cw.compile(SAXPY))["saxpy"][1, 4]
    x, y = operands()
    launch(n=4, y=y, x=x, a=2.0)
    launch(3.0, x, n=2, y=y)
    launch(1.0, x, y, 1, **{})
    assert y.get().tolist() == [6, 5, 2, 2]


@pytest.mark.parametrize(
    ("count", "names", "message"),
    [
        (1, "x n", r"saxpy: parameter 3 \(float\* y\) is missing"),
        (2, "x y n", "saxpy got multiple values for argument 'x'"),
        (3, "m", "saxpy got an unexpected keyword argument 'm'; its parameters are a, x, y, n"),
        (4, "stream", r"unexpected keyword argument 'stream'.*configure\(\)"),
        (5, "n", "takes 4 arguments, but got 6"),
    ],
)
def test_names_that_do_not_fit(kernels, count, names, message):
    x, y = operands()
    with pytest.raises(TypeError, match=message):
        kernels["saxpy"][1, 4](*[2.0, x, y, 4, 4][:count], **dict.fromkeys(names.split(), x))
    assert not y.get().any()


def test_columns_fill_the_parameters_from_theirs_on(kernels):
    launch = kernels["saxpy"][1, 4]
    columns = cw.Columns.from_numpy(np.ones(4, "f4,f4"))
    launch(2.0, columns, n=4)
    launch(a=2.0, x=columns, n=4)
    assert columns["f1"].get().tolist() == [5] * 4
    with pytest.raises(TypeError, match="multiple values for argument 'y'"):
        launch(2.0, columns, y=columns["f1"], n=4)
    with pytest.raises(TypeError, match="Columns"):
        launch(2.0, columns, n=columns)


def test_names_that_python_reserves(kernels):
    source, out, launch = cw.ones(1, np.int32), cw.zeros(2, np.int32), kernels["copy"][1, 1]
    launch(in_=source, out=out[:1], n=1)
    launch(**{"in": source}, out=out[1:], n=1)
    assert out.get().tolist() == [1, 1]
    assert list(inspect.signature(launch).parameters) == ["in_", "out", "n"]
    with pytest.raises(TypeError, match="multiple values"):
        launch(**{"in": source}, in_=source, out=out, n=1)


def names(kernel):
    return list(inspect.signature(kernel[1, 1]).parameters)


def test_names_from_headers_macros_packs_and_signatures(tmp_path):
    (tmp_path / "k.cuh").write_text("__global__ void hidden(float* out, int, int count) {}")
    (tmp_path / "k.cu").write_text("""
        #include "k.cuh"
        #define KERNEL(name) __global__ void name(int size)
        KERNEL(made) {}
        template <class... T> __global__ void pack(T... values) {}
    """)
    module = cw.compile(tmp_path / "k.cu")
    assert names(module["hidden"]) == ["out", "arg1", "count"]
    assert names(module["made"]) == ["size"]
    assert len(set(names(module["pack<int, int>"]))) == 2
    module["hidden"][1, 1](count=1, arg1=2, out=None)
    assert names(module["made"].with_signature("int32 length")) == ["length"]
    assert names(cw.compile(kernel_ir("i32 %x.coerce, i32 %x_coerce"))["k"]) == [
        "x_coerce_",
        "x_coerce",
    ]


def test_signature_and_help(kernels):
    launch = kernels["saxpy"].forall(4)
    assert (
        str(inspect.signature(launch)) == "(a: 'float', x: 'const float*', y: 'float*', n: 'int')"
    )
    assert "saxpy(float a, const float* x, float* y, int n)" in pydoc.render_doc(launch)
    assert "grid and block" in pydoc.render_doc(cw.Launch)


def test_a_launch_tells_its_geometry(kernels):
    kernel = kernels["saxpy"]
    launch = kernel.configure((2, 3), 64, shared=128)
    assert launch.kernel is kernel
    assert (launch.grid, launch.block, launch.shared) == ((2, 3, 1), (64, 1, 1), 128)
    assert kernel.forall(100, block=32).grid == (4, 1, 1)
    fitted = kernel.forall(100_000)
    assert fitted.grid[0] == -(-100_000 // fitted.block[0])
    assert kernel.forall(0).grid == (0, 0, 0)
