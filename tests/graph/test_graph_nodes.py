"""Each kind of node: what it takes, what it refuses, and what a replay does."""

import ctypes
import threading

import numpy as np
import pytest

import cudawrap as cw
from cudawrap import NodeType

pytestmark = pytest.mark.timeout(60)
N = 64


def run(graph):
    graph.launch()
    cw.current_stream().synchronize()


def make(host, memory):
    return host.copy() if memory == "numpy" else cw.to_device(host, memory=memory)


def read(array):
    return array if isinstance(array, np.ndarray) else array.get()


def test_nothing_runs_until_a_launch_and_each_launch_runs_once(kernels):
    a, graph = cw.zeros(N, np.int32), cw.Graph()
    launch = kernels["add"].forall(N)
    node = graph.add_kernel(launch, a, 3, N)
    assert node.type is NodeType.KERNEL
    assert node.params["launch"] is launch
    assert node.params["args"][0] is a
    assert not a.get().any()
    graph.launch()
    graph.instantiate().launch()
    assert a.get().tolist() == [6] * N


def test_an_empty_graph_launches():
    graph = cw.Graph()
    run(graph)
    assert graph.nodes == graph.root_nodes == graph.edges == []


@pytest.mark.parametrize(
    "arguments",
    [
        lambda a: (a, 1),
        lambda a: (a, 1.5, N),
        lambda a: (a, 2**31, N),
        lambda a: (a.view(np.float32), 1, N),
        lambda a: (a[::2], 1, N),
        lambda a: (1234, 1, N),
    ],
)
def test_a_kernel_node_refuses_what_a_launch_does(kernels, arguments):
    launch, values, graph = kernels["add"][1, N], arguments(cw.zeros(N, np.int32)), cw.Graph()
    with pytest.raises((TypeError, ValueError, OverflowError)) as eager:
        launch(*values)
    with pytest.raises(eager.type) as built:
        graph.add_kernel(launch, *values)
    assert str(built.value) == str(eager.value)
    assert graph.nodes == []


def test_a_kernel_node_explains_a_bad_size_at_once(kernels):
    graph, nothing = cw.Graph(), kernels["nothing"]
    with pytest.raises(ValueError, match="threads per block is 2048"):
        graph.add_kernel(nothing[1, 2048])
    with pytest.raises(ValueError, match="cooperative launch limit"):
        graph.add_kernel(nothing.configure(1 << 20, 32, cooperative=True))
    with pytest.raises(TypeError, match="must be a Launch"):
        graph.add_kernel(nothing)
    assert graph.nodes == []


def test_clusters_cooperative_launches_and_large_shared_memory(kernels):
    if cw.current_device().compute_capability < (9, 0):
        pytest.skip("needs clusters")
    ranks, arrived, counts = (cw.zeros(8, np.int32) for _ in range(3))
    data, graph = cw.to_device(np.arange(20_000, dtype=np.int32)), cw.Graph()
    node = graph.add_kernel(kernels["cluster_ranks"].configure(8, 1, cluster=4), ranks)
    graph.add_memset(arrived, 0)
    graph.add_kernel(kernels["count_blocks"].configure(8, 32, cooperative=True), arrived, counts)
    graph.add_kernel(kernels["reverse_shared"].configure(1, 64, shared=80_000), data, data.size)
    graph.instantiate().launch()
    assert ranks.get().tolist() == [0, 1, 2, 3] * 2
    assert counts.get().tolist() == [8] * 8
    assert data[0] == 19_999
    node.update(launch=kernels["cluster_ranks"][8, 1])
    graph.launch()
    assert not ranks.get().any()


def test_work_of_no_size_is_an_empty_node(kernels):
    a, graph = cw.zeros(N, np.int32), cw.Graph()
    kernel = graph.add_kernel(kernels["add"].forall(0), a, 1, 0)
    graph.add_memcpy(a[:0], np.zeros(0, np.int32))
    graph.add_memset(a[:0], 1)
    assert [node.type for node in graph.nodes] == [NodeType.EMPTY] * 3
    graph.launch()
    kernel.update(launch=kernels["add"].forall(N), args={2: N})
    graph.launch()
    assert a.get().tolist() == [1] * N


