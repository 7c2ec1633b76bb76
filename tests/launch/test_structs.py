"""Structs, vectors and complex numbers by value, and arrays of records."""

import collections
import ctypes
import dataclasses
import enum
import struct
import types
import warnings

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS
from support.arguments import INCLUDES, Receivers, job, launcher, numbers
from support.compiling import kernel_ir
from support.fake import Fake

import cudawrap as cw

HEADER = """
#include <cuda_fp8.h>
enum class Mode : unsigned char { Fast, Exact };
enum Count : long { Few };
struct Input { const float* in; float scale; };
struct Task { Mode mode; Input input; bool flags[2]; short grid[2][2]; float3 at; char name[4]; };
struct Pair { int first, second; };
struct Pairs { Pair pairs[2]; };
union Either { int i; float f; };
struct Bits { int low : 3; };
struct Virtual { __device__ virtual int f() { return 1; } };
struct Mixed { int count; Either either; };
struct Particle { char tag; double mass; float x, y; };
struct Point { float x, y, z; };
struct alignas(16) Wide { float a, b, c, d; };
struct Sampler { cudaTextureObject_t texture; };
"""
TYPES = """Task, Pair, Pairs, Either, Bits, Virtual, Mixed, float3, int2, uchar4, double2, __half2,
    Particle*, Point*, Wide*, float4*, Mode*, __nv_fp8_e4m3*, float**, Sampler, Mode, Count"""


@pytest.fixture(scope="module")
def received(on_fake):
    return Receivers([name.strip() for name in TYPES.split(",")], on_fake, HEADER)


class Mode(enum.IntEnum):
    FAST, EXACT = range(2)


@dataclasses.dataclass(frozen=True, slots=True)
class Input:
    scale: float
    in_: object


def task(**changes):
    fields = {"mode": Mode.EXACT, "input": {"in": None, "scale": 2}, "flags": [True, False]}
    return {**fields, "grid": numbers(2, 2), "at": (1, 2, 3.5), "name": b"ab", **changes}


def test_a_struct_from_each_kind_of_value(received):
    data = cw.zeros(4, np.float32)
    layout = "=B7xQf4x??4h2x3f4s4x"
    expected = struct.pack(layout, 1, data.ptr, 2, True, False, 0, 1, 2, 3, 1, 2, 3.5, b"ab")
    named = collections.namedtuple("Named", "scale in_")
    for inner in {"scale": 2, "in": data}, Input(2, data), (data, 2), [data, 2], named(2, data):
        fields = task(input=inner)
        for value in fields, tuple(fields.values()), types.MappingProxyType(fields):
            assert received("Task", value) == expected
    scalar = np.frombuffer(expected, received.module.dtype("Task"))[0]
    for value in expected, scalar, np.array(scalar), task(input=scalar["input"]):
        assert np.frombuffer(received("Task", value), scalar.dtype)[0] == scalar


def test_enums_by_themselves(received):
    assert [received("Mode", value) for value in (Mode.EXACT, 200)] == [b"\1", b"\xc8"]
    assert received("Count", 2**40) == struct.pack("q", 2**40)


def without(name):
    return {key: value for key, value in task().items() if key != name}


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (
            task(input=(None, "2")),
            TypeError,
            r"v\.input\.scale \(float\) takes a real number, but got .* str",
        ),
        (
            task(input=(np.zeros(2), 1)),
            TypeError,
            r"v\.input\.in \(const float\*\) takes an array of float32, but got .* float64",
        ),
        (task(input=(5, 1)), TypeError, r"v\.input\.in .*c_void_p"),
        (task(grid=[[0, 1], [2, 2**15]]), OverflowError, r"v\.grid\[1\]\[1\] \(short\).*32768"),
        (task(grid=[0, 1]), TypeError, r"v\.grid\[0\] \(short\[2\]\) takes a sequence of 2"),
        (task(flags=[1, 0, 1]), ValueError, r"v\.flags .* a sequence of 2.* has 3"),
        (task(flags=[1, 2]), OverflowError, r"v\.flags\[1\] .*0 or 1"),
        (task(mode=256), OverflowError, r"v\.mode \(Mode\)"),
        (task(at=(1, 2)), ValueError, r"v\.at \(float3\) takes 3 numbers.* has 2"),
        (task(name=b"hello"), ValueError, r"v\.name .* has 5"),
        (without("at"), TypeError, r"parameter 1 \(Task v\) .*\(mode, input, .*lacks 'at'"),
        (task(colour=1), TypeError, "no field 'colour'"),
        ({**without("at"), "ta": 1}, TypeError, "lacks 'at'"),
        (task(input={"in": None, "in_": None, "scale": 1}), TypeError, "field 'in' twice"),
        (task(input=dataclasses.make_dataclass("Other", ["scale"])(1)), TypeError, "lacks 'in'"),
        ((1, 2), TypeError, "6 fields.* has 2"),
        (3, TypeError, "takes a dict, a dataclass or a tuple .*the int 3"),
        (Input, TypeError, "takes a dict"),
        (bytes(3), TypeError, "exactly 56 bytes"),
    ],
)
def test_a_refusal_names_the_path(received, value, error, message):
    with pytest.raises(error, match=f"k0: .*{message}"):
        received("Task", value)


