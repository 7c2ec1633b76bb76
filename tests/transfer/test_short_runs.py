"""Host layouts whose runs are a few bytes, which are gathered several at a time."""

import ctypes
import itertools
import mmap

import numpy as np
import pytest
from support.arrays import assert_same, sample
from support.tuning import tuned

import cudawrap as cw

STEPS = [np.s_[:], np.s_[::-1], np.s_[::2], np.s_[::-3], np.s_[1:], np.s_[:1]]


@pytest.fixture(scope="module")
def fenced():
    """Bytes with a page on either side that can't be touched."""
    page, size = mmap.PAGESIZE, 1 << 16
    whole = np.frombuffer(mmap.mmap(-1, size + 2 * page), "u1")
    for fence in whole, whole[page + size :]:
        assert ctypes.CDLL(None).mprotect(fence.ctypes.data_as(ctypes.c_void_p), page, 0) == 0
    return whole[page : page + size]


@pytest.mark.parametrize("dtype", ["u1", "u2", "V3", "u4", "V6", "u8", "V12", "V24"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_pixels_in_any_order(fenced, dtype, channels):
    image = sample((3, 101, channels), dtype)
    for place, index in itertools.product(
        [fenced[: image.nbytes], fenced[-image.nbytes :]],
        itertools.product(STEPS[:2], STEPS, STEPS),
    ):
        host = place.view(dtype).reshape(image.shape)
        host[...] = image
        array = cw.to_device(host[index])
        assert array.get().tobytes() == image[index].tobytes(), index
        expected = np.zeros_like(image)
        host[...], expected[index] = expected, image[index]
        array.get(host[index])
        assert host.tobytes() == expected.tobytes(), index


@pytest.mark.parametrize("chunk_bytes", [16, 208, 4096])
def test_chunks_that_end_inside_a_pixel(chunk_bytes):
    blocks = sample((500, 2, 3, 4), "u1")
    for view in blocks[:, ::-1, ::-1, ::-1], blocks[::-1, :, :, :3], blocks.transpose(0, 3, 2, 1):
        with tuned(small_bytes=1, chunk_bytes=chunk_bytes, threads=2):
            assert_same(cw.to_device(view).get(), view)


@pytest.mark.threads
@pytest.mark.parametrize("chunk_bytes", [208, 4096])
@pytest.mark.parametrize(("dtype", "device_dtype"), [("u1", "u1"), ("u1", "f4"), (">i2", "i2")])
def test_a_download_in_chunks_leaves_the_gaps_alone(chunk_bytes, dtype, device_dtype):
    for index in np.s_[:, ::2], np.s_[:, 1], np.s_[:, :3], np.s_[::-2, 1:], np.s_[:, ::3]:
        host = sample((5001, 4), dtype)
        expected = host.copy()
        expected[index] = ~host[index]
        array = cw.to_device(expected[index], device_dtype)
        with tuned(small_bytes=1, chunk_bytes=chunk_bytes, threads=2):
            array.get(host[index], dtype=dtype)
        assert_same(host, expected)


def test_windows_that_overlap_or_repeat():
    x = sample(400, "u1")
    for view in (
        np.lib.stride_tricks.sliding_window_view(x, 3),
        np.broadcast_to(x[:, None], (400, 4)),
    ):
        assert_same(cw.to_device(view).get(), view)
        assert_same(cw.to_device(view[::-1, ::-1]).get(), view[::-1, ::-1])


@pytest.mark.parametrize("index", [np.s_[::-1, ::-1, ::-1], np.s_[..., ::-1], np.s_[:, ::-1]])
def test_a_large_flip_crosses_as_it_lies(index):
    image = sample((67, 71, 3), "u1")
    out = np.zeros_like(image)
    with tuned(small_bytes=1), cw.pinned(image):
        array = cw.to_device(image[index])
        array.get(out[index])
    assert_same(array.get(), image[index])
    assert_same(out, image)