MEMORIES = ["device", "managed", "pinned", "numpy"]
PITCHED = [
    (np.s_[1, 2, 3:9], np.s_[4, 5, 2:8]),
    (np.s_[2, 1:5, 3:9], np.s_[4, 3:7, 5:11]),
    (np.s_[1:4, 1:5, 3:9], np.s_[2:5, 3:7, 5:11]),
]


@pytest.mark.parametrize("source", MEMORIES)
@pytest.mark.parametrize("target", MEMORIES)
def test_memcpy_nodes_take_pitched_views_of_any_memory(target, source):
    values = np.arange(5 * 7 * 11, dtype=np.int16).reshape(5, 7, 11)
    for to, start in PITCHED:
        expected = np.zeros((6, 8, 13), np.int16)
        dst, src, graph = make(expected, target), make(values, source), cw.Graph()
        assert graph.add_memcpy(dst[to], src[start]).type is NodeType.MEMCPY
        run(graph)
        expected[to] = values[start]
        np.testing.assert_array_equal(read(dst), expected)


@pytest.mark.parametrize("memory", MEMORIES[:3])
@pytest.mark.parametrize("view", [lambda a: a.T, lambda a: a[::-1], lambda a: a[:, ::-1]])
def test_other_strides_become_a_kernel(view, memory):
    values = np.arange(1600, dtype=np.float32).reshape(40, 40)
    dst, graph = cw.zeros_like(values), cw.Graph()
    assert graph.add_memcpy(dst, view(make(values, memory))).type is NodeType.KERNEL
    graph.launch()
    np.testing.assert_array_equal(dst.get(), view(values))


def test_numpy_arrays_are_read_and_written_at_each_replay(kernels):
    source, result, a = np.zeros(N, np.int32), np.zeros(N, np.int32), cw.empty(N, np.int32)
    graph = cw.Graph()
    graph.add_memcpy(a, source)
    graph.add_kernel(kernels["add"].forall(N), a, 1, N)
    graph.add_memcpy(result, a)
    for value in (5, 9):
        source[:] = value
        run(graph)
        assert result.tolist() == [value + 1] * N


def test_host_nodes_and_numpy_copies_keep_their_order(kernels):
    source, result, a = np.zeros(N, np.int32), np.zeros(N, np.int32), cw.empty(N, np.int32)
    graph, seen = cw.Graph(), []
    graph.add_host(lambda: source.fill(len(seen) + 10))
    graph.add_memcpy(a, source)
    graph.add_kernel(kernels["slow_add"][1, N], a, 1, N, 2000)
    graph.add_memcpy(result, a)
    graph.add_host(lambda: seen.append(int(result[0])))
    graph.launch()
    run(graph)
    assert seen == [11, 12]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("view", [lambda a: a.T, lambda a: a[::-1], lambda a: a[:, ::-1]])
def test_numpy_arrays_may_have_any_strides(view, order):
    values, result = np.arange(1600.0).reshape(40, 40), np.zeros((40, 80))
    a, graph = cw.empty((40, 40), order=order), cw.Graph()
    graph.add_memcpy(a, view(values))
    graph.add_memcpy(view(result[:, ::2]), a)
    assert [node.type for node in graph.nodes] == [NodeType.MEMCPY] * 2
    run(graph)
    np.testing.assert_array_equal(a.get(), view(values))
    np.testing.assert_array_equal(result[:, ::2], values)
    assert not result[:, 1::2].any()