def test_a_refusal_queues_nothing(fake):
    launch, out = launcher("run_job"), cw.zeros(4, np.int32)
    launch(job(numbers(4), out))
    before = fake.cuLaunchKernelEx, fake.bytes_to_device
    with pytest.raises(TypeError, match=r"job\.out"):
        launch(job(numbers(4), np.zeros(4)))
    assert (fake.cuLaunchKernelEx, fake.bytes_to_device) == before


def test_arrays_of_structs_in_a_struct(received):
    expected = struct.pack("4i", 1, 2, 3, 4)
    records = np.array([(1, 2), (3, 4)], received.module.dtype("Pair"))
    for pairs in [(1, 2), {"first": 3, "second": 4}], records:
        assert received("Pairs", {"pairs": pairs}) == expected
    with pytest.raises(TypeError, match=r"v\.pairs\[1\]\.second \(int\) takes an integer"):
        received("Pairs", ([(1, 2), (3, 4.0)],))


@pytest.mark.parametrize(
    ("name", "size", "why"),
    [("Either", 4, "is a union"), ("Bits", 4, "the bit field low"), ("Virtual", 8, "virtual")],
)
def test_what_cannot_be_described_takes_bytes(received, name, size, why):
    assert received(name, b"\1" * size) == b"\1" * size
    with pytest.raises(TypeError, match=f"exactly {size} bytes.*{why}"):
        received(name, (1,))


def test_only_the_part_that_cannot_be_described_takes_bytes(received):
    assert received("Mixed", (1, b"abcd")) == b"\1\0\0\0abcd"
    with pytest.raises(TypeError, match=r"v\.either \(Either\) .*union"):
        received("Mixed", (1, {"i": 2}))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("float3", [1, 2, 3], np.float32([1, 2, 3])),
        ("float3", np.arange(3.0), np.float32([0, 1, 2])),
        ("float3", {"z": 3, "y": 2, "x": 1}, np.float32([1, 2, 3])),
        ("int2", range(4, 6), np.int32([4, 5])),
        ("uchar4", (1, 2, 3, 255), np.uint8([1, 2, 3, 255])),
        ("double2", 1 - 2j, np.float64([1, -2])),
        ("double2", np.complex64(1 - 2j), np.float64([1, -2])),
        ("__half2", (0.5, 2), np.float16([0.5, 2])),
    ],
)
def test_vectors(received, name, value, expected):
    assert received(name, value) == expected.tobytes()


def test_complex_numbers(on_fake):
    types = "cuda::std::complex<float>", "float2"
    received = Receivers(types, on_fake, INCLUDES)
    for name in types:
        for value in 1.5 - 2j, np.complex128(1.5 - 2j), np.complex64(1.5 - 2j), (1.5, -2):
            assert received(name, value) == struct.pack("2f", 1.5, -2)
        with pytest.raises(OverflowError, match="infinity"):
            received(name, 1e39j)
    assert received(types[0], 3) == struct.pack("2f", 3, 0)
    with pytest.raises(TypeError, match="a complex number or 2 numbers"):
        received("float2", 3)


class Floats(ctypes.Structure):
    _fields_ = (("a", ctypes.c_float), ("b", ctypes.c_float))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("float3", np.zeros((), "i4,i4,i4")[()]),
        ("int2", np.complex64(1)),
        ("Pair", np.zeros((), "i4,f4")[()]),
        ("Pair", np.zeros((), "i2,i2,i4")[()]),
        ("Pair", Floats()),
    ],
)
def test_a_value_of_the_right_size_but_another_type(received, name, value):
    with pytest.raises(TypeError, match=r"is (float|int)32 at byte \d, but that has"):
        received(name, value)


def aligned(*fields):
    return np.dtype(list(fields), align=True)


TAG, MASS, X, Y = ("tag", "i1"), ("mass", "f8"), ("x", "f4"), ("y", "f4")


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("Particle*", 2, aligned(TAG, MASS, X, Y)),
        ("Particle*", 2, aligned(("a", "S1"), ("b", "f8"), ("c", "f4", 2))),
        ("Particle*", 2, np.dtype([TAG, ("padding", "u1", 7), MASS, ("xy", "c8")])),
        ("Particle*", 48, "u1"),
        ("Point*", (2, 3), "f4"),
        ("float4*", 8, "f4"),
        ("float4*", 2, "f4,f4,f4,f4"),
        ("Mode*", 2, "u1"),
        ("__nv_fp8_e4m3*", 2, ml_dtypes.float8_e4m3fn),
        ("float**", 2, "u8"),
    ],
)
def test_arrays_that_fit(received, name, shape, dtype):
    array = cw.zeros(shape, dtype)
    assert received(name, array) == struct.pack("Q", array.ptr)


