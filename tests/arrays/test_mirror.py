"""Mirror: a NumPy array and its twin."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.arrays import DTYPES, POINT, assert_same, base_of, either_order, shapes, windows
from support.gates import held

import cudawrap as cw


@given(either_order(DTYPES), shapes(200).flatmap(windows), st.booleans(), st.data())
def test_push_and_pull_move_only_the_part(dtype, window, blocks, data):
    base, first, second = (base_of(window, dtype, seed) for seed in (1, 1, 2))
    mirror = cw.mirror(window(base))
    assert mirror.array.c_contiguous
    keys = basic_indices(mirror.host.shape, allow_newaxis=True)
    pushed, pulled = data.draw(keys), data.draw(keys)

    base[...] = second
    mirror.push(pushed) if blocks else mirror[pushed].push_async().result()
    on_device = window(first).copy()
    on_device[pushed] = window(second)[pushed]
    assert_same(mirror.array.get(), on_device)

    mirror[pulled].pull() if blocks else mirror.pull_async(pulled).result()
    window(second)[pulled] = on_device[pulled]
    assert_same(base, second)


def test_a_kernel_gets_the_twin_and_nothing_moves_unasked(kernels):
    host = np.arange(4, dtype="i4")
    mirror = cw.mirror(host)
    host[0] = 100
    kernels["add"][1, 4](mirror, 10, 4)
    kernels["add"][1, 4](mirror[2:], 10, 2)
    assert host.tolist() == [100, 1, 2, 3]
    assert mirror.pull() is mirror.host is host
    assert host.tolist() == [10, 11, 22, 23]
    with pytest.raises(TypeError, match="int32"):
        kernels["add"][1, 4](cw.mirror(np.zeros(4)), 1, 4)


def test_a_field_is_a_part():
    host = np.zeros(2, POINT)
    mirror = cw.mirror(host)
    mirror.array.fill((1, 2))
    mirror.pull("y")
    assert host.tolist() == [(0, 2), (0, 2)]


def test_without_upload_nothing_crosses(fake):
    moved = fake.bytes_to_device
    mirror = cw.mirror(np.ones(100), upload=False, device=1)
    assert (fake.bytes_to_device, mirror.array.device) == (moved, cw.Device(1))
    mirror.push()
    assert mirror.array.get().all()


@pytest.mark.threads
def test_async_forms_return_at_once(kernels):
    host, stream = np.arange(100, dtype="i4"), cw.Stream()
    mirror = cw.mirror(host)
    mirror.array[:50] = -1
    with held(kernels, stream):
        transfers = [mirror[:10].push_async(stream=stream), mirror.pull_async(stream=stream)]
        assert not any(transfer.done() for transfer in transfers)
    assert transfers[1].result() is host
    assert host.tolist() == [*range(10), *[-1] * 40, *range(50, 100)]


def test_memmap(tmp_path):
    mirror = cw.mirror(np.memmap(tmp_path / "data", "u1", "w+", shape=4))
    mirror.array.fill(65)
    mirror.pull(np.s_[1::2])
    mirror.host.flush()
    assert (tmp_path / "data").read_bytes() == b"\0A\0A"


def test_free_leaves_the_host_alone():
    mirror = cw.mirror(np.ones(3))
    mirror.free()
    for use in (mirror.push, mirror.pull, lambda: mirror[1:]):
        with pytest.raises(ValueError, match=r"free\(\)"):
            use()
    assert mirror.host.all()


def test_a_cycle_through_the_host_is_collected():
    class Tagged(np.ndarray):
        pass

    host = np.zeros(3).view(Tagged)
    host.mirror = cw.mirror(host)
    twin = weakref.ref(host.mirror.array)
    del host
    gc.collect()
    assert twin() is None


def test_refusals():
    for value, message in (
        ([1], "not list"),
        (np.ma.ones(2), "mask"),
        (np.ones(2, "O"), "objects"),
    ):
        with pytest.raises(TypeError, match=message):
            cw.mirror(value, upload=False)
    mirror = cw.mirror(np.frombuffer(b"ab", "u1"))
    with pytest.raises(ValueError, match="the mirror's host is read-only"):
        mirror.pull()
    with pytest.raises(IndexError, match="Fancy"):
        mirror.push([0, 1])
    with pytest.raises(TypeError, match=r"its \.host or its \.array"):
        cw.to_device(mirror)