def test_a_numpy_array_carries_data_from_node_to_node_and_from_launch_to_launch(kernels):
    host, a, step, graph = np.zeros(N, np.int32), cw.zeros(N, np.int32), cw.Graph(), cw.Graph()
    step.add_memcpy(a, host)
    step.add_kernel(kernels["slow_add"][1, N], a, 1, N, 500)
    step.add_memcpy(host, a)
    step.add_memset(a, -1)
    graph.add_child(step)
    graph.add_child(step)
    for each in (graph, graph, step, step.instantiate()):
        each.launch()
    cw.synchronize()
    assert host.tolist() == [6] * N


def test_an_executable_with_numpy_copies_can_be_changed(kernels):
    source, result, a = np.ones(N, np.int32), np.zeros(N, np.int32), cw.zeros(N, np.int32)
    graph = cw.Graph()
    upload = graph.add_memcpy(a, source)
    kernel = graph.add_kernel(kernels["add"][1, N], a, 1, N)
    download = graph.add_memcpy(result, a)
    executable = graph.instantiate()

    def replay():
        result.fill(-1)
        run(executable)
        return result[0]

    executable.update_node(kernel, args={1: 10})
    assert replay() == 11
    executable.set_enabled(kernel, False)
    assert replay() == 1
    executable.set_enabled(download, False)
    assert replay() == -1
    upload.update(src=source * 5)
    executable.update(graph)
    executable.set_enabled(download, True)
    executable.set_enabled(kernel, True)
    assert replay() == 6
    upload.update(src=source * 7)
    executable.update(graph)
    assert replay() == 8


def test_interleaved_views_of_one_array_can_be_copied():
    values = np.arange(48, dtype=np.int32).reshape(6, 8)
    a, graph = cw.to_device(values), cw.Graph()
    graph.add_memcpy(a[:, 0], a[:, -2])
    graph.launch()
    values[:, 0] = values[:, -2]
    np.testing.assert_array_equal(a.get(), values)


def test_a_memcpy_node_takes_all_fields_in_another_order():
    records, graph = np.zeros(4, "i4,i4"), cw.Graph()
    swapped = records[["f1", "f0"]]
    graph.add_memcpy(swapped, cw.full(4, np.array((1, 2), swapped.dtype)))
    run(graph)
    assert records.tolist() == [(2, 1)] * 4


def test_a_memset_node_waits_for_a_download_into_its_value(kernels):
    source, value = cw.zeros((), np.int32), np.zeros((), np.int32)
    a, graph = cw.zeros(N, np.int32), cw.Graph()
    kernels["slow_fill"][1, 1](source, 7, 1, 20_000)
    source.get_async(value)
    graph.add_memset(a, value)
    run(graph)
    assert np.all(a.get() == 7)


def test_what_a_memcpy_node_refuses():
    a, host, graph = cw.zeros((4, 4), np.int32), np.zeros((4, 4), np.int32), cw.Graph()
    freed, records = cw.zeros_like(a), np.zeros(4, "i4,i4,i4")
    freed.free()
    fields = records[["f0", "f2"]]
    union = {"names": ["a", "b", "c"], "formats": ["i4", "f4", "i4"], "offsets": [0, 0, 4]}
    aliases = np.zeros(4, union)[["a", "b"]]  # as many bytes as a record, but not all of them
    for dst, src, error, message in [
        (a, host[:2], ValueError, "shape"),
        (a, host.astype(np.float32), TypeError, "neither converts"),
        (a, host.astype(">i4"), TypeError, "swaps bytes"),
        (a, host.tolist(), TypeError, "src must be an Array or a NumPy array"),
        (a, np.ma.array(host), TypeError, "masked"),
        (a, freed, ValueError, "free"),
        (a.readonly(), host, ValueError, "read-only"),
        (np.broadcast_to(host, (4, 4)), a, ValueError, "read-only"),
        (a[1:], a[:-1], ValueError, "overlap"),
        (host[1:], host[:-1], ValueError, "overlap"),
        (np.zeros(1, object), np.zeros(1, object), TypeError, "object"),
        (fields, cw.zeros(4, fields.dtype), ValueError, "some fields"),
        (aliases, cw.zeros(4, aliases.dtype), ValueError, "some fields"),
    ]:
        with pytest.raises(error, match=message):
            graph.add_memcpy(dst, src)
    assert graph.nodes == []


