"""Under a memory limit, idle arrays move to the host and come back."""

import threading
from dataclasses import astuple

import numpy as np
import pytest
from support.gates import Gate, warm_up
from support.limits import figures, ignore_spill_warning, room_for
from support.model import ThroughDLPack, ThroughInterface
from support.raw_driver import LEGACY_STREAM, RawDriver

import cudawrap as cw

pytestmark = ignore_spill_warning
N = 1 << 15
UNIT = 4 * N


@pytest.fixture
def start(kernels):
    """Room for three units; gives the stats before the test."""
    warm_up(kernels)
    with room_for(3 * UNIT) as stats:
        yield stats


def units(count):
    """Idle arrays, of which number i holds i; the first is the least recently used."""
    arrays = []
    for i in range(count):
        arrays.append(cw.full(N, i, np.int32))
        cw.synchronize()
    return arrays


def residents(arrays):
    return [i for i, a in enumerate(arrays) if a.resident]


def assert_intact(arrays):
    assert [set(a.get().tolist()) for a in arrays] == [{i} for i in range(len(arrays))]


def counted(start):
    stats = cw.memory.stats()
    return (stats.in_use - start.in_use) / UNIT, (stats.spilled - start.spilled) / UNIT


def test_the_least_recently_used_go_first(start, kernels):
    arrays = units(3)
    kernels["add"][1, 1](arrays[0], 0, 1)
    cw.synchronize()
    arrays += units(1)
    assert residents(arrays) == [0, 2, 3]
    assert counted(start) == (3, 1)
    assert "spilled" in repr(arrays[1])


def test_launches_count_as_use_while_there_is_only_the_default_stream(run_script):
    result = run_script("""
        import numpy as np
        import cudawrap as cw
        from support import compile_kernels

        add = compile_kernels()["add"][1, 1]
        cw.memory.set_limit(3 * 4096)
        arrays = [cw.zeros(1024, np.int32) for _ in range(3)]
        for index in 1, 0, 2, 1:
            add(arrays[index], 1, 1)
        cw.synchronize()
        arrays.append(cw.zeros(1024, np.int32))
        print([a.resident for a in arrays], [int(a[0]) for a in arrays])
    """)
    assert result.stdout == "[False, True, True, True] [1, 2, 1, 0]\n"


def test_an_idle_array_goes_before_an_older_busy_one(start, kernels):
    stream, arrays = cw.Stream(), units(3)
    with Gate(kernels, stream, reading=arrays[0]):
        for a in arrays[1:]:
            a.get()
        arrays.append(cw.empty(N, np.int32))
    assert residents(arrays) == [0, 2, 3]


def test_busy_arrays_are_waited_for(start, kernels):
    arrays = [cw.zeros(N, np.int32) for _ in range(3)]
    for i, a in enumerate(arrays):
        kernels["slow_add"][4, 128, cw.Stream()](a, i, N, 20_000)
    assert cw.empty(3 * N, np.int32).resident
    assert residents(arrays) == []
    assert_intact(arrays)


@pytest.mark.parametrize("spill_limit", [None, 0])
def test_a_dropped_array_in_a_transfer_is_waited_for_and_nothing_spills(
    start, kernels, spill_limit
):
    cw.memory.set_spill_limit(spill_limit)
    arrays, stream = units(3), cw.Stream()
    kernels["slow_add"][4, 128, stream](arrays[2], 1, N, 20_000)
    transfer = arrays.pop().get_async(stream=stream)
    arrays.append(cw.empty(N, np.int32))
    assert counted(start) == (3, 0)
    assert np.all(transfer.result() == 3)


