"""NumPy arrays and strided views as kernel arguments."""

import numpy as np
import pytest
from hypothesis import given
from support.arrays import assert_same, base_of, either_order, shapes, windows

import cudawrap as cw


@given(either_order([np.dtype("i4")]), shapes().flatmap(windows))
def test_copied_in_and_back(kernels, dtype, window):
    actual, expected = base_of(window, dtype, 1), base_of(window, dtype, 1)
    kernels["add"][4, 64](window(actual), 3, window(actual).size)
    window(expected)[...] += 3
    assert_same(actual, expected)


def test_kernel_sees_row_major_order(kernels):
    source, out = np.arange(6, dtype="i4").reshape(2, 3).T, np.zeros(6, "i4")
    kernels["copy"][1, 8](source, out, 6)
    assert out.tolist() == [0, 3, 1, 4, 2, 5]


def test_what_is_read_only_is_not_copied_back(kernels, fake):
    source, frozen = np.arange(8, dtype="i4"), np.frombuffer(bytes(32), "i4")
    moved = fake.bytes_to_host
    kernels["copy"][1, 8](source, frozen, 8)
    assert fake.bytes_to_host == moved
    assert not frozen.any()


@pytest.mark.parametrize("step", [1, 2])
def test_one_array_twice_is_one_buffer(kernels, step):
    host = np.arange(8, dtype="f4")
    kernels["saxpy"].forall(8 // step)(2, host[::step], host[::step], 8 // step)
    assert host[::step].tolist() == list(range(0, 24, 3 * step))


def test_overlapping_arguments_overlap_on_the_device(kernels):
    # One thread copies forwards, so it reads what it has just written only if they overlap.
    host = np.arange(1, 9, dtype="i4")
    kernels["copy"][1, 1](host[1:-1], host[2:], 6)
    assert host.tolist() == [1] + [2] * 7


def test_two_written_arguments_do_not_undo_each_other(kernels):
    host = np.zeros(11, "i8")
    kernels["echo_scalars"][1, 1](host, host.view("f8")[9:], *[1] * 9, 0.5, 2.5)
    assert host[:9].tolist() == [1] * 9
    assert host[9:].view("f8").tolist() == [0.5, 2.5]


def test_interleaved_arguments_share_nothing(kernels):
    host = np.arange(8, dtype="i4")
    kernels["copy"][1, 4](host[::2], host[1::2], 4)
    assert host.tolist() == [0, 0, 2, 2, 4, 4, 6, 6]


def test_overlap_that_a_copy_would_lose_is_refused(kernels):
    host = np.arange(8, dtype="i4")
    with pytest.raises(ValueError, match="shares memory with another argument"):
        kernels["copy"][1, 4](host[::2], host[:4], 4)
    assert host.tolist() == list(range(8))


def test_an_argument_that_overlaps_itself_is_only_read(kernels):
    out = np.zeros(4, "i4")
    repeated = np.lib.stride_tricks.as_strided(np.ones(1, "i4"), (4,), (0,))
    kernels["copy"][1, 4](repeated, out, 4)
    assert out.all()
    with pytest.raises(ValueError, match="overlap"):
        kernels["copy"][1, 4](out, repeated, 4)


@pytest.mark.parametrize(
    ("host", "message"),
    [(np.zeros(4), "int32"), (np.zeros(4, object), "objects"), (np.ma.zeros(4, "i4"), "mask")],
    ids=["dtype", "object", "masked"],
)
def test_refusals(kernels, host, message):
    with pytest.raises(TypeError, match=message):
        kernels["add"][1, 4](host, 1, 4)
    assert not host.any()


def test_strided_passes_the_first_element(kernels):
    array, expected = cw.zeros((6, 7), "i4", pitched=True), np.zeros((6, 7), "i4")
    view = array[1::2, 2:5]
    with pytest.raises(ValueError, match=r"cudawrap\.strided\(view\)"):
        kernels["add_2d"].forall((3, 3))(view, view.strides[0], 3, 3, 1)
    kernels["add_2d"].forall((3, 3), stream=cw.Stream())(cw.strided(view), view.strides[0], 3, 3, 1)
    expected[1::2, 2:5] = 1
    assert_same(array.get(), expected)

    address = np.zeros(1, "u8")
    kernels["echo_pointer"][1, 1](cw.strided(array[::-1]), address)
    assert address[0] == array[-1].ptr
    with pytest.raises(TypeError, match="takes a cudawrap Array"):
        cw.strided(expected)
