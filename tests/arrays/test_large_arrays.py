"""Arrays past 4 GiB and 2**32 elements."""

import numpy as np
import pytest

import cudawrap as cw

SIZE = (1 << 32) + (1 << 20)
ROW = 1 << 16


@pytest.fixture
def array():
    array = cw.empty(SIZE, "u1")
    yield array
    array.free()
    cw.memory.trim()


def test_views_reach_past_32_bits(array):
    assert (len(array), array.size, array.nbytes) == (SIZE, SIZE, SIZE)
    assert array[-1:].ptr - array.ptr == SIZE - 1
    array[5 :: 1 << 31] = [1, 2, 3]
    array[6 :: 1 << 31] = array[5 :: 1 << 31][::-1]
    array[7 :: 1 << 32].fill(9)
    assert array[5:8].get().tolist() == [1, 3, 9]
    assert array[1 << 32 :][5:8].get().tolist() == [3, 1, 9]


def test_whole_transfers(gpu, array):
    # Its period is odd, so an index that wraps at 32 bits finds other bytes.
    period = np.random.default_rng(0).integers(0, 256, 1_000_003, "u1")
    repeats = SIZE // period.size
    rows = array[: repeats * period.size].reshape(repeats, -1)
    assert rows.size > 1 << 32
    rows.set(np.broadcast_to(period, rows.shape))
    host = rows.get()
    wrong = [index for index, row in enumerate(host) if row.tobytes() != period.tobytes()]
    assert not wrong, f"{len(wrong)} wrong rows, from {wrong[0]}"

    host[-1] = 5
    rows[::-1].set(host)
    assert (rows[0].get() == 5).all()
    np.testing.assert_array_equal(rows[1::1000].get()[-1], period)
    np.testing.assert_array_equal(rows[-1].get(), period)


def test_whole_copies_and_fills(gpu, array):
    array.fill(1)
    assert array[-1] == 1
    array[: SIZE // 3 * 3].view("S3").fill(b"abc")
    tail = SIZE // 3 * 3
    assert array[tail - 6 : tail].get().tobytes() == b"abcabc"
    assert array[:tail][::-1].copy()[-6:].get().tobytes() == b"cbacba"

    matrix = array.reshape(-1, ROW)
    transposed = matrix.T.copy()
    for index in (0, 12345, -1):
        np.testing.assert_array_equal(transposed[index].get(), matrix[:, index].get())
        np.testing.assert_array_equal(transposed[:, index].get(), matrix[index].get())