def test_no_write_is_lost_and_views_follow(start, kernels):
    arrays, streams = units(5), [cw.Stream(), cw.Stream()]
    halves = [a.reshape(2, -1)[1] for a in arrays]
    for turn in range(6):
        for half in halves:
            assert not half.resident
            kernels["slow_add"][4, 128, streams[turn % 2]](half, 10, half.size, 100)
            assert half.resident
            cw.synchronize()
    for i, a in enumerate(arrays):
        assert np.array_equal(a.get(), np.repeat([i, i + 60], N // 2))


@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-3], np.s_[5:9]])
def test_a_download_leaves_a_spilled_array_where_it_is(start, key):
    values = np.arange(N, dtype=np.int32)
    a = cw.to_device(values)
    blocker = cw.empty(3 * N, np.int32)
    with blocker.borrow():
        assert np.array_equal(a[key].get(), values[key])
        assert np.array_equal(a[key].get_async().result(), values[key])
        assert np.array_equal(a[key].get(np.empty_like(values[key], ">i4")), values[key])
        assert a[7] == 7
    assert not a.resident


@pytest.mark.threads
@pytest.mark.parametrize("then", ["write", "read", "free", "drop"])
def test_a_download_from_the_host_copy_is_ordered(start, kernels, then):
    a, stream = cw.to_device(np.arange(N, dtype=np.int32)), cw.Stream()
    busy = cw.empty(3 * N, np.int32)
    kernels["slow_fill"][1, 1, stream](busy, 0, 1, 20_000)
    del busy
    transfer = a.get_async(stream=stream)
    {"write": lambda: a.fill(0), "read": a.copy, "free": a.free, "drop": int}[then]()
    a = None
    units(5)  # reuses whatever host memory has been freed
    assert np.array_equal(transfer.result(), np.arange(N))
    assert counted(start) == (0, 0)


def test_all_operands_are_resident_together(start, kernels):
    big, small = cw.ones(2 * N, np.int32), cw.zeros(N, np.int32)
    others = units(3)
    assert not big.resident and not small.resident
    kernels["copy"][4, 128](big, small, N)
    assert big.resident and small.resident and residents(others) == []
    assert np.all(small.get() == 1)


def test_operands_that_cannot_fit_together_move_nothing(start, kernels):
    first, second = cw.ones(2 * N, np.int32), cw.zeros(2 * N, np.int32)
    others = units(3)
    with pytest.raises(cw.OutOfMemoryError, match=f"no room for {4 * UNIT} bytes"):
        kernels["copy"][4, 128](first, second, N)
    assert residents(others) == [0, 1, 2]
    kernels["add"][4, 128](first, 1, first.size)
    assert np.all(first.get() == 2) and np.all(second.get() == 0)


def test_an_array_whose_address_is_known_stays_put(start):
    arrays = units(3)
    address = arrays[0][1:].ptr
    with arrays[1].borrow():
        units(4)
        assert residents(arrays) == [0, 1]
    units(4)
    assert residents(arrays) == [0]
    assert arrays[0][1:].ptr == address


def add_to_graph(a):
    graph = cw.Graph()
    graph.add_memset(a, 0)
    return graph


def import_from_dlpack(a):
    return cw.from_dlpack(ThroughDLPack(a))


@pytest.mark.parametrize(
    ("hold", "for_good"),
    [
        (import_from_dlpack, True),
        (ThroughInterface, True),
        (cw.Texture, False),
        (add_to_graph, False),
    ],
    ids=["DLPack", "array interface", "texture", "graph"],
)
def test_a_held_array_comes_back_and_stays_put(start, hold, for_good):
    [a] = units(1)
    units(3)
    assert not a.resident
    holder = hold(a)
    units(4)
    assert a.resident
    del holder
    cw.synchronize()
    units(4)
    assert a.resident == for_good
    assert_intact([a])


@pytest.mark.parametrize("hold", [import_from_dlpack, cw.Texture], ids=["DLPack", "texture"])
def test_an_array_that_only_queued_work_holds_is_waited_for(start, kernels, hold):
    out = cw.empty(N, np.int32)
    holder = hold(cw.ones(2 * N, np.int32))
    kernels["slow_fill"][1, 1](out, 0, 1, 200_000)
    kernels["fetch_1d_int" if hold is cw.Texture else "copy"][4, 128](holder, out, N)
    del holder
    cw.memory.set_spill_limit(0)
    assert cw.empty(2 * N, np.int32).resident
    assert np.all(out.get() == 1)


