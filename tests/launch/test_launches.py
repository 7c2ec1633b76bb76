"""Grids, blocks, forall, and what a refused launch says."""

import gc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cudawrap as cw


def test_each_way_to_configure(kernels):
    add, array, stream = kernels["add"], cw.zeros(100, np.int32), cw.Stream()
    launches = [
        add[2, 64],
        add[(2,), [64, 1, 1]],
        add[np.int64(2), 64, 0],
        add[2, 64, stream, 128],
        add.configure(grid=2, block=64, stream=stream),
        add.forall(100),
        add.forall(100, block=32, shared=16, stream=stream),
    ]
    for launch in launches * 2:
        launch(array, 1, 100)
    np.testing.assert_array_equal(array.get(), 2 * len(launches))


def test_a_launch_takes_the_stream_that_is_current_when_called(kernels, fake):
    launch = kernels["nothing"][1, 1]
    with cw.Stream() as stream:
        launch()
    assert fake.last_launch.stream == stream.handle


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=3))
def test_forall_covers_with_no_block_to_spare(kernels, fake, extent):
    kernels["nothing"].forall(tuple(extent))()
    grid, block = np.array(fake.last_launch.grid), np.array(fake.last_launch.block)
    wanted = np.array([*extent, 1, 1][:3])
    assert (grid * block >= wanted).all()
    assert ((grid - 1) * block < wanted).all()
    assert block.prod() >= min(wanted.prod(), 32)


def test_forall_in_two_dimensions(kernels):
    array = cw.zeros((70, 45), np.int32)
    kernels["add_2d"].forall((45, 70))(array, array.strides[0], 45, 70, 3)
    np.testing.assert_array_equal(array.get(), 3)


@pytest.mark.parametrize("extent", [0, (4, 0), (0, 0, 9)])
def test_forall_of_nothing_launches_nothing_but_still_checks(kernels, extent):
    array = cw.zeros(4, np.int32)
    kernels["add"].forall(extent)(array, 1, 4)
    np.testing.assert_array_equal(array.get(), 0)
    with pytest.raises(TypeError, match="takes an integer"):
        kernels["add"].forall(extent)(array, 1.5, 4)


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (4, TypeError, r"\[grid, block\]"),
        ((0, 32), ValueError, "grid takes integers from 1.*forall"),
        ((1, -1), ValueError, "block takes integers from 1"),
        ((2**32 + 1, 1), ValueError, "grid takes integers"),
        ((100 / 32, 32), TypeError, "divide with //"),
        (((1, 1, 1, 1), 1), ValueError, "1 to 3 integers"),
        ((1, 1, 7), TypeError, r"Stream\.wrap"),
        ((1, 1, None, -1), ValueError, "shared"),
    ],
)
def test_bad_geometry(kernels, key, error, message):
    with pytest.raises(error, match=message):
        kernels["nothing"][key]


@pytest.mark.parametrize(
    ("grid", "block", "message"),
    [
        (1, 1030, "threads per block is 1030, 6 over the device's limit of 1024"),
        (1, (32, 33), "threads per block is 1056, 32 over"),
        (1, (1, 1, 65), "block's z size is 65, 1 over the device's limit of 64"),
        ((1, 70000), 1, "grid's y size is 70000, 4465 over the device's limit of 65535"),
        (2**31, 1, "grid's x size is 2147483648, 1 over"),
    ],
)
def test_a_refusal_says_which_limit_and_by_how_much(kernels, grid, block, message):
    with pytest.raises(ValueError, match=f"nothing can't be launched: .*{message}"):
        kernels["nothing"][grid, block]()


def test_a_kernels_own_limit(gpu):
    kernel = cw.compile("__global__ void __launch_bounds__(128) k() {}")["k"]
    assert kernel.attributes.max_threads_per_block == 128
    kernel.forall(10_000)()
    with pytest.raises(ValueError, match="is 256, 128 over this kernel's limit of 128"):
        kernel[1, 256]()


def test_shared_memory_up_to_the_devices_limit(kernels):
    limit = cw.current_device().properties.max_shared_memory_per_block_optin
    assert limit > 48 * 1024
    values = np.arange(limit // 4, dtype=np.int32)
    array = cw.to_device(values)
    kernels["reverse_shared"].configure(1, 256, shared=limit)(array, array.size)
    np.testing.assert_array_equal(array.get(), values[::-1])
    for launch in [
        kernels["reverse_shared"].configure(1, 256, shared=limit + 8),
        kernels["reverse_shared"].forall(256, shared=limit + 8),
    ]:
        with pytest.raises(
            ValueError, match=f"shared memory.* 8 over the device's limit of {limit}"
        ):
            launch(array, array.size)


def test_attributes_and_occupancy(kernels):
    kernel, device = kernels["saxpy"], cw.current_device().properties
    assert 0 < kernel.attributes.num_regs <= 255
    assert divmod(kernel.attributes.binary_version, 10) == device.compute_capability
    assert kernel.occupancy(256) == kernel.occupancy((16, 16))
    assert kernel.occupancy(256) == device.max_threads_per_multiprocessor // 256
    assert kernel.occupancy(256, device.max_shared_memory_per_block_optin) == 1


def test_a_dropped_module_outlives_its_launches():
    from support import compile_kernels

    array = cw.zeros(8, np.int32)
    compile_kernels()["slow_fill"][1, 8](array, 5, 8, 50_000)
    gc.collect()
    np.testing.assert_array_equal(array.get(), 5)
