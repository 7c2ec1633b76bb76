"""What to_device and the constructors take, make and refuse."""

import copy

import numpy as np
import pytest
from support.arrays import DTYPES, MEMORIES, assert_same, big_endian, host_peak, native, sample

import cudawrap as cw


@pytest.mark.parametrize("dtype", [*DTYPES, np.dtype("g"), np.dtype("G")], ids=str)
def test_every_dtype_goes_up_and_comes_back_native(dtype):
    for source in (sample((7, 5), dtype), sample((7, 5), big_endian(dtype), misaligned=True)):
        source.flags.writeable = False
        array = cw.to_device(source)
        result = array.get()
        assert array.dtype == result.dtype == native(dtype)
        assert (array.itemsize, array.nbytes) == (source.itemsize, source.nbytes)
        assert type(result) is np.ndarray
        assert result.flags.writeable
        assert_same(result, source)


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 64, (2, 3)], ids=len)
def test_odd_shapes(shape, memory):
    source = sample(shape, "i2")
    array = cw.to_device(source, memory=memory)
    assert (array.shape, array.size, array.ndim) == (shape, source.size, len(shape))
    assert array.memory == memory
    assert_same(array.get(), source)
    assert_same(array.copy().get_async().result(), source)


@pytest.mark.parametrize(
    "value",
    [3, 2.5, True, 1j, "text", b"bytes", "", [], [[1, 2], [3, 4]], range(5), bytearray(b"ab")],
    ids=repr,
)
def test_takes_what_asarray_takes(value):
    assert_same(cw.to_device(value).get(), np.asarray(value))


@pytest.mark.parametrize("dtype", ["f4", ">i2", "U", "?", "c8", ("f4", (2,))], ids=str)
def test_dtype_converts(dtype):
    source = np.arange(6.0).reshape(2, 3)
    array = cw.to_device(source, dtype)
    assert array.dtype.isnative
    assert_same(array.get(), np.asarray(source, dtype))


def test_an_array_converts_too():
    assert_same(cw.to_device(cw.to_device([1, 2]), "f4").get(), np.array([1, 2], "f4"))


def test_memmap_is_not_copied_on_the_host(tmp_path):
    source = sample((1024, 1024), ">f4")
    source.tofile(tmp_path / "data")
    mapped = np.memmap(tmp_path / "data", ">f4", "r", shape=source.shape)
    assert_same(cw.to_device(mapped[::-1, 1::2]).get(), source[::-1, 1::2])
    assert host_peak(lambda: cw.to_device(mapped.T)) < source.nbytes / 16

    target = np.memmap(tmp_path / "out", ">f4", "w+", shape=source.shape)
    assert cw.to_device(mapped).get(target) is target
    target.flush()
    assert (tmp_path / "out").read_bytes() == source.tobytes()


@pytest.mark.parametrize("size", [10, 1 << 20])
def test_source_may_change_at_once(size):
    source = np.arange(size)
    array = cw.to_device(source, stream=cw.Stream())
    source[:] = -1
    assert_same(array.get(), np.arange(size))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (np.array([None]), "Python objects"),
        (np.zeros(2, [("a", "f4"), ("b", "O")]), "Python objects"),
        ([1, None], "Python objects"),
        (np.array(["a"], np.dtypes.StringDType()), "variable-width"),
        (np.ma.array([1, 2], mask=[0, 1]), "mask would be lost"),
        (np.ma.masked, "mask would be lost"),
    ],
    ids=["object", "field", "list", "string", "masked", "masked constant"],
)
def test_refusals_give_the_reason(value, reason):
    with pytest.raises(TypeError, match=reason):
        cw.to_device(value)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_constructors_match_numpy(dtype):
    value = sample((), dtype)
    assert_same(cw.zeros((3, 5), dtype).get(), np.zeros((3, 5), dtype))
    assert_same(cw.full((3, 5), value).get(), np.full((3, 5), value))
    if dtype.kind != "V" or dtype.names:
        assert_same(cw.ones((3, 5), dtype).get(), np.ones((3, 5), dtype))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("zeros", (3,)),
        ("zeros", (np.int8(3), "U")),
        ("zeros", ([2, 3], ("i2", (4,)))),
        ("ones", ((2, 3), "i4", "F")),
        ("ones", ((2, 3), ("i2", (4,)))),
        ("full", ((2, 3), 7)),
        ("full", ((2, 3), 7.9, "i1")),
        ("full", ((2, 3), [1, 2, 3])),
        ("full", (2, "word")),
        ("zeros_like", ([1.5, 2],)),
        ("ones_like", (np.zeros((2, 3), "i2").T,)),
        ("ones_like", (np.zeros((2, 3), "i2").T, "f4", "C")),
        ("full_like", (np.zeros((2, 3, 4)).transpose(1, 2, 0)[::-1], 4)),
        ("full_like", (np.zeros((2, 3, 4)).transpose(1, 2, 0), 4, None, "A")),
    ],
)
def test_shapes_dtypes_and_orders_match_numpy(name, arguments):
    array, expected = getattr(cw, name)(*arguments), getattr(np, name)(*arguments)
    assert array.strides == expected.strides
    assert array.c_contiguous == expected.flags.c_contiguous
    assert array.f_contiguous == expected.flags.f_contiguous
    assert_same(array.get(), expected)


def test_copies_keep_the_kind_of_memory_and_share_nothing():
    model = cw.to_device([[1, 2], [3, 4]], memory="pinned", order="F")
    copies = [model.copy("K"), copy.copy(model), copy.deepcopy(model)]
    model.fill(0)
    for other in (*copies, cw.empty_like(model)):
        assert (other.memory, other.strides) == ("pinned", model.strides)
    assert [other.get().tolist() for other in copies] == [[[1, 2], [3, 4]]] * 3
    assert model.copy(memory="managed").memory == "managed"
    assert model.readonly().copy().writeable


def test_pitched_rows_are_padded():
    source = sample((5, 33), "f4")
    array = cw.to_device(source, pitched=True)
    assert array.strides == (512, 4)
    assert_same(array.get(), source)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (((2, -1),), {}, ValueError, "negative"),
        (((2**40, 2**40),), {}, ValueError, "too big"),
        (((2**61,), "f8"), {}, ValueError, "too big"),
        (((0, 2**62, 2**62),), {}, ValueError, "too big"),
        (((2**55, 1), "u1"), {"pitched": True}, ValueError, "too big"),
        ((2**70,), {}, ValueError, "dimension"),
        (((1,) * 65,), {}, ValueError, "dimension"),
        ((2.5,), {}, TypeError, "integer"),
        ((2, object), {}, TypeError, "Python objects"),
        ((2, "f4", "K"), {}, ValueError, "'C' or 'F'"),
        ((2,), {"memory": "host"}, ValueError, "'device', 'managed' or 'pinned'"),
    ],
)
def test_bad_requests_never_reach_the_driver(request, on_fake, arguments, options, error, message):
    fake = request.getfixturevalue("fake") if on_fake else None
    calls = fake and fake.calls
    with pytest.raises(error, match=message):
        cw.empty(*arguments, **options)
    assert calls == (fake and fake.calls)
