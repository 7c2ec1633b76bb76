"""Transfers that change the dtype give NumPy's bits, and its warnings."""

import warnings

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.arrays import (
    MEMORIES,
    assert_same,
    base_of,
    big_endian,
    host_peak,
    tunings,
    window_pairs,
)
from support.limits import ignore_spill_warning, room_for
from support.numbers import (
    NARROW,
    OWN,
    around_narrow,
    assert_same_values,
    converted,
    filled,
    numbers,
)
from support.tuning import tuned

import cudawrap as cw

OTHERS = [*NARROW, np.dtype(np.longdouble)]
# A large transfer leaves the wider type to a kernel.
WAYS = {"quickest": {}, "portable": {"portable": True}, "as if large": {"small_bytes": 1}}
pytestmark = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")


def assert_same_numbers(actual, expected):
    if expected.dtype == np.longdouble:  # whose padding is anything
        np.testing.assert_array_equal(actual, expected, strict=True)
    else:
        assert_same(actual, expected)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("source", OWN + NARROW, ids=str)
def test_every_pair_has_numpys_bits(source, way):
    for target in OWN + OTHERS:
        if not np.can_cast(source, target, "unsafe"):
            with pytest.raises(TypeError):
                cw.to_device(np.zeros(2, source), target)
            continue
        x = numbers(source, target)
        with np.errstate(all="ignore"), tuned(**WAYS[way]):
            expected = converted(x, target)
            assert_same_numbers(cw.to_device(x, target).get(), expected)
            assert_same_numbers(cw.to_device(x).get(dtype=target), expected)


@pytest.mark.parametrize("portable", [False, True], ids=["quickest", "portable"])
@pytest.mark.parametrize("wide", ["f4", "f8"])
@pytest.mark.parametrize("narrow", [np.dtype("f2"), *NARROW], ids=str)
def test_every_narrow_float_and_what_lies_between_them(narrow, wide, portable):
    for source, expected in around_narrow(narrow, wide):
        with np.errstate(all="ignore"), tuned(portable=portable):
            assert_same_values(cw.to_device(source, expected.dtype).get(), expected)


def test_a_large_integer_is_rounded_once():
    x = np.array([2**60 + 2**36 + 1] * 40)
    assert cw.to_device(x, "f4").get().tolist() == [2.0**60 + 2.0**37] * 40


def test_a_bool_that_is_not_0_or_1_is_true():
    flags = np.array([0, 1, 2, 255] * 10, "u1").view("?")
    assert cw.to_device(flags, "i4").get().tolist() == [0, 1, 1, 1] * 10


any_conversion = given(
    dtypes=st.sampled_from(
        [("f8", "f4"), ("u1", "f4"), ("i8", "i2"), ("f2", "c16"), ("c8", "f8"), ("i4", "u4")]
    ),
    pair=window_pairs(),
    memory=st.sampled_from(["device", *MEMORIES]),
    tuning=tunings,
    swapped=st.booleans(),
    misaligned=st.booleans(),
)
more = settings(max_examples=max(settings().max_examples, 120))


@pytest.mark.threads
@more
@any_conversion
def test_an_upload_of_any_layout(dtypes, pair, memory, tuning, swapped, misaligned):
    on_device, on_host = pair
    host_dtype = big_endian(np.dtype(dtypes[0])) if swapped else dtypes[0]
    source = on_host(filled(base_of(on_host, host_dtype, 2, misaligned)))
    expected = base_of(on_device, dtypes[1], 1)
    array = cw.to_device(expected, order=on_device.order, memory=memory)
    with tuned(**tuning):
        on_device(array)[...] = source
    on_device(expected)[...] = source
    assert_same(array.get(), expected)


@pytest.mark.threads
@more
@any_conversion
def test_a_download_of_any_layout(dtypes, pair, memory, tuning, swapped, misaligned):
    on_device, on_host = pair
    host_dtype = big_endian(np.dtype(dtypes[1])) if swapped else np.dtype(dtypes[1])
    source = filled(base_of(on_device, dtypes[0], 1))
    actual, expected = (base_of(on_host, host_dtype, 2, misaligned) for _ in range(2))
    view, out = on_device(cw.to_device(source, order="K", memory=memory)), on_host(actual)
    with tuned(**tuning):
        assert view.get(out, dtype=host_dtype) is out
        new = view.get(dtype=host_dtype)
    on_host(expected)[...] = on_device(source)
    assert_same(actual, expected)
    assert_same(new, on_host(expected))
    assert new.dtype == host_dtype


