"""What each kind of parameter takes and refuses."""

import ctypes
import decimal
import fractions
import struct

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.compiling import SAXPY, kernel_ir
from support.fake import Fake

import cudawrap as cw


@pytest.fixture(scope="module")
def saxpy():
    return cw.compile(SAXPY)["saxpy"]


@pytest.fixture(scope="module")
def received(on_fake):
    """Gives the bytes that a kernel with one parameter of this C++ or IR type gets for a value."""
    built = {}

    def build(kind):
        if kind.startswith("ir:"):
            kind = kind[3:]
            store = f"%p = bitcast i8* %out to {kind}*", f"store {kind} %v, {kind}* %p"
            return cw.compile(kernel_ir(f"{kind} %v, i8* %out", *store))["k"]
        header = "#include <cuda_bf16.h>\n" if "bfloat" in kind else ""
        body = "(T v, void* out) { *(T*)out = v; }"
        return cw.compile(f"{header}using T = {kind};\n__global__ void k{body}")["k"]

    def launch(kind, value):
        kernel = built[kind] = built.get(kind) or build(kind)
        out, size = cw.zeros(32, np.uint8), kernel.parameters[0].size
        kernel[1, 1](value, out)
        # The fake runs only kernels that have twins.
        return (Fake().last_launch.parameters if on_fake else out.get().tobytes())[:size]

    return launch


def operands():
    return cw.to_device(np.arange(32, dtype=np.float32)), cw.ones(32, np.float32)


def test_plain_python_numbers(saxpy):
    x, y = operands()
    saxpy[1, 32](2.0, x, y, 32)
    np.testing.assert_array_equal(y.get(), 2 * np.arange(32) + 1)
    saxpy[1, 32](3, x[5:], y, True)
    assert y[:2].get().tolist() == [16, 3]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda a: a[:3], TypeError, r"saxpy: parameter 4 \(i32 n\) is missing.* 4 .* got 3"),
        (lambda a: [*a, 1], TypeError, "saxpy takes 4 arguments, but got 5"),
        (lambda a: [*a[:3], 2**32 + 1], OverflowError, r"\(i32 n\).*2\*\*31 - 1.*4294967297"),
        (lambda a: [*a[:3], 32.0], TypeError, r"\(i32 n\) takes an integer, but got the float 32"),
        (lambda a: [*a[:3], a[1]], TypeError, "takes an integer, but got an array of float32"),
        (lambda a: [1j, *a[1:]], TypeError, r"\(float a\) takes a real number"),
        (lambda a: [1e39, *a[1:]], OverflowError, "infinity"),
        (
            lambda a: [a[0], cw.zeros(32), *a[2:]],
            TypeError,
            r"saxpy: parameter 2 \(float\* x\) takes an array of float32, but got .* float64",
        ),
        (lambda a: [a[0], a[1].ptr, *a[2:]], TypeError, "c_void_p"),
        (lambda a: [a[0], a[1][::2], *a[2:]], ValueError, r"C-contiguous.*strided\(view\)"),
        (lambda a: [a[0], [1.0], *a[2:]], TypeError, "to_device"),
        (
            lambda a: [a[0], a[1].view(np.uint8)[1:-3].view(np.float32), *a[2:]],
            ValueError,
            "aligned",
        ),
    ],
)
def test_a_contradiction_raises_before_anything_is_launched(saxpy, change, error, message):
    x, y = operands()
    with pytest.raises(error, match=message):
        saxpy[1, 32](*change([2.0, x, y, 32]))
    np.testing.assert_array_equal(y.get(), 1)


def test_an_unconfigured_call(saxpy):
    with pytest.raises(TypeError, match=r"saxpy\[grid, block\]"):
        saxpy(2.0, *operands(), 32)


def test_a_freed_array(saxpy):
    x, y = operands()
    x.free()
    with pytest.raises(ValueError, match=r"parameter 2.*free\(\)"):
        saxpy[1, 32](2.0, x, y, 32)


def test_an_array_on_another_device(saxpy, fake):
    with cw.Device(1):
        x, y = operands()
        saxpy[1, 32](2.0, x, y, 32)
    with pytest.raises(ValueError, match=r"on device 0.*That is on device 1"):
        saxpy[1, 32](2.0, x, y, 32)
    assert y[31] == 63


INTEGERS = {
    "signed char": np.int8,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
    "ir:i32": np.int32,
    "ir:i64": np.int64,
}


@pytest.mark.parametrize(("kind", "dtype"), INTEGERS.items())
def test_integer_ranges(received, kind, dtype):
    limits = np.iinfo(dtype)
    for value in limits.min, 0, 1, limits.max:
        assert received(kind, value) == received(kind, dtype(value)) == dtype(value).tobytes()
    assert received(kind, np.True_) == dtype(1).tobytes()
    for value in limits.min - 1, limits.max + 1, 10**5000:
        with pytest.raises(OverflowError, match="takes an integer from"):
            received(kind, value)