@pytest.mark.parametrize(
    ("dtype", "value", "view", "kind"),
    [
        (np.uint8, 200, np.s_[1, 3:10], NodeType.MEMSET),
        (np.int16, -1234, np.s_[...], NodeType.MEMSET),
        (np.float32, 1.5, np.s_[::-1], NodeType.MEMSET),
        (np.uint8, 7, np.s_[1:4, 1:6], NodeType.MEMSET),
        (np.float16, 2.5, np.s_[1:4, 1:6], NodeType.MEMSET),
        (np.int32, 123456, np.s_[1:4, 1:6], NodeType.MEMSET),
        (np.int64, -1, np.s_[1:4, 1:6], NodeType.MEMSET),
        (np.float64, 1.5, np.s_[...], NodeType.KERNEL),
        (np.int32, 9, np.s_[::2, 1:8:3], NodeType.KERNEL),
        ("i1,f8", (3, 2.5), np.s_[1:], NodeType.KERNEL),
    ],
)
def test_memset_nodes(dtype, value, view, kind):
    expected = np.zeros((5, 11), dtype)
    a, graph = cw.to_device(expected), cw.Graph()
    node = graph.add_memset(a[view], value)
    assert (node.type, node.params["value"]) == (kind, value)
    graph.launch()
    expected[view] = value
    np.testing.assert_array_equal(a.get(), expected)


@pytest.mark.parametrize("memory", ["managed", "pinned"])
def test_memset_nodes_reach_host_memory(memory):
    a, graph = cw.zeros(N, np.int32, memory=memory), cw.Graph()
    graph.add_memset(a[1:], 77)
    graph.launch()
    assert np.asarray(a).tolist() == [0] + [77] * (N - 1)


def test_what_a_memset_node_refuses():
    a, graph = cw.zeros(N, np.uint8), cw.Graph()
    for dst, value, error, message in [
        (a, 256, OverflowError, "256"),
        (a, [1, 2], ValueError, "one value"),
        (a, a, TypeError, "scalar"),
        (a.readonly(), 1, ValueError, "read-only"),
        (np.zeros(N), 1, TypeError, "dst must be an Array"),
        (cw.empty(2, "S300"), b"text", ValueError, "at most 256 bytes"),
    ]:
        with pytest.raises(error, match=message):
            graph.add_memset(dst, value)
    assert graph.nodes == []


@pytest.mark.threads
def test_host_nodes_call_python_and_function_pointers_at_each_replay():
    graph, calls = cw.Graph(), []
    graph.add_host(lambda: calls.append(threading.current_thread() is threading.main_thread()))
    graph.add_host(ctypes.CFUNCTYPE(None)(lambda: calls.append("bare")))
    graph.add_host(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(calls.append))
    graph.add_host(ctypes.CDLL(None).getpid)
    assert {node.type for node in graph.nodes} == {NodeType.HOST}
    graph.launch()
    run(graph)
    assert calls == [False, "bare", None] * 2


def test_what_a_host_node_refuses():
    graph = cw.Graph()
    with pytest.raises(TypeError, match="callable"):
        graph.add_host(3)
    with pytest.raises(ValueError, match="null"):
        graph.add_host(ctypes.CFUNCTYPE(None)())
    with pytest.raises(TypeError, match="takes 2"):
        graph.add_host(ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int)(print))


def test_a_host_node_that_raises_is_reported_once_and_the_graph_goes_on():
    a, graph, stream = cw.zeros(N, np.int32), cw.Graph(), cw.Stream()
    graph.add_host(lambda: 1 / 0)
    graph.add_memset(a, 4)
    graph.launch(stream=stream)
    with pytest.raises(ZeroDivisionError):
        stream.synchronize()
    stream.synchronize()
    assert a[0] == 4