@pytest.mark.parametrize("place", [cw.zeros, np.zeros])
@pytest.mark.parametrize(
    ("name", "dtype", "message"),
    [
        ("Particle*", [TAG, MASS, X, Y], r"24 bytes, but that has 17.*'offsets': \[0, 8, 16, 20\]"),
        ("Particle*", aligned(TAG, MASS, X, ("y", "i4")), "y is float32 at byte 20.* int32"),
        ("Particle*", aligned(MASS, X, Y, TAG), "tag is int8 at byte 0, but that has float64"),
        ("Mode*", "i4", "an array of Mode.*uint8"),
        ("__nv_fp8_e4m3*", "f4", "float8_e4m3fn"),
        ("__nv_fp8_e4m3*", ml_dtypes.float8_e5m2, "float8_e4m3fn"),
        ("float**", "f4", r"a list of arrays.*list\(a\)"),
        ("float**", "f8", "a list of arrays"),
    ],
)
def test_arrays_that_cannot_be_right(received, place, name, dtype, message):
    with pytest.raises(TypeError, match=message):
        received(name, place((4, 4), dtype))


@pytest.mark.parametrize("name", ["float4*", "Wide*"])
def test_a_misaligned_view(received, name):
    with pytest.raises(ValueError, match="aligned to 16 bytes"):
        received(name, cw.zeros(9, np.float32)[1:].reshape(2, 4))


DOUBTFUL = [
    ("Particle*", lambda: cw.zeros(12, "f4"), "an array of Particle.*float32"),
    ("Particle*", lambda: cw.zeros(2, aligned(TAG, MASS, Y, X)), "x is at byte 16"),
    ("Point*", lambda: cw.zeros((3, 2), "f4"), "an array of Point"),
    ("float4*", lambda: cw.zeros(4, "f4,f4,f4"), "16 bytes, but that has 12"),
    ("float**", lambda: cw.zeros(4, "u4"), "a list of arrays"),
    ("Pair", lambda: np.zeros((), "u4,u4")[()], "uint32"),
    ("Sampler", lambda: (5,), r"v\.texture .*a Texture.*the int 5"),
]


@pytest.mark.parametrize(("name", "make", "message"), DOUBTFUL)
def test_what_may_be_deliberate_warns_once(received, name, make, message):
    launch = cw.compile(received.source)[received.kernel(name).name][1, 1]
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
        launch(make(), cw.zeros(8))
    with pytest.warns(RuntimeWarning, match=message) as caught:
        launch(make(), cw.zeros(8))
        launch(make(), cw.zeros(8))
    assert [warning.filename for warning in caught] == [__file__]


def test_what_may_be_deliberate_raises_in_a_checked_kernel():
    module = cw.compile(
        """struct Pair { int a; float b; };
        __device__ int count;
        __global__ void k(Pair* pairs, cudaTextureObject_t texture) { count = 1; }""",
        check=True,
    )
    launch = module["k"][1, 1]
    launch(cw.zeros(1, module.dtype("Pair")), 0)
    for _ in range(2):
        with pytest.raises(TypeError, match="an array of Pair"):
            launch(cw.zeros(2, "f4"), 0)
    with pytest.raises(TypeError, match="takes a Texture"):
        launch(None, 5)
    with pytest.raises(TypeError, match="count is int, not float32"):
        module.get_global("count", "f4")


def test_textures_in_structs_and_as_integers(received):
    texture, out = cw.Texture(cw.to_device(np.float32([1, 2]))), cw.zeros(2, np.float32)
    handle = int.from_bytes(received("Sampler", {"texture": texture}), "little")
    fetch = cw.compile(KERNELS)["fetch_1d"][1, 2]
    fetch(np.uint64(handle), out, 2)
    assert out.get().tolist() == [1, 2]
    with pytest.warns(RuntimeWarning, match="takes a Texture, but got the int"):
        fetch(handle, out, 2)
    cw.synchronize()


def test_the_structs_of_ir(on_fake):
    body = "%v = load %S, %S* %s", "store %S %v, %S* %out"
    source = kernel_ir("%S* byval(%S) %s, %S* %out", *body)
    module = cw.compile("%S = type { i8, float*, [2 x i16] }\n" + source)
    launch, data, out = module["k"][1, 1], cw.zeros(1, np.float32), cw.zeros(1, module.dtype("S"))
    launch((-1, data, (2, 3)), out)
    got = np.frombuffer(Fake().last_launch.parameters, out.dtype, 1) if on_fake else out.get()
    assert (got["f0"], got["f1"], got["f2"].tolist()) == (-1, data.ptr, [[2, 3]])
    with pytest.raises(TypeError, match=r"s\.f1 \(float\*\) takes an array of float32"):
        launch((-1, out, (2, 3)), out)
    with pytest.raises(TypeError, match="24 bytes, but that has 13"):
        launch((-1, data, (2, 3)), cw.zeros(1, "i1,u8,2i2"))


def test_a_struct_without_a_source_says_so():
    module = cw.compile("struct S { int a, b, c; }; __global__ void k(S s) {}")
    with pytest.raises(TypeError, match=r"exactly 12 bytes.*cubin"):
        cw.compile(module.cubin)["k"][1, 1]((1, 2, 3))