def test_ir_integers_take_numpy_unsigned_values(received):
    assert received("ir:i32", np.uint32(2**32 - 1)) == b"\xff" * 4
    assert received("ir:i64", np.uint64(2**64 - 1)) == b"\xff" * 8
    with pytest.raises(OverflowError):
        received("ir:i32", np.uint64(2**32))
    with pytest.raises(OverflowError):
        received("int", np.uint32(2**31))


def test_wide_integers(received):
    assert received("ir:i128", -(2**100)) == (-(2**100)).to_bytes(16, "little", signed=True)
    assert received("ir:i128", -1) == b"\xff" * 16


def test_bools(received):
    assert [received("bool", value) for value in (True, 0, np.True_)] == [b"\1", b"\0", b"\1"]
    for value in 2, -1, 2**64:
        with pytest.raises(OverflowError, match="0 or 1"):
            received("bool", value)


@pytest.mark.parametrize(
    "value", [1.0, np.float32(1), np.array(1), "1", None, np.timedelta64(1, "s")]
)
def test_integers_refuse(received, value):
    with pytest.raises(TypeError, match="takes an integer"):
        received("int", value)


FLOATS = {
    "ir:half": np.float16,
    "__nv_bfloat16": ml_dtypes.bfloat16,
    "float": np.float32,
    "double": np.float64,
}


@pytest.mark.parametrize(("kind", "dtype"), FLOATS.items())
@given(value=st.floats(width=32, allow_nan=False))
def test_floats_round_as_numpy_does(received, kind, dtype, value):
    with np.errstate(all="ignore"):
        expected = np.array(value, np.float32).astype(dtype)
    if np.isinf(expected) and np.isfinite(value):
        with pytest.raises(OverflowError):
            received(kind, value)
    else:
        assert received(kind, value) == expected.tobytes()


@pytest.mark.parametrize(
    "value",
    [
        2,
        np.int8(2),
        np.float16(2),
        ml_dtypes.bfloat16(2),
        fractions.Fraction(2),
        decimal.Decimal(2),
    ],
)
def test_floats_take_any_real_number(received, value):
    assert received("float", value) == struct.pack("f", 2)


@pytest.mark.parametrize("value", [2 + 0j, np.complex64(2), np.array(2.0), "2", None])
def test_floats_refuse(received, value):
    with pytest.raises(TypeError, match="takes a real number"):
        received("float", value)


@pytest.mark.parametrize("value", [10**400, decimal.Decimal("1e400")])
def test_doubles_overflow_too(received, value):
    with pytest.raises(OverflowError, match="infinity"):
        received("double", value)


RECORD = np.dtype([("tag", "i1"), ("weight", "f8"), ("counts", "i4", 3)], align=True)


class Record(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_int8), ("weight", ctypes.c_double), ("counts", ctypes.c_int * 3))


def test_structs(kernels):
    fields = (-3, 2.5, (4, 5, 6))
    scalar = np.array(fields, RECORD)[()]
    swapped = np.array(fields, RECORD.newbyteorder(">"))[()]
    for value in scalar, swapped, scalar.tobytes(), Record(*fields), fields:
        out = cw.zeros(5)
        kernels["echo_struct"][1, 1](value, out)
        assert out.get().tolist() == [-3, 2.5, 4, 5, 6]
    packed = np.zeros((), [("tag", "i1"), ("weight", "f8"), ("counts", "i4", 3)])[()]
    with pytest.raises(TypeError, match=r"exactly 32 bytes.*has 21 bytes.*align=True"):
        kernels["echo_struct"][1, 1](packed, out)


@pytest.mark.parametrize(
    "middle",
    [
        ("short", "i2"),
        ("double", "f8"),
        ("float2", [("x", "f4"), ("y", "f4")]),
        # These are aligned less strictly than their sizes suggest.
        ("Numbers<short, 4>", [("values", "i2", 4)]),
        ("Numbers<char, 16>", [("values", "i1", 16)]),
        ("Numbers<int, 3>", [("values", "i4", 3)]),
    ],
    ids=lambda middle: middle[0],
)
def test_parameters_of_mixed_sizes_arrive_whole(on_fake, middle):
    kinds = [("char", "i1"), middle, ("int", "i4"), ("int", "i4"), ("bool", "?"), ("long", "i8")]
    declared = [f"{kind} v{i}" for i, (kind, _) in enumerate(kinds)]
    kernel = cw.compile(f"""
        template <class T, int N> struct Numbers {{ T values[N]; }};
        struct All {{ {"; ".join(declared)}; }};
        __global__ void k({", ".join(declared)}, All* out) {{ *out = {{v0, v1, v2, v3, v4, v5}}; }}
    """)["k"]
    fields = [(f"v{i}", dtype) for i, (_, dtype) in enumerate(kinds)]
    if middle[0] == "float2":  # which CUDA aligns to 8 bytes
        fields.insert(1, ("padding", "i1", 7))
    dtype = np.dtype(fields, align=True)
    value = np.frombuffer(bytes(range(1, 17)), middle[1], 1)[0]
    values, out = (
        (5, value if value.dtype.names else value.item(), 6, 7, True, 8),
        cw.zeros(1, dtype),
    )
    kernel[1, 1](*values, out)
    got = np.frombuffer(Fake().last_launch.parameters, dtype, 1) if on_fake else out.get()
    assert [got[0][f"v{i}"] for i in range(len(kinds))] == list(values)