def test_a_host_node_may_drop_things_but_not_use_cuda():
    inner = cw.Graph()
    inner.add_memset(cw.zeros(N, np.int32), 1)
    inner.launch()
    doomed = [cw.zeros(N), cw.Stream(), cw.Event(), inner.instantiate(), inner]
    del inner
    graph = cw.Graph()
    graph.add_host(doomed.clear)
    graph.add_host(lambda: graph.nodes)
    with pytest.raises(cw.Error, match="inside a graph's host node"):
        run(graph)
    assert doomed == []


def test_a_child_is_a_snapshot_that_can_be_read_and_edited(kernels):
    a, child, parent = cw.zeros(N, np.int32), cw.Graph(), cw.Graph()
    add = kernels["add"].forall(N)
    original = child.add_kernel(add, a, 1, N)
    node = parent.add_child(child)
    child.add_kernel(add, a, 1000, N)
    assert (node.type, original.child_graph) == (NodeType.GRAPH, None)
    assert node.params == {"graph": node.child_graph}
    assert node.child_graph.nodes == [node.child_graph.find(original)]
    parent.launch()
    assert a[0] == 1
    node.child_graph.nodes[0].update(args={1: 10})
    node.child_graph.add_kernel(add, a, 100, N)
    parent.launch()
    node.child_graph.launch()
    assert a[0] == 221
    with pytest.raises(ValueError, match="belongs to its node"):
        node.child_graph.close()


def test_a_graph_can_be_its_own_child(kernels):
    a, graph = cw.zeros(N, np.int32), cw.Graph()
    graph.add_kernel(kernels["add"].forall(N), a, 1, N)
    for _ in range(3):
        graph.add_child(graph)
    graph.clone().launch()
    assert a[0] == 8


def test_event_nodes_time_a_replay_and_wait_for_other_streams(kernels):
    a, b, other = cw.zeros(N, np.int32), cw.zeros(N, np.int32), cw.Stream()
    start, end, ready = cw.Event(timing=True), cw.Event(timing=True), cw.Event()
    graph = cw.Graph()
    # A raw address, so that only the event orders the read.
    source = ctypes.c_void_p(a.ptr)
    assert graph.add_event_wait(ready).type is NodeType.WAIT_EVENT
    assert graph.add_event_record(start).type is NodeType.EVENT_RECORD
    graph.add_kernel(kernels["slow_copy"][1, N], source, b, N, 3000)
    assert graph.add_event_record(end).params == {"event": end}
    kernels["slow_fill"][1, N, other](a, 1, N, 0)
    run(graph)
    kernels["slow_fill"][1, N, other](a, 7, N, 20_000)
    ready.record(other)
    graph.launch()
    assert end.elapsed_ms(start) > 2
    assert b.get().tolist() == [7] * N


def test_a_graph_keeps_to_its_device(fake, kernels):
    near, far = cw.zeros(N, np.int32), cw.zeros(N, np.int32, device=1)
    graph = cw.Graph(device=1)
    for refused in (
        lambda: graph.add_memcpy(far, near),
        lambda: graph.add_memset(near, 1),
        lambda: graph.add_kernel(kernels["add"][1, N], near, 1, N),
        lambda: graph.add_child(cw.Graph()),
        lambda: graph.add_event_record(cw.Event()),
        lambda: graph.launch(cw.Stream()),
    ):
        with pytest.raises(ValueError, match="device"):
            refused()
    graph.add_kernel(kernels["add"][1, N], far, 2, N)
    graph.launch()
    assert far[0] == 2


def test_a_graph_in_a_context_of_its_own(kernels):
    with cw.Context(0):
        a, graph = cw.zeros(N, np.int32), cw.Graph()
    graph.add_memset(a, 1)
    graph.add_kernel(kernels["add"][1, N], a, 2, N)
    graph.launch()
    assert a[0] == 3
