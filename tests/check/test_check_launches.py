"""The launch of a checked kernel: its arguments, threads, graphs and Ctrl-C."""

import asyncio
import ctypes
import gc
import itertools
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support.gates import settle
from support.limits import ignore_spill_warning, room_for

import cudawrap as cw


@pytest.fixture(scope="module")
def module():
    return cw.compile(("twinned.cu", Path(__file__).with_name("twinned.cu")), check=True)


@pytest.fixture
def put(module):
    return module["checked_put"][1, 1]


@pytest.fixture
def loop(module):
    return module["checked_loop"][1, 1]


def ints(count=4):
    return cw.zeros(count, "int32")


def graph_of(launch, *arguments):
    graph = cw.Graph()
    graph.add_kernel(launch, *arguments)
    return graph.instantiate()


@contextmanager
def ctrl_c():
    timer = threading.Timer(0.05, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        yield caught
    timer.join()


def test_a_launch_raises_at_its_own_line_and_the_next_starts_clean(put):
    base = ints(8)
    with pytest.raises(cw.KernelIndexError) as caught:
        put(base[2:6], 4, 7)
    assert str(caught.value) == (
        "checked_put wrote data[4], but data has 4 elements\n"
        "  twinned.cu:3:   data[i] = value;\n"
        "  by thread (0, 0, 0) of block (0, 0, 0); 1 bad access in all"
    )
    assert isinstance(caught.value, cw.Error)
    put(base[2:6], 3, 7)
    assert base.get().tolist() == [0, 0, 0, 0, 0, 7, 0, 0]


def test_the_error_pickles(put):
    with pytest.raises(IndexError) as caught:
        put(ints(), -3, 7)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (cw.KernelIndexError, str(caught.value))
    assert (copy.parameter, copy.index, copy.line, copy.kind) == ("data", -3, 3, "index")


def test_the_added_parameter_is_hidden(module, put):
    assert [each.name for each in module["checked_put"].parameters] == ["data", "i", "value"]
    with pytest.raises(TypeError, match="takes 3 arguments"):
        put(ints(), 0, 0, 0)


@pytest.mark.parametrize(
    ("make", "good", "bad", "extent"),
    [
        (lambda: np.zeros(5, "int32"), 4, 5, "has 5 elements"),
        (lambda: np.zeros((9, 2), "int32")[::3], 5, 6, "has 6 elements"),
        (lambda: cw.zeros(3, "int32", memory="pinned"), 2, 3, "has 3 elements"),
        (lambda: cw.zeros((2, 3), "int32", memory="managed"), 5, -1, "has 6 elements"),
        (lambda: cw.strided(ints(9)[6::-2]), -6, 1, r"reaches from data\[-6\] to data\[0\]"),
        (lambda: cw.Columns.from_numpy(np.zeros(3, [("a", "i4")])), 2, 3, "has 3 elements"),
        (lambda: None, None, 0, "is None"),
    ],
)
def test_kinds_of_arrays(put, make, good, bad, extent):
    array = make()
    if good is not None:
        put(array, good, 1)
    with pytest.raises(cw.KernelIndexError, match=extent) as caught:
        put(array, bad, 1)
    assert (caught.value.parameter, caught.value.index) == ("data", bad)


def test_a_read_only_array(put):
    host = np.zeros(4, "int32")
    host.flags.writeable = False
    with pytest.raises(cw.KernelError, match=r"data\[1\], but data is read-only") as caught:
        put(host, 1, 7)
    assert caught.value.kind == "readonly"
    assert not isinstance(caught.value, IndexError)


def test_a_raw_address_is_checked_if_its_array_is_declared(module):
    array = ints(1024)
    launch = module["checked_put"].configure(1, 1, writes=array[:1000])
    launch(ctypes.c_void_p(array.ptr), 1023, 7)
    with pytest.raises(cw.KernelIndexError, match=r"writes\[0\]\[1024\]") as caught:
        launch(ctypes.c_void_p(array.ptr), 1024, 7)
    assert caught.value.parameter is None


@ignore_spill_warning
def test_an_array_that_was_spilled(put):
    count = 1 << 20
    with room_for(3 * 4 * count):
        arrays = [ints(count) for _ in range(5)]
        for index, array in enumerate(arrays):
            put(array, count - 1, index)
            with pytest.raises(IndexError):
                put(array, count, index)
        assert [int(array[-1]) for array in arrays] == list(range(5))


@pytest.mark.threads
def test_overlapping_launches_keep_their_own_bounds(put):
    def work(size):
        with cw.Stream():
            array = ints(size)
            for round_ in range(20):
                put(array, size - 1, round_)
                with pytest.raises(IndexError, match=f"has {size} elements") as caught:
                    put(array, size + round_, 0)
                assert (caught.value.index, caught.value.count) == (size + round_, 1)
            return int(array[-1])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(2, 6))) == [19] * 4


