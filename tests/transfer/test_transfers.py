"""Uploads and downloads between any strides."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.arrays import (
    DTYPES,
    MEMORIES,
    assert_same,
    base_of,
    either_order,
    host_peak,
    sample,
    tunings,
    window_pairs,
)
from support.tuning import tuned

import cudawrap as cw

any_transfer = given(
    dtype=either_order(DTYPES),
    pair=window_pairs(),
    memory=st.sampled_from(["device", *MEMORIES]),
    tuning=tunings,
    blocks=st.booleans(),
    misaligned=st.booleans(),
)
more = settings(max_examples=max(settings().max_examples, 120))


@pytest.mark.threads
@more
@any_transfer
def test_upload_changes_only_its_target(dtype, pair, memory, tuning, blocks, misaligned):
    on_device, on_host = pair
    expected, source = base_of(on_device, dtype, 1), on_host(base_of(on_host, dtype, 2, misaligned))
    array = cw.to_device(expected, order=on_device.order, memory=memory)
    with tuned(**tuning):
        view = on_device(array)
        assert (view.set(source) if blocks else view.set_async(source).result()) is None
    on_device(expected)[...] = source
    assert_same(array.get(), expected)


@pytest.mark.threads
@more
@any_transfer
def test_download_changes_only_its_target(dtype, pair, memory, tuning, blocks, misaligned):
    on_device, on_host = pair
    source = base_of(on_device, dtype, 1)
    actual, expected = (base_of(on_host, dtype, 2, misaligned) for _ in range(2))
    view, out = on_device(cw.to_device(source, order="K", memory=memory)), on_host(actual)
    with tuned(**tuning):
        assert (view.get(out) if blocks else view.get_async(out).result()) is out
        assert_same(view.get(), on_device(source))
    on_host(expected)[...] = on_device(source)
    assert_same(actual, expected)


@pytest.mark.parametrize(
    "source", [np.arange(70)[:, None], np.arange(90), np.array(5)], ids=np.shape
)
@pytest.mark.parametrize("order", "CF")
def test_broadcast_source(source, order):
    stretched = np.broadcast_to(source, (3, 70, 90))
    with tuned(small_bytes=1, chunk_bytes=1040, threads=2):
        assert_same(cw.to_device(stretched, order=order).get(), stretched)


@pytest.mark.parametrize("dtype", ["u1", ">f4", "c16", "S3"])
def test_column_major_from_row_major_at_full_thresholds(dtype):
    source = sample((701, 515), dtype)
    array = cw.empty(source.shape, dtype, order="F")
    array.set(source)
    assert array.get().flags.f_contiguous
    assert_same(array.get(), source)
    assert_same(array.get(np.empty_like(source)), source)


def test_corner_into_a_window_changes_four_elements():
    host = np.zeros((6, 6), "i4")
    cw.to_device(np.arange(1, 26, dtype="i4").reshape(5, 5))[:2, :2].get(host[2:4, 3:5])
    assert host[2:4, 3:5].tolist() == [[1, 2], [6, 7]]
    assert np.count_nonzero(host) == 4


def test_download_into_some_fields_spares_the_others():
    host = sample(50, [("a", "i4"), ("kept", "f8"), ("b", "u1"), ("last", "i2")])
    source, expected = sample(50, host.dtype, seed=1), host.copy()
    cw.to_device(source[["a", "b"]]).get(host[["a", "b"]])
    expected[["a", "b"]] = source[["a", "b"]]
    assert host.tobytes() == expected.tobytes()


def test_only_the_selected_bytes_cross(fake):
    host = sample((512, 512), "f4")
    up, down = fake.bytes_to_device, fake.bytes_to_host
    cw.to_device(host[:, ::2]).get(host[:, 1::2])
    assert fake.bytes_to_device - up == fake.bytes_to_host - down == host.nbytes // 2


def test_strides_need_no_host_temporary():
    host = sample((1024, 1024), ">f4")
    array = cw.empty((1024, 1024), "f4")

    def move():
        array[::-1, ::2].set(host.T[:, ::2])
        array[::2].T.get(host[:, 1::2])
        array[...] = host.T

    assert host_peak(move) < host.nbytes / 16


@pytest.mark.parametrize("mebibytes", [1, 8, 96])
def test_each_way_that_large_uploads_try_gives_the_same_bytes(mebibytes):
    size = (mebibytes << 20) + 3
    source, array = np.resize(sample(100_003, "u1"), size + 6), cw.empty(size, "u1")
    for start in range(6):
        array.set(source[start : start + size])
        assert np.array_equal(array.get(), source[start : start + size])


def test_results_keep_their_values_while_pages_are_recycled():
    array, kept = cw.empty(1 << 17, "i4"), {}
    for value in range(8):
        array.fill(value)
        result = array.get()
        if value % 3 == 2:
            kept[value] = result
        del result
    grown = array.get()
    grown.resize(1 << 18, refcheck=False)
    assert_same(grown, np.repeat(np.array([7, 0], "i4"), 1 << 17))
    assert all((result == value).all() for value, result in kept.items())


def test_lists_take_the_dtype_unless_that_drops_fractions():
    array = cw.empty(2, "i2")
    array.set([1, 2])
    with pytest.raises(TypeError, match="does not convert"):
        array.set([1.5, 2])
    with pytest.raises(OverflowError):
        array.set([1 << 20, 2])
    assert array.get().tolist() == [1, 2]


@pytest.mark.parametrize("method", ["get", "get_async", "set", "set_async"])
@pytest.mark.parametrize(
    ("other", "error", "message"),
    [
        (np.ones((3, 2), "f4"), ValueError, r"\(2, 3\).*\(3, 2\)"),
        (np.ones(3, "f4"), ValueError, "equal shapes"),
        (np.ones((2, 3), "i4"), TypeError, "float32.*int32"),
        (np.ones((2, 3), object), TypeError, "float32.*object"),
        (np.ma.ones((2, 3), "f4"), TypeError, "mask"),
    ],
    ids=["transposed", "broadcast", "dtype", "object", "masked"],
)
def test_mismatches_move_nothing(method, other, error, message):
    array = cw.zeros((2, 3), "f4")
    with pytest.raises(error, match=message):
        getattr(array, method)(other)
    assert other.all()
    assert not array.get().any()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("M8[s]", "M8[ms]"), ("M8[s]", "M8"), ("m8", "m8[s]"), ("U2", "S8"), ("i2,i2", "V4")],
)
def test_units_and_kinds_must_match(ours, theirs):
    with pytest.raises(TypeError, match="does not convert"):
        cw.empty(2, ours).set(np.zeros(2, theirs))


def test_out_must_be_a_writable_array():
    with pytest.raises(ValueError, match="read-only"):
        cw.zeros(2, "u1").get(np.frombuffer(b"ab", "u1"))
    with pytest.raises(TypeError, match="NumPy array, not list"):
        cw.zeros(2).get([0, 0])


@pytest.mark.parametrize(("text", "expected"), [("3", "3"), ("999", "16"), ("", "1")])
def test_copy_threads_follow_the_cpus_or_the_override(run_script, text, expected):
    source = """
        import os, cudawrap
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(cudawrap._core._copy_threads())
    """
    assert run_script(source, env={"CUDAWRAP_COPY_THREADS": text}).stdout.strip() == expected


@pytest.mark.parametrize("threads", [1, 4])
def test_a_large_transfer_uses_that_many_threads(run_script, threads):
    source = """
        import os, numpy as np, cudawrap as cw
        x = np.arange(2**23)
        array = cw.empty_like(x)
        before = len(os.listdir("/proc/self/task"))
        array.set(x)
        print(len(os.listdir("/proc/self/task")) - before + 1)
        assert (array.get() == x).all()
    """
    assert int(run_script(source, env={"CUDAWRAP_COPY_THREADS": threads}).stdout) == threads


@pytest.mark.parametrize("text", ["0", "many", "2.5"])
def test_bad_copy_threads_are_named(run_script, text):
    source = "import numpy as np, cudawrap as cw; cw.to_device(np.zeros(2**20))"
    result = run_script(source, env={"CUDAWRAP_COPY_THREADS": text}, check=False)
    assert (
        f"CUDAWRAP_COPY_THREADS must be a whole number of 1 or more, not '{text}'" in result.stderr
    )
