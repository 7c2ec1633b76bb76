"""get_async and set_async: when they return, what they are ordered with, and what overlaps."""

import asyncio
import gc
import time
import weakref

import numpy as np
import pytest
from support.arrays import assert_same
from support.gates import eventually, held

import cudawrap as cw

pytestmark = pytest.mark.threads
SIZES = pytest.mark.parametrize("size", [8, 1 << 19])


@pytest.fixture(autouse=True)
def _warm_lanes():
    # Pinning a lane's buffers on first use may wait for the device.
    cw.to_device(np.zeros(1 << 19, "i4")).get()


@SIZES
def test_they_return_before_the_data_moves(kernels, size):
    stream, array = cw.Stream(), cw.zeros(size, "i4")
    source, out = np.arange(size, dtype="i4"), np.full(size, -1, "i4")
    with held(kernels, stream):
        upload = array.set_async(source, stream=stream)
        download = array.get_async(out, stream=stream)
        assert (upload.done(), download.done(), stream.done()) == (False, False, False)
        assert (out == -1).all()
    assert download.result() is out
    assert upload.done()
    assert_same(out, source)


@SIZES
def test_they_overlap_a_kernel_on_another_stream(kernels, size):
    busy, free, array = cw.Stream(), cw.Stream(), cw.zeros(size, "i4")
    source, out = np.arange(size, dtype="i4"), np.zeros(size, "i4")
    with held(kernels, busy):
        array.set_async(source, stream=free)
        array[::-1].get_async(out, stream=free).result()
    assert_same(out, source[::-1])


def test_a_kernel_overlaps_a_waiting_transfer(kernels):
    busy, free, array, other = cw.Stream(), cw.Stream(), cw.zeros(8, "i4"), cw.zeros(1, "i4")
    with held(kernels, busy):
        upload = array.set_async(np.ones(8, "i4"), stream=busy)
        kernels["add"][1, 1, free](other, 5, 1)
        assert other.get(stream=free)[0] == 5
        assert not upload.done()


@SIZES
def test_order_with_kernels_on_other_streams(kernels, size):
    array, source = cw.zeros(size, "i4"), np.arange(size, dtype="i4")
    kernels["slow_fill"][8, 128, cw.Stream()](array, -5, size, 5000)
    array.set_async(source, stream=cw.Stream())
    kernels["slow_add"][8, 128, cw.Stream()](array, 1, size, 5000)
    download = array.get_async(stream=cw.Stream())
    array.fill(0, stream=cw.Stream())
    assert_same(download.result(), source + 1)
    assert not array.get().any()


@SIZES
def test_order_on_host_bytes(kernels, size):
    first, second = cw.Stream(), cw.Stream()
    ones, twos, copy = cw.ones(size, "i4"), cw.full(size, 2, "i4"), cw.zeros(size, "i4")
    host = np.zeros(size, "i4")
    with held(kernels, first):
        ones.get_async(host, stream=first)
        read = copy.set_async(host[::-1], stream=second)
        overwritten = twos.get_async(host, stream=cw.Stream())
        time.sleep(0.02)
        assert (read.done(), overwritten.done()) == (False, False)
    overwritten.result()
    assert (host == 2).all()
    assert (copy.get() == 1).all()


@pytest.mark.parametrize(
    "read",
    [
        cw.to_device,
        lambda host: cw.to_device(host, "f4"),
        lambda host: cw.full((2, 8), host),
        lambda host: cw.full(3, host[:1]),
    ],
    ids=["upload", "conversion", "broadcast", "fill"],
)
def test_blocking_calls_follow_a_download_into_their_source(kernels, read):
    stream, array, host = cw.Stream(), cw.zeros(8, "i4"), np.zeros(8, "i4")
    kernels["slow_fill"][1, 8, stream](array, 7, 8, 20_000)
    array.get_async(host, stream=stream)
    assert (read(host).get() == 7).all()


def test_a_dropped_transfer_finishes_and_then_lets_go(kernels):
    stream, array, source = cw.Stream(), cw.zeros(1 << 16, "i4"), np.full(1 << 16, 3, "i4")
    alive = weakref.ref(source)
    with held(kernels, stream):
        array.set_async(source, stream=stream)
        del source
        gc.collect()
        assert alive() is not None
    stream.synchronize()
    assert (array.get() == 3).all()
    assert eventually(lambda: alive() is None)


def test_free_follows_a_download():
    array = cw.full(1 << 19, 4, "i4")
    download = array.get_async(stream=cw.Stream())
    array.free()
    assert (download.result() == 4).all()


def test_await():
    async def round_trip(value):
        with cw.Stream():
            array = cw.empty(1000, "i8")
            assert await array.set_async(np.full(1000, value)) is None
            return await array.get_async()

    async def main():
        return await asyncio.gather(*map(round_trip, range(3)))

    assert_same(asyncio.run(main()), np.repeat(np.arange(3), 1000).reshape(3, 1000))


def test_pinned_arrays_as_the_host_side(kernels):
    stream, array = cw.Stream(), cw.zeros(100, "i4")
    source, out = cw.full(100, 6, "i4", memory="pinned"), cw.zeros(100, "i4", memory="pinned")
    with held(kernels, stream):
        array.set_async(source, stream=stream)
        download = array.get_async(out, stream=stream)
        assert not download.done()
    assert download.result() is out
    assert (out.get() == 6).all()


def test_a_failure_reaches_result(fake):
    array = cw.zeros(1000)
    fake.fail_call(function="cuMemcpyDtoHAsync")
    download = array.get_async(stream=cw.Stream())
    for _ in range(2):
        with pytest.raises(cw.DriverError, match="cuMemcpyDtoHAsync"):
            download.result()
    assert not array.get().any()