def complaints(action):
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
        warnings.simplefilter("always")
        action()
    return sorted({(each.category, str(each.message)) for each in caught}, key=str)


@pytest.mark.threads
@pytest.mark.parametrize(
    ("value", "source", "target", "warns"),
    [
        (1e300, "f8", "f4", True),
        (1e-300, "f8", "f4", True),
        (65520, "f4", "f2", True),
        (65519, "f4", "f2", False),
        (1e5, "f8", "f2", True),
        (70000, "i4", "f2", True),
        (1e-9, "f4", "f2", True),
        (2.0**-24, "f4", "f2", False),
        (np.inf, "f4", "f2", False),
        (np.nan, "f8", "f2", False),
        (np.nan, "f8", "i4", True),
        (2.0**63, "f8", "u8", False),
        (2.0**31, "f4", "u4", False),
        (300, "i8", "u1", False),
        (3.4e38, "f4", "bfloat16", False),
        (1e3, "f4", "float8_e4m3fn", False),
        (1e30, "bfloat16", "f2", True),
        (1e300j, "c16", "c8", True),
        (3e9, "f4", "u1", True),
        (-1, "f4", "u1", False),
        (np.inf, "f2", "i8", True),
        (1j, "c16", "f4", True),
        (1j, "c16", "?", False),
    ],
)
def test_warnings_are_numpys(value, source, target, warns):
    x = np.zeros(1 << 14, source)
    x[-100] = value
    # ml_dtypes itself warns only from 0.7 on.
    model = x.astype("f4") if x.dtype in NARROW else x
    expected, array = complaints(lambda: model.astype(target)), cw.to_device(x)
    assert bool(expected) == warns
    with tuned(small_bytes=1, chunk_bytes=1024, threads=3):
        assert complaints(lambda: cw.to_device(x, target)) == expected
        assert complaints(lambda: cw.to_device([x, x], target)) == expected
        assert complaints(lambda: array.get(dtype=target)) == expected


def test_a_download_that_only_swaps_bytes_takes_no_temporary():
    x = filled(np.empty(1 << 18, "c8"))
    array, out = cw.to_device(x), np.zeros(x.shape, big_endian(x.dtype))
    assert_same(array.get(dtype=out.dtype), x.astype(out.dtype))
    assert host_peak(lambda: array.get(out, dtype=out.dtype)) < 1 << 16
    np.testing.assert_array_equal(out, x)


def test_errstate_decides():
    x = np.full(100, 1e300)
    with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="overflow"):
        cw.to_device(x, "f4")
    with np.errstate(over="ignore"):
        assert np.isinf(cw.to_device(x, "f4").get()).all()
    assert cw.to_device(x * 0, "f4").get().sum() == 0  # and no flag is left over


@pytest.mark.parametrize("target", ["f4", ml_dtypes.bfloat16])
def test_there_is_no_temporary(target):
    x = np.ones(1 << 20)
    array, out = cw.empty(x.shape, target), np.empty_like(x)
    assert host_peak(lambda: cw.to_device(x, target)) < 1 << 16
    assert host_peak(lambda: array.__setitem__(..., x)) < 1 << 16
    assert host_peak(lambda: array.get(out, dtype="f8")) < 1 << 16
    assert (out == 1).all()


def test_a_kernel_takes_the_wider_side_of_a_large_transfer(fake):
    x = np.arange(1 << 19).astype("u1")
    before = fake.bytes_to_device, fake.bytes_to_host
    array = cw.to_device(x, "f8")
    assert fake.last_launch.name == "cw_convert"
    assert_same(array.get(dtype="i2"), x.astype("i2"))
    assert (fake.bytes_to_device, fake.bytes_to_host) == before


def test_without_room_for_a_kernel_the_cpu_converts(run_on_fake):
    run_on_fake(
        """
        import numpy as np, cudawrap as cw
        from support.fake import Fake

        x, fake = np.arange(1 << 19).astype("u1"), Fake()
        array = cw.to_device(x.astype("f8") * 0)
        array.ptr
        fake.object_bytes = 1 << 30
        array[...] = x
        assert (array.get(dtype="u1") == x).all() and fake.cuLaunchKernel == 0
        """,
        memory_size=64 << 20,
    )


@pytest.mark.parametrize("offset", [0, 1])
def test_a_kernel_converts_pinned_memory_where_it_lies(offset):
    whole = np.zeros(1 << 16, "u1")
    x = whole[offset:][:60000].view("f4")
    x[...] = np.arange(x.size)
    with cw.pinned(whole), tuned(small_bytes=1):
        array = cw.to_device(x, "f8")
        array[0] = 1e300
        with pytest.warns(RuntimeWarning, match="overflow"):
            array[::-1].get(x, dtype="f4")
        assert_same(x, np.r_[np.arange(x.size - 1, 0, -1), np.inf].astype("f4"))
        array[1:].get(x[1:], dtype="f4")  # and no complaint is left over


