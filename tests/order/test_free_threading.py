"""What a GIL guards. These run with one too, but can fail only in free-threaded Python."""

import contextlib
import gc
import sys
import sysconfig
import threading

import numpy as np
import pytest
from support.threads import together

import cudawrap as cw

pytestmark = pytest.mark.threads
ROUNDS = 1500


@contextlib.contextmanager
def meanwhile(action):
    """Repeats the action on another thread for the length of the block."""
    ended = threading.Event()

    def repeat():
        while not ended.is_set():
            action()

    thread, interval = threading.Thread(target=repeat), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # or each release of a GIL would cost the block 5 ms
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED") or sys.version_info < (3, 14),
    reason="needs free-threaded Python",
)
def test_the_gil_stays_off(run_script):
    result = run_script("""
        import sys
        import cudawrap as cw

        cw.compile('extern "C" __global__ void k(int *p) {}')["k"][1, 1](cw.zeros(1, "i4"))
        print(sys._is_gil_enabled())
    """)
    assert (result.stdout, result.stderr) == ("False\n", "")


def test_a_stream_is_wrapped_while_its_last_wrapper_goes(fake):
    stream = cw.Stream()
    handle, elsewhere = stream.handle, cw.zeros(1, stream=stream)  # which keeps it alive
    del stream

    def work(_):
        return {cw.Stream.wrap(handle).handle for _ in range(ROUNDS)}

    assert together(work) == [{handle}] * 4
    assert elsewhere.get() == 0


def test_a_context_is_wrapped_while_its_last_wrapper_goes():
    array = cw.empty(1, memory="managed")

    def work(_):
        return {cw.pointer_attributes(array).context.device for _ in range(ROUNDS // 4)}

    assert together(work) == [{array.device}] * 4


def test_objects_are_dropped_while_the_collector_runs(kernels):
    memory = cw.zeros(8, np.int32)

    def work(_):
        for _ in range(ROUNDS // 10):
            owner = []
            owner.append(cw.from_pointer(memory.ptr, 8, np.int32, owner=owner))
            graph = cw.Graph()
            graph.add_empty()
            kernels["add"][1, 8](owner[0], 1, 8)

    gc.freeze()  # so that each collection is short
    try:
        with meanwhile(gc.collect):
            together(work)
    finally:
        gc.unfreeze()
    assert memory.get().tolist() == [4 * (ROUNDS // 10)] * 8


def test_a_dict_changes_while_it_is_an_argument(kernels):
    fields = dict.fromkeys(kernels.dtype("Record").names, 1) | {"counts": [3, 4, 5]}
    launch, out = kernels["echo_struct"][1, 1], cw.zeros(5)

    def replace_counts():
        fields["counts"] = [3, 4, 5]

    with meanwhile(replace_counts):
        for _ in range(ROUNDS):
            launch(fields, out)
    assert out.get().tolist() == [1, 1, 3, 4, 5]


def test_a_kernel_meets_its_first_calls_at_once():
    source = "struct P { float x; double y; }; __global__ void k(P p, P *all) {}"
    module = cw.compile(source)
    array = cw.zeros(4, np.dtype([("x", "f4"), ("y", "f8")], align=True))

    def work(_):
        module["k"].forall(4)({"x": 1, "y": 2}, array)
        with pytest.raises(TypeError, match="lacks 'y'"):
            module["k"][1, 1]({"x": 1}, array)
        return module.dtype("P")

    assert together(work) == [array.dtype] * 4


def test_a_busy_callback_holds_up_no_other_thread():
    stream, state = cw.Stream(), []

    def spin():
        state.append("began")
        while "may end" not in state:
            pass

    stream.add_callback(spin)
    while not state:
        pass
    total = cw.ones(4).get().sum()
    state.append("may end")
    stream.synchronize()
    assert total == 4
