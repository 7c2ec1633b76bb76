"""What a graph needs lives as long as it is needed and no longer, and replays keep their order."""

import contextlib
import gc
import itertools
import threading
import weakref

import numpy as np
import pytest
from support import compile_kernels
from support.limits import ignore_spill_warning, room_for
from support.raw_driver import VERSIONS
from support.threads import together

import cudawrap as cw

N = 64


def as_child(graph):
    parent = cw.Graph()
    parent.add_child(graph)
    return parent


def updated(graph):
    executable = graph.instantiate()
    executable.update(graph)
    return executable


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize(
    "derive", [lambda graph: graph, cw.Graph.clone, cw.Graph.instantiate, as_child, updated]
)
def test_each_holder_keeps_all_that_it_needs_until_it_goes(derive):
    result, calls, graph = cw.zeros(N, np.int32), [], cw.Graph()
    before = cw.memory.stats().in_use
    scratch, host, module = cw.empty(N, np.int32), np.full(N, 5, np.int32), compile_kernels()

    def function():
        calls.append(1)

    graph.add_memcpy(scratch, host)
    graph.add_kernel(module["add"][1, N], scratch, 2, N)
    graph.add_memcpy(result, scratch)
    graph.add_host(function)
    holder = derive(graph)
    references = [weakref.ref(each) for each in (scratch, host, function)]
    del graph, scratch, host, module, function
    bystanders = [cw.zeros(N, np.int32) for _ in range(4)]
    holder.launch()
    cw.synchronize()
    assert (result[0], calls) == (7, [1])
    assert not any(array.get().any() for array in bystanders)
    del holder, bystanders
    assert [reference() for reference in references] == [None] * 3
    assert cw.memory.stats().in_use == before


@pytest.mark.threads
def test_a_running_launch_keeps_what_it_needs(kernels):
    class Note:
        def __call__(self):
            calls.append(self.text)

    a, result, calls, graph = cw.empty(N, np.int32), cw.zeros(N, np.int32), [], cw.Graph()
    note, host, gate = Note(), np.full(N, 8, np.int32), threading.Event()
    note.text, note.graph = "whole", graph
    graph.add_host(lambda: calls.append(gate.wait(30)))
    graph.add_memcpy(a, host)
    graph.add_kernel(kernels["slow_copy"][1, N], a, result, N, 5000)
    graph.add_host(note)
    references = [weakref.ref(note), weakref.ref(host)]
    graph.launch()
    del a, graph, note, host
    gc.collect()
    gate.set()
    cw.synchronize()
    assert (result[0], calls) == (8, [True, "whole"])
    gc.collect()
    assert [reference() for reference in references] == [None] * 2


def test_cycles_through_graphs_nodes_and_executables_are_collected():
    class Solver:
        def __init__(self):
            self.array, self.graph = cw.zeros(N), cw.Graph()
            self.node = self.graph.add_host(self.step)
            self.graph.add_memset(self.array, 1)
            self.embedded = as_child(self.graph).nodes[0].child_graph
            self.executable = self.graph.instantiate()
            self.executable.launch()

        def step(self):
            pass

    reference = weakref.ref(Solver().array)
    cw.synchronize()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    "let_go",
    [
        lambda graph, node: graph.close(),
        lambda graph, node: graph.remove(graph.nodes[0]),
        lambda graph, node: graph.nodes[0].update(graph=cw.Graph()),
        lambda graph, node: graph.nodes[0].child_graph.remove(node),
        lambda graph, node: node.update(dst=cw.zeros(N)),
    ],
)
def test_an_array_cannot_be_freed_until_the_graph_lets_go(let_go):
    a, child = cw.zeros(N), cw.Graph()
    child.add_memset(a[1:], 1)
    graph = as_child(child)
    child.close()
    node = graph.nodes[0].child_graph.nodes[0]
    view = weakref.ref(node.params["dst"])
    graph.launch()
    with pytest.raises(BufferError, match="graph"):
        a.free()
    let_go(graph, node)
    assert view() is None
    a.free()


def test_textures_mirrors_and_imports_are_kept(kernels):
    values = np.arange(N, dtype=np.float32)
    out, graph, owner = cw.zeros(N, np.float32), cw.Graph(), cw.to_device(values)
    imported = cw.from_pointer(owner.ptr, N, np.float32, owner=owner)
    graph.add_kernel(kernels["fetch_1d"][1, N], cw.Texture(cw.to_device(values)), out, N)
    graph.add_kernel(kernels["saxpy"][1, N], 1.0, cw.mirror(values), out, N)
    graph.add_kernel(kernels["saxpy"][1, N], 1.0, imported, out, N)
    executable = graph.instantiate()
    del graph, owner, imported
    gc.collect()
    cw.synchronize()
    cw.full(N, -1, np.float32)
    executable.launch()
    np.testing.assert_array_equal(out.get(), 3 * values)