def test_imported_and_host_memory_is_outside_the_limit(start):
    driver = RawDriver()
    driver.use_device(0)
    pool = driver.pool()
    address = driver.allocate(pool, UNIT, LEGACY_STREAM)
    arrays = [cw.from_pointer(address, N, np.int32)]
    arrays += [cw.empty(N, np.int32, memory=memory) for memory in ("managed", "pinned")]
    for i, a in enumerate(arrays):
        a.fill(i)
    assert counted(start) == (0, 0)
    units(4)
    assert residents(arrays) == [0, 1, 2]
    assert_intact(arrays)
    del arrays
    cw.synchronize()
    driver.cuMemFreeAsync(address, LEGACY_STREAM)
    driver.cuMemPoolDestroy(pool)


def test_asking_for_the_address_brings_an_array_back(start):
    arrays = units(5)
    assert arrays[0].ptr and arrays[0].resident
    with arrays[1].borrow() as address:
        assert address and arrays[1].resident
    assert_intact(arrays)


def test_when_nothing_helps_the_error_has_the_figures(start):
    arrays = units(4)
    with arrays[2].borrow(), arrays[3].borrow():
        with pytest.raises(cw.OutOfMemoryError, match=f"{2 * UNIT} bytes.*set_limit") as refusal:
            cw.empty(2 * N, np.int32)
        stats = cw.memory.stats()
    found = figures(refusal.value)
    assert 0 < found.pop("free") <= cw.current_device().total_memory
    assert found == {
        "in use": stats.in_use,
        "unspillable": start.in_use + 2 * UNIT,
        "cached": stats.cached,
        "spilled": stats.spilled,
    }
    assert isinstance(refusal.value, MemoryError)
    assert refusal.value.name == "CUDA_ERROR_OUT_OF_MEMORY"
    assert residents(arrays) == [1, 2, 3]
    assert_intact(arrays)


@pytest.mark.parametrize("bound", ["device", "limit"])
def test_a_request_that_can_never_fit_fails_at_once(start, kernels, bound):
    arrays = units(3)
    size = cw.current_device().total_memory if bound == "device" else start.in_use + 3 * UNIT
    with (
        Gate(kernels, cw.Stream(), reading=arrays[0]),
        pytest.raises(cw.OutOfMemoryError, match=f"more than the {bound}"),
    ):
        cw.empty(size + 1, np.uint8)
    assert residents(arrays) == [0, 1, 2]


def test_a_spill_limit_of_zero_turns_spilling_off(start):
    cw.memory.set_spill_limit(0)
    arrays = units(3)
    with pytest.raises(cw.OutOfMemoryError, match="spilling is turned off"):
        units(1)
    cw.memory.set_spill_limit(None)
    units(1)
    assert residents(arrays) == [1, 2]


def test_arrays_stay_usable_at_the_spill_limit(start, kernels):
    cw.memory.set_spill_limit(start.spilled + 2 * UNIT)
    arrays = units(5)
    with pytest.raises(cw.OutOfMemoryError, match="set_spill_limit"):
        units(1)
    for a in arrays:
        kernels["add"][4, 128](a, 0, N)
        assert counted(start) == (3, 2)
    assert_intact(arrays)


def test_nothing_spills_if_the_host_has_no_room_for_enough(start):
    cw.memory.set_spill_limit(start.spilled + UNIT)
    arrays = units(3)
    with pytest.raises(cw.OutOfMemoryError, match="set_spill_limit"):
        cw.empty(2 * N, np.int32)
    assert residents(arrays) == [0, 1, 2]


