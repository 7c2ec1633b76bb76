"""Every object works, and is freed, from any thread, and from several at once."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import KERNELS
from support.gates import held
from support.limits import ignore_spill_warning, room_for
from support.raw_driver import PER_THREAD_STREAM
from support.threads import THREADS, together

import cudawrap as cw

pytestmark = [ignore_spill_warning, pytest.mark.threads]
N = 1 << 15


@pytest.mark.parametrize("streams", ["one", "own", "per thread"])
def test_threads_share_an_array_and_a_launch(kernels, streams):
    a, add = cw.zeros(N, np.int32), kernels["add"][4, 128]
    shared = cw.Stream() if streams == "one" else cw.Stream.wrap(PER_THREAD_STREAM)

    def work(i):
        with cw.Stream() if streams == "own" else shared:
            for count in range(1, 41):
                add(a, 1, N)
                if count % 4 == 0:
                    seen = a.get() if i % 2 else a.get_async().result()
                    assert seen.min() == seen.max() >= count

    together(work)
    assert np.all(a.get() == 40 * THREADS)


def test_a_download_never_sees_half_of_an_upload():
    a = cw.zeros(8 * N, np.int32)

    def work(i):
        values = np.full(a.size, i, np.int32)
        with cw.Stream():
            for _ in range(10):
                a.set(values) if i % 2 else a.set_async(values)
                seen = a.get()
                assert seen.min() == seen.max()

    together(work)


def test_threads_share_arrays_that_keep_spilling(kernels):
    with room_for(2 * 4 * N):
        arrays = [cw.zeros(N, np.int32) for _ in range(5)]

        def work(i):
            with cw.Stream():
                for turn in range(20):
                    kernels["add"][4, 128](arrays[(i + turn) % 5], 1, N)
                    other = arrays[i * turn % 5]
                    seen = other.get() if i % 2 else other.get_async().result()
                    assert seen.min() == seen.max()

        together(work)
        assert all(np.all(a.get() == 4 * THREADS) for a in arrays)


def test_threads_load_a_module_at_once():
    module = cw.compile(KERNELS)

    def work(i):
        a = cw.empty(8, np.int32)
        module["fill"].forall(8)(a, i, 8)
        return a[7]

    assert together(work) == list(range(THREADS))


def test_threads_start_cudawrap_at_once(run_on_fake):
    run_on_fake("""
        import cudawrap as cw
        from support.threads import together

        def work(i):
            with cw.Stream(device=i % 2):
                return cw.full(1 << 16, i)[::2].get()[-1]

        assert together(work) == [0, 1, 2, 3]
    """)


def test_objects_pass_from_thread_to_thread(kernels):
    def make(i):
        a = cw.ones(N, np.int32, memory=("device", "pinned", "managed")[i])
        return [a, cw.Stream(), cw.Event(), a.get_async()]

    def use_and_drop(i):
        a, stream, event, transfer = (made[i].pop(0) for _ in range(4))
        kernels["slow_add"][4, 128, stream](a, i, N, 1000)
        event.record(stream)
        return transfer.result()[0], a[0]

    made = together(make, 3)
    assert together(use_and_drop, 3) == [(1, 1), (1, 2), (1, 3)]


def test_free_in_one_thread_is_an_error_in_the_others(kernels):
    def work(i):
        if i == 0:
            return a.get(), a.free()
        with cw.Stream(), pytest.raises(ValueError, match="free"):
            while True:
                kernels["add"][4, 128](a, 0, N)
                assert np.all((a.get() if i % 2 else a.get_async().result()) == 1)

    for _ in range(5):
        a = cw.ones(N, np.int32)
        together(work)


def test_with_blocks_are_per_thread():
    barrier = threading.Barrier(THREADS)

    def work(i):
        with cw.Stream() as own:
            barrier.wait()
            return cw.current_stream() is own

    assert all(together(work))


@pytest.mark.parametrize(
    "wait",
    [cw.Array.get, lambda a: a[0], lambda a: cw.synchronize(), lambda a: cw.memory.trim()],
    ids=["get", "element", "synchronize", "trim"],
)
def test_a_waiting_thread_holds_up_no_other(kernels, wait):
    a, b, stream, other = cw.zeros(N, np.int32), cw.zeros(8, np.int32), cw.Stream(), cw.Stream()
    with ThreadPoolExecutor(1) as thread, held(kernels, stream):
        kernels["add"][4, 128, stream](a, 1, N)
        waiting = thread.submit(wait, a)
        with pytest.raises(TimeoutError):
            waiting.result(0.02)
        kernels["add"][1, 8, other](b, 1, 8)
        other.synchronize()
    waiting.result()


def test_a_wait_for_the_device_spares_another_threads_capture(kernels):
    a = cw.zeros(8, np.int32)

    def work(i):
        (cw.synchronize, cw.memory.trim)[i]()
        return cw.ones(N, stream=cw.Stream()).get().sum()

    with cw.capture() as graph:
        kernels["add"][1, 8](a, 1, 8)
        assert together(work, 2) == [N, N]
    graph.launch()
    assert a[0] == 1


def test_a_wait_for_the_device_covers_the_work_from_before_another_threads_capture(kernels):
    default, side = cw.current_stream(), cw.Stream()
    results = [cw.zeros(8, np.int32, memory="pinned") for _ in range(2)]
    unordered = [(ctypes.c_int * 8).from_address(a.ptr) for a in results]
    cw.synchronize()
    for stream, a in zip((default, side), results, strict=True):
        kernels["slow_fill"][1, 8, stream](a, 5, 8, 400_000)

    def wait(i):
        cw.synchronize()
        return [list(values) for values in unordered]

    with cw.capture():
        kernels["nothing"][1, 1, side]()
        assert together(wait, 1) == [[[5] * 8] * 2]
        with pytest.raises(cw.Error, match="capture"):
            cw.synchronize()


def test_an_executable_is_switched_while_another_thread_updates_it(kernels):
    a, graph = cw.zeros(8, np.int32), cw.Graph()
    node = graph.add_kernel(kernels["add"][1, 8], a, 1, 8)
    executable = graph.instantiate()

    def work(i):
        for turn in range(300):
            executable.update(graph) if i else executable.set_enabled(node, turn % 2 == 0)

    together(work, 3)
    executable.launch()
    assert a[0] == 0


@pytest.mark.parametrize("use", ["instantiate", "clone", "embed", "update"])
def test_threads_make_and_drop_copies_of_one_graph(kernels, on_fake, use):
    a, graph = cw.zeros(8, np.int32), cw.Graph()
    for _ in range(10):
        graph.add_kernel(kernels["add"][1, 8], a, 1, 8)
    executable = graph.instantiate()
    make = {
        "instantiate": graph.instantiate,
        "clone": graph.clone,
        "embed": lambda: cw.Graph().add_child(graph),
        "update": lambda: executable.update(graph),
    }[use]

    def work(i):
        for _ in range(30 if on_fake else 3000):
            make()
            if i == 0 and use != "update":
                graph.remove(graph.add_kernel(kernels["add"][1, 8], a, 0, 8))

    together(work)
    executable.launch()
    graph.launch()
    assert a.get().tolist() == [20] * 8
