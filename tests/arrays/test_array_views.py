"""Indexing, reshaping and single elements."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.arrays import DTYPES, RECORDS, assert_same, sample, shapes

import cudawrap as cw


def draw_step(data, x):
    choices = [
        basic_indices(x.shape, allow_newaxis=True).map(operator.itemgetter),
        st.permutations(range(x.ndim)).map(lambda axes: operator.methodcaller("transpose", axes)),
        st.just(operator.attrgetter("T")),
    ]
    if x.dtype.names:
        choices.append(st.sampled_from(x.dtype.names).map(operator.itemgetter))
    return data.draw(st.one_of(choices))


@given(st.sampled_from(DTYPES), shapes(), st.data())
def test_chains_of_views_match_numpy(dtype, shape, data):
    array = cw.to_device(sample(shape, dtype))
    expected, start = array.get(), array.ptr
    host_start = expected.ctypes.data
    for _ in range(4):
        step = draw_step(data, expected)
        array, expected = step(array), step(expected)
        if not isinstance(expected, np.ndarray):
            assert type(array) is type(expected)
            assert_same(array, expected)
            return
        assert array.c_contiguous == expected.flags.c_contiguous
        assert array.f_contiguous == expected.flags.f_contiguous
        if expected.size:
            assert array.strides == expected.strides
            assert array.ptr - start == expected.ctypes.data - host_start
        assert_same(array.get(), expected)


def test_elements_are_read_and_written():
    array = cw.zeros((3, 4), "i2")
    array[1, -1] = 7
    array[np.int8(2)][np.uint64(0)] = 8.9
    assert (array[1, 3], array[-1, 0]) == (7, 8)
    assert [row.get().tolist() for row in array] == [[0] * 4, [0, 0, 0, 7], [8, 0, 0, 0]]
    assert (len(array), list(array[1])) == (3, [0, 0, 0, 7])
    with pytest.raises(OverflowError):
        array[0, 0] = 1 << 20


def test_a_write_to_a_record_that_was_read_is_not_lost_silently():
    array = cw.zeros(3, RECORDS[0])
    with pytest.raises(ValueError, match="read-only"):
        array[0]["tag"] = 1
    array["tag"][0] = 1
    array[1] = (2, 2.5)
    assert array.get().tolist() == [(1, 0), (2, 2.5), (0, 0)]


@pytest.mark.parametrize("key", [3, -4, (0, 4), (0, 0, 0), 1 << 70, (..., ...), 1.0, "x"], ids=repr)
def test_bad_indices(key):
    array = cw.zeros((3, 4))
    with pytest.raises(IndexError):
        array[key]
    with pytest.raises(IndexError):
        array[key] = 1
    assert not array.get().any()


@pytest.mark.parametrize(
    "key",
    [[0, 1], np.array([0]), np.ones(3, bool), True, np.True_, (0, (1, 2)), range(2)],
    ids=repr,
)
def test_fancy_indexing_says_so(key):
    with pytest.raises(IndexError, match="Fancy indexing is not supported"):
        cw.zeros((3, 4))[key]


def test_reshape_is_a_view_or_an_error():
    array = cw.to_device(np.arange(12))
    array.reshape(3, -1)[1] = 0
    array.reshape((2, 6), order="F")[1, 5] = -1
    assert array.get().tolist() == [0, 1, 2, 3, 0, 0, 0, 0, 8, 9, 10, -1]
    with pytest.raises(ValueError, match=r"never copies: use \.copy\(\)"):
        array.reshape(3, 4).T.reshape(12)
    with pytest.raises(ValueError, match="size 12"):
        array.reshape(5)
    assert cw.empty((0, 3)).T.reshape(0, 7).shape == (0, 7)


@pytest.mark.parametrize(
    "dtype", ["u1", "c8", "S4", [("a", "i2"), ("b", "i2")], ("u2", 2)], ids=str
)
def test_view_reinterprets(dtype):
    source = sample((3, 4), "i4")
    assert_same(cw.to_device(source)[::2].view(dtype).get(), source[::2].view(dtype))


def test_view_refusals():
    array = cw.zeros((3, 4), "i8")
    with pytest.raises(TypeError, match="byte order"):
        array.view(">i8")
    with pytest.raises(TypeError, match="Python objects"):
        array.view(object)
    with pytest.raises(ValueError, match="contiguous"):
        array.T.view("u1")


def test_one_element_converts():
    array = cw.to_device([[2.5]])
    assert (array.item(), float(array), int(array), complex(array)) == (2.5, 2.5, 2, 2.5)
    assert array
    assert not cw.zeros(())
    for convert, error in ((bool, ValueError), (int, TypeError), (cw.Array.item, ValueError)):
        with pytest.raises(error, match="this has 2"):
            convert(cw.zeros(2))
    for measure in (len, iter):
        with pytest.raises(TypeError, match="0-d"):
            measure(cw.zeros(()))


@pytest.mark.parametrize("name", ["add", "iadd", "mul", "matmul", "pow", "and_", "eq", "lt"])
def test_operators_point_elsewhere(name):
    array = cw.zeros(3)
    for pair in ((array, 1), (1, array), (array, array), (np.ones(3), array)):
        with pytest.raises(TypeError, match=r"\.get\(\).*CuPy"):
            getattr(operator, name)(*pair)


def test_views_of_a_read_only_array_refuse_writes():
    array = cw.zeros((2, 2))
    view = array.readonly().T[0]
    for write in (view.fill, view.set, view.set_async, lambda x: view.__setitem__(0, x)):
        with pytest.raises(ValueError, match="read-only"):
            write(1)
    with pytest.raises(ValueError, match="read-only"):
        array[0].get(view)
    array.fill(3)
    assert view.get().tolist() == [3, 3]


@pytest.mark.parametrize("size", [0, 4])
def test_views_die_with_free(size):
    array, other = cw.zeros(size), cw.zeros(size)
    view = array[:]
    array.free()
    array.free()
    for use in (
        view.get,
        view.get_async,
        view.copy,
        lambda: view[:],
        lambda: view.fill(1),
        lambda: view.set(np.zeros(size)),
        lambda: view.set_async(np.zeros(size)),
        lambda: other.set(view),
        lambda: cw.to_device(view),
    ):
        with pytest.raises(ValueError, match=r"free\(\)"):
            use()
