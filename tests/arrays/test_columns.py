"""Columns: records as one array for each leaf."""

import copy
import gc
import operator
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.arrays import (
    MEMORIES,
    POINT,
    RECORDS,
    assert_same,
    base_of,
    either_order,
    host_peak,
    leaves,
    native,
    sample,
    shapes,
    tunings,
    window_pairs,
)
from support.gates import held
from support.tuning import tuned

import cudawrap as cw

PARTICLE = np.dtype([("pos", POINT), ("vel", "f4", (3,)), ("id", "i8")])
KINDS = {"host": np.asarray, "array": cw.to_device, "columns": cw.Columns.from_numpy}


def sliced_only(pair):
    """Columns has no transpose."""
    return all(kind == "index" for kind, _ in pair[0].steps)


@pytest.mark.parametrize("dtype", RECORDS, ids=str)
@pytest.mark.parametrize("shape", [(), (0,), (9,), (3, 4)], ids=str)
def test_leaves_are_dense_arrays_in_dtype_order(dtype, shape):
    records = sample(shape, dtype)
    columns = cw.Columns.from_numpy(records)
    assert (columns.shape, columns.ndim, columns.size) == (shape, len(shape), records.size)
    assert columns.dtype == columns.get().dtype == native(dtype)
    assert columns.nbytes == sum(leaf.nbytes for leaf in leaves(records))
    for leaf, expected in zip(columns.leaves, leaves(records), strict=True):
        assert leaf.c_contiguous
        assert_same(leaf.get(), expected)
    assert_same(columns.get(), records)


@pytest.mark.threads
@given(
    either_order(RECORDS),
    window_pairs().filter(sliced_only),
    st.sampled_from(MEMORIES),
    tunings,
    st.booleans(),
)
def test_transfers_change_only_their_target(dtype, pair, memory, tuning, blocks):
    on_device, on_host = pair
    expected, host = base_of(on_device, dtype, 1), base_of(on_host, dtype, 2)
    out, expected_out = base_of(on_host, dtype, 3), base_of(on_host, dtype, 3)
    columns = cw.Columns.from_numpy(expected, memory=memory)
    view = on_device(columns)
    with tuned(**tuning):
        (view.set if blocks else view.set_async)(on_host(host))
        view.get(on_host(out)) if blocks else view.get_async(on_host(out)).result()
    on_device(expected)[...] = on_host(expected_out)[...] = on_host(host)
    assert_same(columns.get(), expected)
    assert_same(out, expected_out)


@given(st.sampled_from(RECORDS), shapes(200), st.data())
def test_chains_of_indices_match_numpy(dtype, shape, data):
    expected = sample(shape, native(dtype))
    view = cw.Columns.from_numpy(expected)
    while isinstance(view, cw.Columns) and data.draw(st.integers(0, 4)) < 4:
        keys = st.sampled_from(view.dtype.names) | basic_indices(view.shape, allow_newaxis=True)
        key = data.draw(keys)
        view, expected = view[key], expected[key]
    if isinstance(expected, np.ndarray):
        assert type(view) is (cw.Columns if expected.dtype.names else cw.Array)
    else:
        assert type(view) is np.void
    assert_same(view.get() if isinstance(expected, np.ndarray) else view, expected)


def test_fields_and_elements():
    records = sample(5, PARTICLE)
    columns = cw.Columns.from_numpy(records)
    assert columns["pos"]["y"] is columns.leaves[1]
    for side in (columns, records):
        side["pos"]["x"][1:3] = 4
        side["pos"][0] = (1, 2)
        side[-1] = ((5, 6), [7, 8, 9], 10)
        side[2:4] = side[0]
        side["id"] = np.arange(5)
        side[1:2].fill(side[-1])
    assert len(columns) == 5
    assert_same(np.array(list(columns)), records)
    with pytest.raises(ValueError, match="read-only"):
        columns[0]["id"] = 1


def test_indices_never_reach_a_subarray():
    columns = cw.Columns.empty(5, [("vel", "f4", (3,))])
    assert columns[..., 1:].leaves[0].shape == (4, 3)
    for key in ((0, 0), 5, [0, 1]):
        with pytest.raises(IndexError):
            columns[key]
    with pytest.raises(ValueError, match=r"no field of name speed.*vel"):
        columns["speed"]


