"""What was compiled loads, and on a GPU gives NumPy's answer."""

import weakref

import numpy as np
import pytest
from support import compile_kernels
from support.compiling import IR, SAXPY, bitcode, build, case, kernel_ir, llvmlite_saxpy

import cudawrap as cw
from cudawrap import _core

X = np.linspace(-3, 3, 128, dtype="f4")
INDEX = "%i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
DECLARE_INDEX = "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"


def launch(kernel, *arguments, threads=128):
    """Runs one block, and gives the arrays among the arguments as it left them."""
    sent = [cw.to_device(x) if isinstance(x, np.ndarray) else x for x in arguments]
    kernel[1, threads](*sent)
    return [x.get() for x in sent if isinstance(x, cw.Array)]


def test_variables_are_arrays():
    module = cw.compile("""
        __device__ int hits = 7;
        namespace filter { __constant__ float taps[3] = {1, 2, 3}; }
    """)
    assert module.get_global("hits", "i4").get().tolist() == [7]
    assert module.get_global("filter::taps", "f4").get().tolist() == [1, 2, 3]
    with pytest.raises(KeyError, match=r"no global variable is named tap; .*filter::taps"):
        module.get_global("tap", "f4")


def test_a_kernel_reads_what_was_put_in_constant_memory():
    module, out = compile_kernels(), cw.zeros(4, np.float32)
    module.get_global("coefficients", np.float32)[2:] = 9
    module["read_coefficients"][1, 1](out)
    assert out.get().tolist() == [1, 2, 9, 9]


def test_a_module_is_rebuilt_for_the_device_that_it_meets():
    major, minor = cw.current_device().compute_capability
    module = build(SAXPY, arch=120 if major < 10 else 75)
    assert module["saxpy"].attributes.binary_version == 10 * major + minor


def test_a_dropped_module_needs_no_collector(no_collector):
    module = cw.compile(SAXPY)
    assert module["saxpy"].attributes.max_threads_per_block > 0
    image = weakref.ref(module._image)
    del module
    assert image() is None


def test_a_driver_older_than_the_compilers_is_named(monkeypatch):
    kernel = cw.compile(SAXPY)["saxpy"]
    monkeypatch.setattr(_core, "driver_version", lambda: 11080)
    with pytest.raises(
        cw.Error, match=r"CUDA 11\.8, .* CUDA 1\d\.\d+ compilers\. Update the driver"
    ):
        kernel.occupancy(32)


def test_with_no_gpu_the_default_is_sm_75_or_what_the_source_needs(run_script):
    script = """
        import cudawrap as cw
        from support.compiling import SAXPY, build
        print(cw.compile(SAXPY), cw.compile(build(SAXPY).ptx), cw.compile(build(SAXPY).cubin))
        print("needs a GPU" in cw.compile(SAXPY)._repr_html_())
    """
    printed = run_script(script, env={"CUDAWRAP_DRIVER": "absent-libcuda.so"}).stdout
    assert printed == " ".join(f"<Module for sm_{n}: saxpy>" for n in (75, 90, 90)) + "\nTrue\n"


@pytest.mark.parametrize(
    "source",
    [
        lambda: case("opaque_pointers"),
        lambda: case("modern_attributes"),
        lambda: bitcode("saxpy"),
        lambda: cw.compile(SAXPY).ptx,
        lambda: cw.compile(SAXPY).cubin,
        lambda: (
            "__global__ void saxpy(float a, const float *x, float *y, int n) "
            "{ y[threadIdx.x] += a * x[threadIdx.x]; }"
        ),
    ],
    ids=["opaque", "attributes", "bitcode", "ptx", "cubin", "c++"],
)
@pytest.mark.parametrize("lto", [False, True])
def test_saxpy(gpu, source, lto):
    kernel = cw.compile(source(), lto=lto)["saxpy"].with_signature("float, float*, float*, int")
    np.testing.assert_array_equal(launch(kernel, 2.0, X, np.ones_like(X), X.size)[1], 2 * X + 1)


def test_llvmlite(gpu):
    _, y = launch(cw.compile(llvmlite_saxpy())["saxpy"], 2.0, X, np.ones_like(X))
    np.testing.assert_allclose(y, 2 * np.exp(X) + 1, rtol=1e-6)


@pytest.mark.parametrize("clang", ["clang14", "clang23"])
def test_clang(gpu, clang):
    module = cw.compile(IR / "clang" / f"{clang}.ll")
    line = np.array((2, 10), np.dtype([("slope", "f4"), ("offset", "f8")], align=True))[()]
    x = X * X * X + 3
    module.get_global("bias", "f4").set(np.float32([5]))
    _, y = launch(module["mirror"], x, np.zeros_like(x), line, 1)
    np.testing.assert_allclose(y, 15 - 2 * np.fmax(np.sqrt(abs(x[::-1])), 0.3), rtol=1e-6)
    [values] = launch(module["clamp<unsigned int>"], np.arange(128, dtype="u4"), 9)
    np.testing.assert_array_equal(values, np.minimum(np.arange(128), 9))


def test_a_fatbin(gpu):
    kernel = cw.compile(IR / "binary/sm90_compressed_and_ptx.fatbin")["fill"]
    [out] = launch(kernel.with_signature("float32*, float32"), np.zeros_like(X), 1.5)
    assert set(out) == {1.5}


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize("pointer", ["float*", "ptr"])
def test_ir_calls_cxx(gpu, lto, pointer):
    main = case("link_main").read_text().replace("float*", pointer)
    helper = 'extern "C" __device__ float triple(float x) { return 3 * x; }'
    kernel = cw.compile(main, helper, lto=lto)["k"]
    assert launch(kernel, np.float32([5]), threads=1) == [15]