@pytest.mark.parametrize(
    ("pointer", "taken"),
    [
        ("float*", "f4 c8"),
        ("double*", "f8 c16"),
        ("half*", "f2"),
        ("i32*", "i4 u4"),
        ("i64*", "i8 u8 q Q"),
        ("i8*", "? i1 u1 i2 u2 i4 u4 i8 u8 q Q f2 f4 f8 g c8 c16 G"),
    ],
)
def test_which_numbers_a_pointer_takes(pointer, taken):
    launch = cw.compile(kernel_ir(f"{pointer} %p"))["k"][1, 1]
    for name in ["?", *np.typecodes["AllInteger"], *np.typecodes["AllFloat"]]:
        array = cw.empty(4, name)
        for argument in array, cw.strided(array):  # the first is checked by a shorter way
            if np.dtype(name) in map(np.dtype, taken.split()):
                launch(argument)
            else:
                with pytest.raises(TypeError, match=f"but got an array of {array.dtype}"):
                    launch(argument)


def test_arguments_in_a_tuple(saxpy):
    with pytest.raises(TypeError, match=r"takes 4 arguments, but got 1 .*one by one"):
        saxpy[1, 32]((2.0, *operands(), 32))


def test_pointers(received):
    array = cw.zeros((4, 4), np.float32)
    for value, address in [
        (None, 0),
        (ctypes.c_void_p(), 0),
        (ctypes.c_void_p(array.ptr), array.ptr),
        (array[1:], array.ptr + 16),
        (cw.strided(array[::-1, 1]), array.ptr + 52),
    ]:
        assert received("float*", value) == struct.pack("Q", address)


@pytest.mark.parametrize(
    ("kind", "taken", "refused"),
    [
        ("float*", ["f4", "c8", "f4,f4", [("v", "f4", 3)]], ["f8", "i4", "c16", "f4,i4"]),
        ("const int*", ["i4"], ["u4", "i8", "f4"]),
        ("ir:i64*", ["i8", "u8", "M8[s]"], ["f8", "i4"]),
        ("bool*", ["?"], ["i4"]),
        ("__nv_bfloat16*", [ml_dtypes.bfloat16], ["f2", "u2"]),
        ("ir:half*", ["f2"], [ml_dtypes.bfloat16]),
        ("void*", ["f8", "S3", "f4,i1"], []),
        ("ir:i8*", ["f8", "?"], []),
    ],
)
def test_pointee_types(received, kind, taken, refused):
    for dtype in taken:
        array = cw.zeros(2, dtype)
        assert received(kind, array) == struct.pack("Q", array.ptr)
    for dtype in refused:
        with pytest.raises(TypeError, match="takes an array of"):
            received(kind, cw.zeros(2, dtype))


def test_where_only_sizes_are_known():
    saxpy = cw.compile(cw.compile(SAXPY).cubin)["saxpy"][1, 32]
    x, y = operands()
    saxpy(np.float32(2), x, y, np.int32(32))
    for a, n in (2.0, np.int32(32)), (np.float32(2), 32):
        with pytest.raises(TypeError, match="NumPy scalar"):
            saxpy(a, x, y, n)
    with pytest.raises(TypeError, match=r"exactly 4 bytes.*has 8 bytes"):
        saxpy(np.float64(2), x, y, np.int32(32))
    with pytest.raises(TypeError, match="NumPy scalar"):
        saxpy(np.float32(2), x.ptr, y, np.int32(32))
    np.testing.assert_array_equal(y.get(), 2 * np.arange(32) + 1)


def test_many_parameters(on_fake):
    names = [f"p{i}" for i in range(300)]
    listed = ", ".join(f"const int* {name}" for name in names)
    total = " + ".join(f"*{name}" for name in names)
    kernel = cw.compile(f"__global__ void k(int* out, {listed}) {{ *out = {total}; }}")["k"]
    values, out = cw.to_device(np.arange(300, dtype=np.int32)), cw.zeros(1, np.int32)
    kernel[1, 1](out, *(values[i : i + 1] for i in range(300)))
    if on_fake:
        assert Fake().last_launch.parameters[-8:] == struct.pack("Q", values.ptr + 4 * 299)
    else:
        assert out.item() == sum(range(300))


def test_plain_char_has_the_compilers_sign():
    """It is unsigned on Arm hosts, where the fields of char2 are signed all the same."""
    module = cw.compile("__global__ void k(char c, char2 pair, int *out) { *out = c; }")
    fits, overflows = (-100, 200) if "ld.param.s8" in module.ptx else (200, -100)
    launch, out = module["k"][1, 1], cw.zeros(1, np.int32)
    launch(fits, (-1, 1), out)
    with pytest.raises(OverflowError):
        launch(overflows, (-1, 1), out)