@pytest.mark.parametrize("kind", KINDS)
def test_assignment_broadcasts_and_converts(kind):
    expected = sample((3, 4), PARTICLE)
    columns = cw.Columns.from_numpy(expected)
    row, pairs = sample(4, PARTICLE, 1), np.array([(1, 2), (3, 4)], "i2,i8")
    columns[1:], expected[1:] = KINDS[kind](row), row
    columns["pos"][0, ::2], expected["pos"][0, ::2] = KINDS[kind](pairs), pairs
    with pytest.raises(ValueError, match="broadcast"):
        columns[...] = KINDS[kind](row[:3])
    assert_same(columns.get(), expected)


def test_records_are_split_and_merged_on_the_device():
    records = sample((4, 5), RECORDS[3])
    array, merged = cw.to_device(records), cw.empty((5, 4), records.dtype)
    columns = cw.Columns.from_numpy(array.T)
    assert columns.get_async(merged).result() is merged
    assert_same(merged.get(), records.T)
    assert_same(cw.to_device(columns[::-1]).get(), records.T[::-1])
    assert_same(array.T[::-1].get(columns).get(), records.T[::-1])


def test_overlapping_assignment():
    expected = sample(50, POINT)
    columns = cw.Columns.from_numpy(expected)
    columns[1:], expected[1:] = columns[:-1], expected[:-1].copy()
    columns.set(cw.Columns.from_pointers(columns.ptrs[::-1], 50, POINT))
    assert_same(columns["x"].get(), expected["y"])
    assert_same(columns["y"].get(), expected["x"])


def test_copies_share_nothing():
    records = sample(20, PARTICLE)
    columns = cw.Columns.from_numpy(records)
    last = cw.device_count() - 1
    far, pinned = columns[::2].copy(device=last), columns[::2].copy(memory="pinned")
    copies = [far, pinned, copy.copy(columns[::2]), columns[::2].copy(device=cw.Context(0))]
    columns.fill(np.zeros((), PARTICLE))
    assert (far.device.ordinal, pinned.memory) == (last, "pinned")
    for other in copies:
        assert_same(other.get(), records[::2])


def test_splitting_and_merging_need_no_host_temporary():
    records = sample(1 << 18, PARTICLE.newbyteorder(">"))
    assert host_peak(lambda: cw.Columns.from_numpy(records).get(records)) < records.nbytes / 100


def test_padding_does_not_cross_the_link(fake):
    records, moved = sample(1000, RECORDS[1]), fake.bytes_to_device
    assert cw.Columns.from_numpy(records).nbytes == fake.bytes_to_device - moved == 11 * 1000


@pytest.mark.threads
def test_one_transfer_stands_for_all_leaves(kernels):
    records, stream = sample(1000, PARTICLE), cw.Stream()
    columns = cw.Columns.from_numpy(np.zeros_like(records))
    with held(kernels, stream):
        upload = columns.set_async(records.copy(), stream=stream)
        download = columns.get_async(stream=cw.Stream())
        assert (upload.done(), download.done()) == (False, False)
    assert_same(download.result(), records)


def test_asarray_is_a_read_only_copy():
    records = sample(4, PARTICLE)
    columns = cw.Columns.from_numpy(records)
    assert_same(np.asarray(columns), records)
    assert (np.asarray(columns).flags.writeable, np.array(columns).flags.writeable) == (False, True)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(columns, copy=False)


def test_nothing_is_downloaded_unasked():
    columns = cw.Columns.empty(3, POINT)
    with pytest.raises(TypeError, match="no arithmetic or comparisons"):
        operator.eq(np.zeros(3, POINT), columns)
    with pytest.raises(TypeError, match=r"use Columns\.empty"):
        cw.empty_like(columns)


def test_pointers_go_out_and_come_back():
    records = sample((2, 3), PARTICLE)
    columns = cw.Columns.from_numpy(records)
    assert columns.ptrs == [leaf.ptr for leaf in columns.leaves]
    again = cw.Columns.from_pointers(columns.ptrs, (2, 3), PARTICLE, owner=columns)
    assert again.ptrs == columns.ptrs
    again["id"][0] = records["id"][0] = 7
    assert_same(columns.get(), records)
    owner = weakref.ref(columns)
    last = again[1]["vel"]
    del columns, again
    gc.collect()
    assert owner() is not None
    assert_same(last.get(), records[1]["vel"])