def test_by_default_spills_may_not_take_most_of_the_host(run_on_fake):
    run_on_fake(
        """
        import os
        import pytest
        import cudawrap as cw

        size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 + 1
        cw.memory.set_limit(size)
        untouched = cw.empty(size, "u1")
        with pytest.raises(cw.OutOfMemoryError, match="host's share"):
            cw.empty(1, "u1")
        """,
        memory_size=1 << 42,
    )


def test_cycles_are_collected_before_giving_up(start, no_collector):
    cw.memory.set_spill_limit(0)
    cycle = units(3)
    cycle.append(cycle)
    del cycle
    assert counted(start) == (3, 0)
    assert_intact(units(3))


def test_the_first_spill_warns_once_at_the_callers_line(run_on_fake):
    result = run_on_fake("""
        import warnings
        import cudawrap as cw

        warnings.simplefilter("always")
        cw.memory.set_limit(100)
        arrays = [cw.zeros(100, "u1") for _ in range(5)]
    """)
    assert result.stderr.count("script.py:7: RuntimeWarning") == 1
    assert result.stderr.count("set_spill_limit(0)") == 1


def test_the_warning_as_an_error_loses_nothing(run_on_fake):
    run_on_fake("""
        import warnings
        import pytest
        import cudawrap as cw

        warnings.simplefilter("error")
        cw.memory.set_limit(100)
        a = cw.ones(100, "u1")
        with pytest.raises(RuntimeWarning):
            cw.ones(100, "u1")
        assert a.resident and a.get().sum() == 100
    """)


def test_dropping_or_freeing_a_spilled_array_releases_the_host(start):
    arrays = units(5)
    view = arrays[0][2:]
    arrays[0].free()
    del arrays[1]
    assert counted(start) == (3, 0)
    with pytest.raises(ValueError, match="free"):
        view.get()


@pytest.mark.threads
def test_free_waits_for_another_threads_restore(start, kernels):
    a, errors = cw.zeros(N, np.int32), []
    busy = cw.empty(3 * N, np.int32)

    def use():
        try:
            a.fill(1)
        except ValueError as error:
            errors.append(str(error))

    kernels["slow_fill"][1, 1](busy, 0, 1, 50_000)
    user = threading.Thread(target=use)
    user.start()
    while busy.resident and user.is_alive():
        pass
    a.free()
    user.join()
    assert all("free()" in error for error in errors)
    assert counted(start) == (0, 3)


def test_stats_are_exact():
    with cw.Context(0):
        assert astuple(cw.memory.stats()) == (0, 0, 0, 0)
        a, b = cw.empty(1001, np.uint8), cw.empty(7, np.float64)
        views = a[5:], cw.empty(0), cw.empty(8, memory="pinned")
        del a
        assert cw.memory.stats().in_use == 1001 + 56
        del views
        stats = cw.memory.stats()
        assert (stats.in_use, stats.peak, stats.spilled) == (56, 1057, 0)
        assert stats.cached >= 1001
        b.free()
        cw.memory.trim()
        assert astuple(cw.memory.stats()) == (0, 0, 0, 1057)


def test_trim_gives_back_what_was_still_in_use_when_dropped(fake, kernels):
    cw.memory.trim()
    before = cw.current_device().memory_info().free
    for size in (8 << 20, 300 << 20):
        a = cw.empty(size, np.uint8).view(np.int32)
        for stream in (cw.Stream(), cw.Stream()):
            kernels["slow_fill"][1, 1, stream](a, 0, 1, 1000)
    del a
    assert cw.current_device().memory_info().free < before - (300 << 20)
    cw.memory.trim()
    assert cw.current_device().memory_info().free >= before


def test_each_device_has_its_own_limit(fake, start):
    with cw.Device(1):
        assert residents(units(5)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("setter", [cw.memory.set_limit, cw.memory.set_spill_limit])
@pytest.mark.parametrize(("bad", "error"), [(-1, ValueError), (1e9, TypeError), ("1G", TypeError)])
def test_a_limit_is_a_number_of_bytes(setter, bad, error):
    with pytest.raises(error, match="number of bytes"):
        setter(bad)