def test_template_instances_share_variables(gpu):
    module = cw.compile("""
        __constant__ int step;
        template <class T> __global__ void advance(T *p) { *p += step; }
    """)
    kernels = {"f4": module["advance<float>"], "i8": module["advance<long>"]}
    module.get_global("step", "i4").set(np.int32([4]))
    for dtype, kernel in kernels.items():
        assert launch(kernel, np.ones(1, dtype), threads=1) == [5]


def test_an_instance_made_after_a_launch(gpu):
    module = cw.compile("template <int N> __global__ void put(int *p) { *p = N; }")
    for n in (1, 2, 1):
        assert launch(module[f"put<{n}>"], np.int32([0]), threads=1) == [n]


MATH = {
    **{name: getattr(np, name) for name in ("fabs", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "log10", "sqrt")},
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "copysign")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    **dict.fromkeys(["nearbyint", "roundeven"], np.rint),
    **{"minimum": np.minimum, "maximum": np.maximum, "minimumnum": np.fmin, "maxnum": np.fmax},
    "round": np.frompyfunc(lambda x: np.copysign(np.floor(abs(x) + 0.5), x), 1, 1),
    "exp10": np.frompyfunc(lambda x: 10.0**x, 1, 1),
    "pow": np.power,
    "frem": np.fmod,
}
MATH_TYPES = {
    "f32": ("float", "f4", 1, 1e-6),
    "f64": ("double", "f8", 1, 1e-14),
    "f16": ("half", "f2", 1, 2e-3),
    "v4f32": ("<4 x float>", "f4", 4, 1e-6),
}


def math_ir(name, suffix, type_):
    operands = f"{type_} %a" + f", {type_} %b" * (MATH[name].nin - 1)
    callee = f"{type_} @llvm.{name}.{suffix}({operands})"
    body = [
        f"%{value}p = getelementptr {type_}, {type_}* %{array}, i32 %i\n"
        f"%{value} = load {type_}, {type_}* %{value}p"
        for value, array in ("ax", "by")
    ]
    body.append(f"%r = frem {type_} %a, %b" if name == "frem" else f"%r = call {callee}")
    text = kernel_ir(f"{type_}* %x, {type_}* %y", INDEX, *body, f"store {type_} %r, {type_}* %ap")
    return text.replace("@k(", f"@{name}_k(") + (name != "frem") * f"declare {callee}\n"


@pytest.mark.parametrize("reader", ["old", "modern"])
@pytest.mark.parametrize("suffix", MATH_TYPES)
def test_math_intrinsics(on_fake, suffix, reader):
    type_, dtype, lanes, tolerance = MATH_TYPES[suffix]
    text = DECLARE_INDEX + "".join(math_ir(name, suffix, type_) for name in MATH)
    text += "@modern = addrspace(1) global ptr null" * (reader == "modern")
    module = cw.compile(text, arch=75 if on_fake else None)
    assert len(module.kernels) == len(MATH)
    x = np.array([2.5, -2.5, 0.5, -0.75, 3.5, 1, np.nan, 0.3], dtype)
    y = np.array([2, 2, -0.125, 3, np.nan, 0.001, 1, -7], dtype)
    for name, function in () if on_fake else MATH.items():
        result, _ = launch(module[f"{name}_k"], x, y, threads=x.size // lanes)
        with np.errstate(all="ignore"):
            expected = function(*(x.astype("f8"), y.astype("f8"))[: function.nin]).astype("f8")
        np.testing.assert_allclose(result, expected, rtol=tolerance, err_msg=name)


# Each makes libnvvm choose an instruction that sm_75 lacks: (type, dtype, lanes, body, reference).
TOO_NEW = {
    "wide floats": (
        *("<8 x float>", "f4", 8),
        "%c = fmul T %a, %b\n%r = fsub T %c, %a",
        lambda a, b: a * b - a,
    ),
    "wide doubles": ("<4 x double>", "f8", 4, "%r = fsub T %a, %b", np.subtract),
    "pairs of shorts": ("<2 x i16>", "i2", 2, "%r = add T %a, %b", np.add),
    "pairs of halves": ("<2 x half>", "f2", 2, "%r = fdiv T %a, %b", np.divide),
    "mixed precision": (
        *("half", "f2", 1),
        "%x = fpext T %a to float\n%y = fpext T %b to float\n%s = fmul float %y, 0.3\n"
        "%d = fsub float %x, %s\n%r = fptrunc float %d to T",
        lambda a, b: a - 0.3 * b,
    ),
}


@pytest.mark.parametrize("name", TOO_NEW)
def test_instructions_that_older_gpus_lack_are_replaced(on_fake, name):
    type_, dtype, lanes, body, reference = TOO_NEW[name]
    text = kernel_ir(
        "ptr addrspace(1) %p",
        "%q = getelementptr T, ptr addrspace(1) %p, i32 1",
        "%a = load T, ptr addrspace(1) %p",
        "%b = load T, ptr addrspace(1) %q",
        body,
        "store T %r, ptr addrspace(1) %q",
    )
    oldest = build(text.replace(" T", f" {type_}"), arch=75)
    assert "k" in oldest
    if not on_fake:
        x = np.arange(1, 2 * lanes + 1, dtype=dtype)
        [result] = launch(cw.compile(oldest.ptx)["k"], x, threads=1)
        np.testing.assert_allclose(result[lanes:], reference(x[:lanes], x[lanes:]), rtol=2e-3)
