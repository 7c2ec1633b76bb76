"""Arrays for span and mdspan parameters."""

import itertools
import struct

import numpy as np
import pytest
from support.arguments import INCLUDES, Receivers, launcher, numbers
from support.exporters import Interface

import cudawrap as cw
from cudawrap._compiler.child import libraries

HEADER = (
    INCLUDES
    + """
using namespace cuda::std;
constexpr auto dyn = dynamic_extent;
struct Particle { char tag; double mass; };
template <class Layout> struct Holder { using L = Layout; mdspan<int, extents<int, 2, dyn>, L> m; };
struct Odd : default_accessor<int> {};
"""
)
FLAT, FIXED, VECTORS = "span<const float>", "span<int, 6>", "span<float4>"
ROWS = "mdspan<int, extents<unsigned, dyn, 3>>"
SMALL = "mdspan<const int, dextents<signed char, 2>, layout_stride>"
PIXELS = "mdspan<float4, dextents<int, 2>, layout_stride>"
PARTICLES, HOLDER = "span<Particle>", "Holder<layout_left>"
ODD = "mdspan<int, dextents<int, 1>, layout_right, Odd>"


@pytest.fixture(scope="module")
def received(on_fake):
    types = FLAT, FIXED, VECTORS, ROWS, SMALL, PIXELS, PARTICLES, HOLDER, ODD
    return Receivers(types, on_fake, HEADER)