@ignore_spill_warning
def test_a_graphs_arrays_are_not_spilled():
    size, graph = 1 << 20, cw.Graph()
    with room_for(3 * size):
        held = cw.zeros(size, np.uint8)
        graph.add_memset(held, 9)
        others = [cw.zeros(size, np.uint8) for _ in range(5)]
        assert held.resident
        assert not others[0].resident
        graph.launch()
        assert held[-1] == 9


def test_a_replay_is_ordered_like_any_launch(kernels):
    a, b, c = (cw.zeros(N, np.int32) for _ in range(3))
    graph, (before, during, after) = cw.Graph(), (cw.Stream() for _ in range(3))
    graph.add_kernel(kernels["slow_copy"][1, N], a, b, N, 10_000)
    for value in (1, 2):  # the first round loads the kernels
        kernels["slow_fill"][1, N, before](a, value, N, 10_000)
        graph.launch(during)
        a.fill(-1, stream=before)
        kernels["copy"][1, N, after](b, c, N)
        assert (a[0], c[0]) == (-1, value)


def test_a_replay_follows_a_transfer_into_its_numpy_array():
    source, host = cw.full(1 << 20, 3, np.int32), np.zeros(1 << 20, np.int32)
    result, graph = cw.zeros(N, np.int32), cw.Graph()
    graph.add_memcpy(result, host[-N:])
    source.get_async(out=host, stream=cw.Stream())
    graph.launch()
    assert result[-1] == 3


@pytest.mark.threads
def test_threads_share_a_graph(kernels):
    a, graph, add = cw.zeros(N, np.int32), cw.Graph(), kernels["add"][1, N]
    node = graph.add_kernel(add, a, 1, N)
    executable = graph.instantiate()

    def work(_):
        with cw.Stream():
            for _ in range(25):
                extra = graph.add_empty()
                graph.launch()
                node.update(args={1: 1})
                executable.update_node(node, args={1: 1})
                executable.launch()
                graph.remove(extra)

    together(work, 4)
    assert (a[0], graph.nodes) == (200, [node])


def test_exit_waits_for_host_nodes_and_survives_an_open_capture(run_script):
    result = run_script("""
        import time, cudawrap as cw
        graph, a = cw.Graph(), cw.zeros(4)
        graph.add_host(lambda: time.sleep(0.1))
        graph.add_host(lambda: print("ran"))
        graph.launch()
        block = cw.capture()
        block.__enter__()
        a.fill(1)
    """)
    assert (result.stdout, result.stderr) == ("ran\n", "")


def test_any_graph_call_may_fail_and_nothing_is_left_behind(fake, kernels):
    a, b, side, add = (
        cw.zeros(N, np.int32),
        cw.zeros(N, np.int32),
        cw.Stream(),
        kernels["add"][1, N],
    )

    def use_graphs():
        with cw.capture() as captured:
            add(a, 1, N)
            b.fill(2, stream=side)
        graph = as_child(captured)
        node = graph.add_memcpy(b, a)
        graph.add_memcpy(np.empty(N, np.int32), a)
        node.update(src=a[::-1])
        executable = graph.instantiate()
        executable.set_enabled(node, False)
        executable.update(graph)
        executable.launch()

    def count():
        gc.collect()
        cw.synchronize()
        return fake.graphs, fake.executables

    use_graphs()
    baseline = count()
    # What fails to be given back is leaked.
    giving_back = {"cuGraphDestroy", "cuGraphExecDestroy"}
    names = {name for name in VERSIONS if "Graph" in name or "Capture" in name} - giving_back
    failed = set()
    for name in [*sorted(names), "cuEventCreate", "cuStreamCreateWithPriority"]:
        for nth in itertools.count(1):
            fake.fail_call(nth, function=name)
            with contextlib.suppress(cw.Error):
                use_graphs()
            if not fake.stop_failing():
                break
            failed.add(name)
        assert count() == baseline, name
    assert {"cuGraphCreate", "cuGraphLaunch", "cuGraphExecUpdate", "cuStreamEndCapture"} <= failed
    a.free()
    b.free()