def test_only_the_narrow_numbers_cross_the_link(fake):
    before = fake.bytes_to_device, fake.bytes_to_host
    cw.to_device(np.ones(1 << 18), "f2").get(dtype="f8")
    assert (fake.bytes_to_device - before[0], fake.bytes_to_host - before[1]) == (1 << 19, 1 << 19)


def test_pinned_memory_is_converted_too():
    x = np.arange(1 << 18, dtype="i4")
    with cw.pinned(x):
        array = cw.to_device(x, "f4")
        x[:] = 0
        array.get(x, dtype="i4")
    assert_same(array.get(), np.arange(1 << 18, dtype="f4"))
    assert_same(x, np.arange(1 << 18, dtype="i4"))


def test_a_broadcast_source_is_converted():
    array = cw.empty((3, 4), "f2")
    array[...] = np.arange(4)
    assert_same(array.get(), np.tile(np.arange(4, dtype="f2"), (3, 1)))


def test_the_host_side_may_be_the_arrays_own_memory():
    array = cw.to_device(np.arange(1000, dtype="i4"), memory="managed")
    own = np.asarray(array).view("f4")
    array.get(own[::-1], dtype="f4")
    assert_same(own, np.arange(1000, dtype="f4")[::-1])
    array[...] = own[::-1]
    assert_same(array.get(), np.arange(1000, dtype="i4"))


def test_an_upload_follows_a_download_into_its_source():
    x = np.zeros(1 << 18)
    cw.ones(x.shape).get_async(x[::-1], stream=cw.Stream())
    assert (cw.to_device(x[-8:], "f4").get() == 1).all()


@ignore_spill_warning
def test_a_spilled_array_is_converted_where_it_is():
    with room_for(1 << 18):
        spilled, _other = cw.ones(1 << 16, "i4"), cw.ones(1 << 16, "i4")
        assert_same(spilled.get(dtype="f8"), np.ones(1 << 16))
        assert not spilled.resident


@pytest.mark.parametrize("place", ["context", "device"])
@pytest.mark.parametrize(("source", "target"), [("f8", "f4"), ("u1", "f4"), ("i4", "i2")])
def test_an_assignment_from_elsewhere_is_converted(place, source, target):
    if place == "device" and cw.device_count() < 2:
        pytest.skip("needs two devices")
    values, expected = filled(np.empty((70, 33), source)), np.zeros((33, 140), target)
    array = cw.to_device(expected, device=cw.Context(0) if place == "context" else 1)
    array[:, ::2] = cw.to_device(values).T
    expected[:, ::2] = values.T
    assert_same(array.get(), expected)


def test_what_is_no_number_is_left_to_numpy():
    days = np.array(["2024-02-29", "NaT"], "M8[D]")
    assert_same(cw.to_device(days).get(dtype="M8[s]"), days.astype("M8[s]"))
    assert cw.to_device([1, 20]).get(dtype=str).tolist() == ["1", "20"]
    records = np.array([(1, 2.5)], "i4,f8")
    out = np.empty(1, "f4,f2")
    assert cw.Columns.from_numpy(records).get(out, dtype=out.dtype).tolist() == [(1.0, 2.5)]
    with pytest.raises(ValueError, match="could not convert"):
        cw.to_device(np.array(["x"])).get(dtype="f4")


def test_refusals():
    array = cw.zeros(4, "f4")
    with pytest.raises(TypeError, match=r"does not convert.*get\(dtype="):
        array.get(np.empty(4))
    with pytest.raises(TypeError, match="dtype int32, but that of out is float64"):
        array.get(np.empty(4), dtype="i4")
    with pytest.raises(ValueError, match="equal shapes"):
        array.get(np.empty(5), dtype="f8")
    with pytest.raises(ValueError, match="read-only"):
        array.get(np.broadcast_to(0.0, 4), dtype="f8")
    with pytest.raises(TypeError, match="out must be a NumPy array"):
        array.get(cw.empty(4), dtype="f8")
    with pytest.raises(TypeError, match="masked"):
        cw.to_device(np.ma.masked_array([1.0, 2.0], [0, 1]), "f4")
    array.free()
    with pytest.raises(ValueError, match="free"):
        array.get(dtype="f8")