def test_bad_pointers():
    here, elsewhere = cw.zeros(4, "f4"), cw.zeros(4, "f4", device=cw.Context(0))
    with pytest.raises(ValueError, match=r"2 leaves.*1 were given"):
        cw.Columns.from_pointers([here.ptr], 4, POINT)
    with pytest.raises(ValueError, match="one context"):
        cw.Columns.from_pointers([here.ptr, elsewhere.ptr], 4, POINT)
    with pytest.raises(TypeError, match="byte order"):
        cw.Columns.from_pointers([here.ptr, here.ptr], 4, POINT.newbyteorder(">"))


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (np.zeros(3), "has no fields"),
        (np.zeros(3, []), "has no fields"),
        (np.zeros(3, "i4,O"), "Python objects"),
        (np.ma.zeros(3, POINT), "mask"),
    ],
    ids=["plain", "no fields", "object", "masked"],
)
def test_refused_records(records, message):
    with pytest.raises(TypeError, match=message):
        cw.Columns.from_numpy(records)


def test_mismatches_and_read_only_views_change_nothing():
    records = sample(3, POINT)
    columns = cw.Columns.from_numpy(records)
    with pytest.raises(TypeError, match="does not convert"):
        columns.set(np.zeros(3, "f4,f4"))
    with pytest.raises(ValueError, match="equal shapes"):
        columns.set(np.zeros(4, POINT))
    with pytest.raises(ValueError, match="read-only"):
        columns.readonly()[1:].fill((0, 0))
    assert_same(columns.get(), records)


def test_free_is_all_or_nothing():
    records = sample(3, POINT)
    columns = cw.Columns.from_numpy(records)
    with columns["y"].borrow(), pytest.raises(BufferError):
        columns.free()
    assert_same(columns.get(), records)
    view = columns[1:]
    columns.free()
    assert not any(leaf.resident for leaf in columns.leaves)
    for use in (view.get, view.copy, lambda: view["x"], lambda: view[0], lambda: view.ptrs):
        with pytest.raises(ValueError, match=r"free\(\)"):
            use()


def test_a_freed_leaf_stops_an_upload_before_it_starts():
    columns = cw.Columns.from_numpy(np.zeros(3, POINT))
    columns["y"].free()
    with pytest.raises(ValueError, match=r"free\(\)"):
        columns.set(np.ones(3, POINT))
    assert not columns["x"].get().any()


def test_an_argument_is_one_pointer_a_leaf(kernels):
    records = np.array([(1, 10), (2, 20), (3, 30)], POINT)
    columns = cw.Columns.from_numpy(records)
    kernels["saxpy"].forall(2, stream=cw.Stream())(2, columns[1:], 2)
    assert columns.get().tolist() == [(1, 10), (2, 24), (3, 36)]
    single = cw.Columns.from_numpy(np.zeros(2, [("only", "i4")]))
    kernels["add"][1, 2](single, 5, 2)
    assert single.get().tolist() == [(5,), (5,)]


def test_each_leaf_is_checked_as_an_argument(kernels):
    saxpy, columns = kernels["saxpy"].forall(4), cw.Columns.empty(4, POINT)
    with pytest.raises(
        TypeError, match=r"takes 4 arguments, but got 6.*one argument for each leaf"
    ):
        saxpy(2, columns, columns, 4)
    with pytest.raises(TypeError, match=r"parameter 3.*float32.*int32"):
        saxpy(2, cw.Columns.empty(4, "f4,i4"), 4)
    with pytest.raises(ValueError, match="C-contiguous"):
        saxpy(2, columns[::2], 2)
    with pytest.raises(TypeError, match=r"\*map\(cudawrap.strided, columns.leaves\)"):
        cw.strided(columns)


def test_in_a_capture(kernels):
    source = cw.Columns.from_numpy(np.array([(1, 10), (2, 20)], POINT))
    columns = cw.Columns.empty(2, POINT)
    with cw.capture() as graph:
        columns.set(source)
        kernels["saxpy"].forall(2)(2, columns, 2)
    source[0] = (3, 30)
    graph.launch()
    assert columns.get().tolist() == [(3, 36), (2, 24)]


def test_free_frees_no_leaf_if_a_later_one_refuses():
    columns = cw.Columns.empty(4, [("x", "i4"), ("y", "i4")])
    with columns["y"].borrow(), pytest.raises(BufferError):
        columns.free()
    columns["x"].fill(1)
    columns.free()
    with pytest.raises(ValueError, match="free"):
        columns["x"].get()
