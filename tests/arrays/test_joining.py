"""stack, concatenate, and to_device of a list of arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import (
    DTYPES,
    MEMORIES,
    assert_same,
    base_of,
    big_endian,
    host_peak,
    sample,
    shapes,
    tunings,
    windows,
)
from support.exporters import Interface
from support.tuning import tuned

import cudawrap as cw


@st.composite
def pieces(draw, shape, dtype):
    window = draw(windows(shape))
    stored = draw(st.sampled_from([dtype, big_endian(dtype)]))
    return window(base_of(window, stored, draw(st.integers(0, 9)), draw(st.booleans())))


def some_on_device(data, arrays):
    return [cw.to_device(x, order="K") if data.draw(st.integers(0, 3)) == 3 else x for x in arrays]


@pytest.mark.threads
@given(st.data(), shapes(300), st.sampled_from(DTYPES), st.sampled_from(MEMORIES), tunings)
def test_stack(data, shape, dtype, memory, tuning):
    arrays = data.draw(st.lists(pieces(shape, dtype), min_size=1, max_size=5))
    axis = data.draw(st.integers(-len(shape) - 1, len(shape)))
    with tuned(**tuning):
        stacked = cw.stack(some_on_device(data, arrays), axis, memory=memory)
        listed = cw.to_device(arrays, order=data.draw(st.sampled_from("CFK")), memory=memory)
    assert_same(stacked.get(), np.stack(arrays, axis))
    assert_same(listed.get(), np.array(arrays))
    assert (stacked.memory, stacked.c_contiguous) == (memory, True)


@pytest.mark.threads
@given(st.data(), shapes(200).filter(len), st.sampled_from(DTYPES), tunings)
def test_concatenate(data, shape, dtype, tuning):
    axis = data.draw(st.integers(0, len(shape) - 1))
    lengths = data.draw(st.lists(st.integers(0, 6), min_size=1, max_size=5))
    arrays = [data.draw(pieces((*shape[:axis], n, *shape[axis + 1 :]), dtype)) for n in lengths]
    axis = data.draw(st.sampled_from([axis, axis - len(shape), None]))
    with tuned(**tuning):
        joined = cw.concatenate(some_on_device(data, arrays), axis)
    assert_same(joined.get(), np.concatenate(arrays, axis))


@pytest.mark.parametrize("join", ["stack", "concatenate"])
@pytest.mark.parametrize(
    ("dtypes", "asked"),
    [
        ("u1 i1 ?", None),
        ("i8 f4 f2", None),
        ("f8 >f8 u1", "f2"),
        ("U2 U5 S3", None),
        ("i2 U1", None),
        ("m8[s] m8[ms]", None),
    ],
)
def test_dtypes_are_promoted(join, dtypes, asked):
    arrays = [np.arange(60).reshape(3, 20).astype(dtype)[:, ::-1] for dtype in dtypes.split()]
    for axis, first in (0, arrays[0]), (1, arrays[0]), (0, cw.to_device(arrays[0])):
        joined = getattr(cw, join)([first, *arrays[1:]], axis, dtype=asked)
        assert_same(joined.get(), getattr(np, join)(arrays, axis, dtype=asked))
    assert_same(cw.to_device(arrays, asked).get(), np.array(arrays, asked))


def test_pieces_may_be_anything_that_is_an_array():
    own = cw.to_device(np.array([5, 6], "i4"))
    foreign = Interface(own.ptr, (2,))
    joined = cw.stack(
        each for each in ([1, 2], range(3, 5), foreign, np.array([7, 8]).view(np.recarray))
    )
    assert joined.get().tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert cw.stack([1, 2.5]).get().tolist() == [1, 2.5]
    assert cw.stack(joined, 1).get().tolist() == [[1, 3, 5, 7], [2, 4, 6, 8]]
    assert cw.stack(own).get().tolist() == [5, 6]
    columns = cw.Columns.from_numpy(np.array([(1, 2)], "i4,f4"))
    assert cw.concatenate([columns, columns]).get().tolist() == [(1, 2), (1, 2)]


@pytest.mark.parametrize("join", [cw.stack, cw.concatenate, cw.to_device])
def test_many_small_arrays_are_one_transfer_with_no_joined_copy(fake, join):
    arrays = [sample(4096, "u1", seed) for seed in range(500)]
    join(arrays[:2])
    before = fake.cuMemcpyHtoDAsync
    assert host_peak(lambda: join(arrays)) < 500 * 4096 / 8
    assert fake.cuMemcpyHtoDAsync - before <= 16


@pytest.mark.parametrize("join", [cw.stack, cw.concatenate, cw.to_device])
def test_a_piece_is_read_after_a_download_into_it(fake, join):
    x = np.zeros(1 << 18)
    cw.ones(x.shape).get_async(x[::-1], stream=cw.Stream())
    assert (join([x[:8], x[-8:]]).get() == 1).all()


def test_device_and_stream(fake):
    far = cw.stack([np.ones(3), cw.zeros(3)], device=1)
    assert (far.device.ordinal, far.get().tolist()) == (1, [[1, 1, 1], [0, 0, 0]])
    assert cw.concatenate([far], stream=cw.Stream(device=1)).device.ordinal == 1
    with pytest.raises(ValueError, match="stream is on device 0"):
        cw.stack([far], device=1, stream=cw.Stream())


def test_joining_device_arrays_can_be_captured():
    a, b = cw.zeros(4), cw.ones(4)
    with cw.capture() as graph:
        joined = cw.concatenate([a, b])
    a.fill(2)
    graph.launch()
    assert joined.get().tolist() == [2] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cw.stack([]), ValueError, "at least one"),
        (lambda: cw.stack([[1], [1], [1, 2]]), ValueError, r"array 2 has \(2,\)"),
        (lambda: cw.stack([[1]], 2), np.exceptions.AxisError, "axis 2"),
        (lambda: cw.stack([[1.5]], dtype="i4"), TypeError, "same_kind"),
        (lambda: cw.stack([[None]]), TypeError, "Python objects"),
        (lambda: cw.stack([np.ma.masked_array([1], [1])]), TypeError, "masked"),
        (lambda: cw.concatenate([1, 2]), ValueError, "no axes"),
        (lambda: cw.concatenate([[[1]], [[1, 2]]]), ValueError, r"axis 0.* array 1 has \(1, 2\)"),
        (lambda: cw.concatenate([[1], [[1]]]), ValueError, r"array 1 has \(1, 1\)"),
        (lambda: cw.to_device([np.ones(2), np.ones(3)]), ValueError, "inhomogeneous"),
        (lambda: cw.to_device([np.array([None])] * 2), TypeError, "Python objects"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("axis", [0, 2])
def test_narrow_pieces_of_one_dtype_are_widened_on_the_device(axis, request, on_fake):
    frames = [sample((31, 45), ">i2", seed)[:, ::-1] for seed in range(5)]
    with tuned(small_bytes=1, chunk_bytes=4096):
        batch = cw.stack(frames, axis, dtype="f4")
        assert not on_fake or request.getfixturevalue("fake").last_launch.name == "cw_convert"
        mixed = cw.stack([*frames, frames[0].astype("u1")], axis, dtype="f4")
    assert_same(batch.get(), np.stack(frames, axis, dtype="f4"))
    assert_same(mixed.get(), np.stack([*frames, frames[0].astype("u1")], axis, dtype="f4"))