def test_a_checked_kernel_can_be_timed(put):
    array = np.zeros(4, "int32")
    assert put.benchmark(array, 3, 7).samples_ms
    with pytest.raises(cw.KernelIndexError):
        put.benchmark(array, 4, 7)
    assert not array.any()


def test_a_driver_call_that_fails_leaves_nothing_held(put, fake):
    put(ints(), 0, 0)
    for nth in itertools.count(1):
        array = ints()
        fake.fail_call(nth)
        with pytest.raises((cw.DriverError, cw.KernelIndexError)):
            put(array, 4, 7)
        has_failed = fake.stop_failing()
        put(array, 3, 7)
        array.free()
        if not has_failed:
            break
    assert nth > 5


async def wait_for(work):
    await work


WAITS = {
    "device": lambda array: cw.synchronize(),
    "stream": lambda array: cw.current_stream().synchronize(),
    "event": lambda array: cw.current_stream().record().synchronize(),
    "await": lambda array: asyncio.run(wait_for(cw.current_stream())),
    "small download": lambda array: array[:4].get(),
    "download": lambda array: array.get(),
    "asynchronous download": lambda array: array.get_async().result(),
    "another thread's download": lambda array: ThreadPoolExecutor(1).submit(array.get).result(),
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_in_a_graph_the_next_wait_raises_once(put, wait):
    array = ints(1 << 16)
    executable = graph_of(put, array, array.size, 7)
    for _ in range(2):
        executable.launch()
        with pytest.raises(cw.KernelIndexError) as caught:
            wait(array)
        assert (caught.value.index, caught.value.count) == (array.size, 1)
        wait(array)
        cw.synchronize()


def test_a_captured_launch_and_an_update(put):
    array, stream = ints(), cw.Stream()
    with cw.capture() as graph:
        node = put(array, 4, 7)
    executable = graph.instantiate()
    executable.launch(stream)
    with pytest.raises(IndexError):
        stream.synchronize()
    executable.update_node(node, args=(ints(5), 4, 7))
    executable.launch(stream)
    stream.synchronize()


def test_a_failure_outlives_its_graph(put):
    graph_of(put, ints(), 9, 7).launch()
    gc.collect()
    time.sleep(0.02)
    with pytest.raises(IndexError, match=r"data\[9\]"):
        cw.synchronize()


def test_a_graph_that_has_ended_well_lets_go_of_its_memory(put):
    settle()
    settle()  # again, for what the first let go of
    before = cw.memory.stats().in_use
    graph_of(put, ints(), 3, 7).launch()
    cw.synchronize()
    gc.collect()
    cw.synchronize()
    assert cw.memory.stats().in_use == before


@pytest.mark.threads
def test_ctrl_c_stops_a_launch(loop):
    count = ints(1)
    loop(count, 0)
    with ctrl_c() as caught:
        loop(count, 1)
    assert caught.value.__notes__ == ["checked_loop was stopped"]
    loop(count, 0)
    assert int(count[0]) == 2


@pytest.mark.threads
@pytest.mark.parametrize("wait", [WAITS["device"], WAITS["download"]])
def test_ctrl_c_stops_a_replay(loop, wait):
    count = ints(1)
    graph = cw.Graph()
    graph.add_kernel(loop, count, 1)
    graph.add_kernel(loop, count, 1)
    executable = graph.instantiate()
    for _ in range(2):
        executable.launch()
        with ctrl_c():
            wait(count)
    graph_of(loop, count, 0).launch()
    assert int(count[0]) == 1