VIEWS = {
    "dense": lambda a: a,
    "transposed": lambda a: a.T,
    "window": lambda a: a[1:5:2, 2:],
    "column": lambda a: a[:, 3:4],
    "empty": lambda a: a[:0],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("kind", ["ours", "numpy", "foreign"])
def test_a_strided_mdspan_takes_any_view(kind, view):
    def passed(array):
        if kind != "foreign":
            return view(array)
        part = view(array)
        return Interface(part.ptr, part.shape, strides=part.strides)

    place = np.copy if kind == "numpy" else cw.to_device
    source, out, expected = place(numbers(6, 7)), place(-numbers(6, 7)), -numbers(6, 7)
    launcher("copy_stride")(passed(source), passed(out))
    view(expected)[...] = view(numbers(6, 7))
    np.testing.assert_array_equal(out if kind == "numpy" else out.get(), expected)


@pytest.mark.parametrize(("name", "order", "other"), [("right", "C", "F"), ("left", "F", "C")])
def test_dense_layouts(name, order, other):
    copy, host = launcher(f"copy_{name}"), numbers(3, 5)
    for source in cw.to_device(host).copy(order=order), host.copy(order), host.copy(other):
        out = cw.zeros((3, 5), np.int32)
        copy(source, out)
        np.testing.assert_array_equal(out.get(), host)
    with pytest.raises(ValueError, match=f"parameter 1 .* takes an? {order}-contiguous array"):
        copy(cw.to_device(host).copy(order=other), out)


def test_the_shape_travels_with_the_array(received):
    floats, ints = cw.zeros((2, 3, 4), np.float32), cw.zeros((2, 3), np.int32)
    assert received(FLAT, floats) == struct.pack("QQ", floats.ptr, 24)
    assert received(FLAT, floats.view(np.complex64)) == struct.pack("QQ", floats.ptr, 24)
    assert received(FLAT, floats[1:].readonly()) == struct.pack("QQ", floats.ptr + 48, 12)
    assert received(FLAT, None) == bytes(16)
    assert received(FIXED, ints) == struct.pack("Q", ints.ptr)
    assert received(VECTORS, floats) == struct.pack("QQ", floats.ptr, 6)
    assert received(ROWS, ints)[:12] == struct.pack("QI", ints.ptr, 2)
    assert received(SMALL, ints.T)[:12] == struct.pack("Q4b", ints.ptr, 3, 2, 1, 3)
    assert received(PIXELS, floats[:, ::2]) == struct.pack("Q4i", floats.ptr, 2, 2, 3, 2)
    particles = cw.zeros(5, received.module.dtype("Particle"))
    assert received(PARTICLES, particles) == struct.pack("QQ", particles.ptr, 5)


def test_a_layout_behind_a_typedef(received):
    columns = cw.zeros((2, 5), np.int32, order="F")
    assert received(HOLDER, {"m": columns})[:12] == struct.pack("Qi", columns.ptr, 5)
    with pytest.raises(ValueError, match=r"v\.m .*F-contiguous"):
        received(HOLDER, {"m": cw.zeros((2, 5), np.int32)})


def ints(*shape):
    return cw.zeros(shape, np.int32)


def floats(*shape):
    return cw.zeros(shape, np.float32)


@pytest.mark.parametrize(
    ("type_", "make", "error", "message"),
    [
        (FLAT, lambda: ints(4), TypeError, "an array of float32, but got an array of int32"),
        (FLAT, lambda: np.zeros(4), TypeError, "an array of float32, but got .* float64"),
        (FLAT, lambda: floats(8)[::2], ValueError, "C-contiguous"),
        (FLAT, lambda: cw.strided(floats(8)[::2]), ValueError, "C-contiguous"),
        (FLAT, lambda: [1.0], TypeError, "takes an array, but got .* list"),
        (FLAT, lambda: 5, TypeError, "takes an array, but got the int 5"),
        (FIXED, lambda: ints(7), ValueError, r"6 elements.*shape \(7,\)"),
        (FIXED, lambda: None, ValueError, "6 elements"),
        (FIXED, lambda: ints(6).readonly(), ValueError, "may write.*read-only"),
        (FIXED, lambda: np.frombuffer(bytes(24), "i4"), ValueError, "may write.*read-only"),
        (VECTORS, lambda: floats(6), ValueError, "whole elements of 16 bytes"),
        (VECTORS, lambda: floats(9)[1:], ValueError, "aligned to 16"),
        (ROWS, lambda: ints(6), ValueError, r"2 dimensions.*shape \(6,\)"),
        (ROWS, lambda: ints(2, 3, 1), ValueError, "2 dimensions"),
        (ROWS, lambda: np.zeros((2, 4), "i4"), ValueError, r"shape \(any, 3\).*shape \(2, 4\)"),
        (SMALL, lambda: ints(128, 1), OverflowError, "index type.* 127"),
        (SMALL, lambda: ints(128, 0), OverflowError, "index type"),
        (SMALL, lambda: ints(12, 12), OverflowError, "index type"),
        (SMALL, lambda: ints(2, 200)[:, :2], OverflowError, "index type"),
        (SMALL, lambda: ints(2, 3)[::-1], ValueError, r"strides .*\(-12, 4\)"),
        (SMALL, lambda: cw.zeros((2, 3), "i4,i2")["f0"], ValueError, "strides"),
        (PIXELS, lambda: floats(2, 2), ValueError, "whole elements of 16 bytes"),
        (PIXELS, lambda: floats(2, 2, 8)[..., ::2], ValueError, "whole elements of 16 bytes"),
        (PARTICLES, lambda: cw.zeros(16, "i1,f8"), TypeError, "16 bytes, but that has 9"),
        (PARTICLES, lambda: floats(16), TypeError, "an array of Particle"),
        (ODD, lambda: ints(4), TypeError, "accessor is not the default"),
    ],
)
def test_refusals(received, type_, make, error, message):
    with pytest.raises(error, match=f"k\\d: parameter 1 .*{message}"):
        received(type_, make())


def test_elements_that_repeat_are_only_read():
    row, out = cw.to_device(numbers(3)), ints(2, 3)
    repeated = Interface(row.ptr, (2, 3), strides=(0, 4))
    launcher("copy_stride")(repeated, out)
    assert out.get().tolist() == [[0, 1, 2]] * 2
    with pytest.raises(ValueError, match="overlap"):
        launcher("copy_stride")(out, repeated)


def test_a_span_still_takes_bytes(received):
    assert received(FLAT, bytes(range(16))) == bytes(range(16))


def test_spans_need_neither_the_source_nor_a_compile_after_each_edit(monkeypatch):
    source = INCLUDES + "__global__ void k(cuda::std::span<int> s) { s[0] = 1; }"
    cw.compile(source)["k"][1, 1](ints(3))
    edited = cw.compile(source.replace("1", "2"))
    with monkeypatch.context() as patch:
        patch.delattr(libraries, "nvrtc")
        edited["k"][1, 1](ints(3))
    kernel = cw.compile(edited.cubin)["k"]
    kernel[1, 1](ints(3))
    with pytest.raises(TypeError, match="an array of int32"):
        kernel[1, 1](floats(3))


def test_a_spans_type_is_shown_as_it_would_be_written(received):
    shown = [received.kernel(type_).parameters[0].type for type_ in (FLAT, FIXED, ROWS, PIXELS)]
    assert [type_.replace("cuda::std::", "") for type_ in shown] == [
        FLAT,
        FIXED,
        "mdspan<int, extents<unsigned int, dynamic_extent, 3>>",
        PIXELS,
    ]


def test_what_a_kernel_sees_of_every_kind_of_mdspan(gpu):
    indexes = "signed char", "unsigned short", "int", "unsigned", "long long", "size_t"
    shapes = "dyn, dyn, dyn", "2, dyn, 4", "dyn, 3, dyn", "2, 3, 4"
    kinds = list(itertools.product(indexes, shapes, ["right", "left", "stride"]))
    source = """
        template <class M> __device__ void list(M m, int* out) {
            for (int i = 0; i < m.extent(0); i++)
                for (int j = 0; j < m.extent(1); j++)
                    for (int k = 0; k < m.extent(2); k++)
                        *out++ = m(i, j, k);
        }
    """
    for i, (index, shape, layout) in enumerate(kinds):
        type_ = f"mdspan<const int, extents<{index}, {shape}>, layout_{layout}>"
        source += f"__global__ void k{i}(char, {type_} m, int* out) {{ list(m, out); }}\n"
        source += f"struct S{i} {{ char c; {type_} m; }};\n"
        source += f"__global__ void s{i}(S{i} s, int* out) {{ list(s.m, out); }}\n"
    module = cw.compile(HEADER + source)
    for i, (_, _, layout) in enumerate(kinds):
        base = cw.to_device(numbers(4, 5, 4)).transpose(2, 1, 0)[::2, 1:4]
        given = base if layout == "stride" else base.copy(order="C" if layout == "right" else "F")
        alone, as_field = ints(25), ints(25)
        module[f"k{i}"][1, 1](0, given, alone)
        module[f"s{i}"][1, 1]((0, given), as_field)
        assert alone.get().tolist() == as_field.get().tolist() == [*base.get().flat, 0], kinds[i]
