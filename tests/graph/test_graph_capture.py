"""Recording a block's work into a graph."""

import gc
from ctypes import byref, c_uint64

import numpy as np
import pytest
from support.limits import ignore_spill_warning, room_for
from support.raw_driver import RawDriver, RawError
from support.threads import together

import cudawrap as cw
from cudawrap import NodeType

N = 64


@pytest.fixture
def add(kernels):
    launch = kernels["add"].forall(N)
    return lambda array, value=1: launch(array, value, N)


@pytest.fixture
def a():
    return cw.zeros(N, np.int32)


def edges_of(graph):
    nodes = graph.nodes
    return sorted((nodes.index(before), nodes.index(after)) for before, after in graph.edges)


def test_a_capture_records_launches_fills_and_copies_and_runs_nothing(add, a):
    b, outside = cw.zeros_like(a), cw.current_stream()
    with cw.capture() as graph:
        assert cw.current_stream() is not outside
        a.fill(5)
        node = add(a)
        b[...] = a
        assert node.type is NodeType.KERNEL
    assert cw.current_stream() is outside
    assert add(cw.zeros_like(a)) is None
    fill, kernel, copy = graph.nodes
    assert (fill.type, kernel, copy.type) == (NodeType.MEMSET, node, NodeType.MEMCPY)
    assert edges_of(graph) == [(0, 1), (1, 2)]
    assert not b.get().any()
    graph.launch()
    assert b[0] == 6
    assert fill.params["value"] == 5
    fill.update(value=20)
    node.update(args={1: 3})
    graph.launch()
    assert b[0] == 23


def test_assignments_of_every_shape_are_recorded():
    values = np.arange(48.0).reshape(6, 8)
    a, wide = cw.to_device(values), cw.zeros(3, "S300")
    with cw.capture() as graph:
        a[1:] = a[:-1]
        a[2:4] = a[5]
        a[::2, ::3] = 0.1
        flipped = a.T.copy()
        wide.fill(b"x" * 299)
    graph.launch()
    values[1:] = values[:-1]
    values[2:4] = values[5]
    values[::2, ::3] = 0.1
    np.testing.assert_array_equal(flipped.get(), values.T)
    assert wide.get().tolist() == [b"x" * 299] * 3


def test_other_streams_become_branches_ordered_by_their_arrays(kernels, add, a):
    b, side, default = cw.zeros_like(a), cw.Stream(), cw.current_stream()
    bound = kernels["add"][1, N, default]
    with cw.capture() as graph:
        add(a)
        with side:
            add(b, 10)
            kernels["copy"][1, N](a, b, N)
            add(b, 10)
        bound(a, 100, N)
    assert edges_of(graph) == [(0, 2), (0, 4), (1, 2), (2, 3), (2, 4)]
    graph.launch(stream=side)
    assert (a[0], b[0]) == (101, 11)


def test_events_fork_and_join_streams(kernels):
    nothing, side = kernels["nothing"][1, 1], cw.Stream()
    with cw.capture() as graph:
        main = cw.current_stream()
        nothing()
        side.wait(main)
        nothing()
        with side:
            nothing()
        event = side.record()
        main.wait(event)
        nothing()
    assert edges_of(graph) == [(0, 1), (0, 2), (1, 3), (2, 3)]
    with pytest.raises(cw.Error, match="recorded in a capture"):
        event.synchronize()
    event.record()
    event.synchronize()


def test_an_event_from_outside_is_waited_for_and_a_timer_times_each_replay(kernels, a):
    ready = cw.Stream().record()
    with cw.capture() as graph:
        cw.current_stream().wait(ready)
        with cw.timer() as timer:
            kernels["slow_add"][1, N](a, 1, N, 3000)
    kinds = [NodeType.WAIT_EVENT, NodeType.EVENT_RECORD, NodeType.KERNEL, NodeType.EVENT_RECORD]
    assert [node.type for node in graph.nodes] == kinds
    graph.launch()
    assert timer.ms > 2


def test_arrays_may_come_and_go_and_the_collector_may_run(add, a):
    cycle = [cw.zeros(N, memory="managed"), cw.zeros(N, memory="pinned"), cw.Stream(), cw.zeros(N)]
    cycle.append(cycle)
    del cycle
    with cw.capture() as graph:
        scratch = cw.full(N, 4, np.int32)
        add(scratch)
        a[...] = scratch
        del scratch
        gc.collect()
        cw.empty(1 << 20)
    bystanders = [cw.zeros(N, np.int32) for _ in range(8)]
    graph.launch()
    assert a[0] == 5
    assert not any(array.get().any() for array in bystanders)


UNRECORDABLE = {
    "get": lambda a, pinned: a.get(),
    "get into pinned": lambda a, pinned: a.get(out=pinned),
    "get_async": lambda a, pinned: a.get_async(),
    "get on another stream": lambda a, pinned: a.get(stream=cw.Stream()),
    "element": lambda a, pinned: a[0],
    "view of pinned": lambda a, pinned: memoryview(pinned),
    "set": lambda a, pinned: a.set(np.ones(N, np.int32)),
    "staged upload": lambda a, pinned: cw.to_device(np.ones(1 << 20)),
    "stream": lambda a, pinned: cw.current_stream().synchronize(),
    "query": lambda a, pinned: cw.current_stream().done(),
    "device": lambda a, pinned: cw.synchronize(),
    "event": lambda a, pinned: cw.current_stream().record().synchronize(),
    "callback": lambda a, pinned: cw.current_stream().add_callback(print),
    "trim": lambda a, pinned: cw.memory.trim(),
    "executable": lambda a, pinned: cw.Graph().instantiate().launch(),
}


@pytest.mark.parametrize("name", UNRECORDABLE)
def test_what_cannot_be_replayed_raises_at_its_line_and_the_capture_goes_on(name, add, a):
    pinned = cw.zeros(N, np.int32, memory="pinned")
    with cw.capture() as graph:
        add(a)
        with pytest.raises(cw.Error, match="capture"):
            UNRECORDABLE[name](a, pinned)
        add(a)
    assert len(graph.nodes) == 2
    graph.launch()
    assert a[0] == 2


def test_a_block_that_raises_closes_its_graph_and_leaves_all_usable(add, a):
    side = cw.Stream()
    with pytest.raises(KeyError), cw.capture() as graph, side:
        add(a)
        raise KeyError
    with pytest.raises(ValueError, match="closed"):
        graph.launch()
    with side:
        add(a, 2)
    cw.synchronize()
    assert a[0] == 2
    a.free()


def test_a_graph_is_only_read_while_it_is_recorded(add, a):
    with cw.capture() as graph:
        node = add(a)
        assert graph.nodes == graph.root_nodes == [node]
        for call in (graph.launch, graph.clone, graph.close, graph.add_empty, node.update):
            with pytest.raises(cw.Error, match="until its capture has ended"):
                call()
    assert graph.add_memset(a, 0).dependencies == [node]


def test_a_launched_graph_becomes_a_child_and_captures_nest(add, a):
    with cw.capture() as outer:
        add(a, 1)
        with cw.capture() as inner:
            add(a, 10)
        assert inner.launch().type is NodeType.GRAPH
        inner.launch()
    outer.launch()
    assert a[0] == 21


@pytest.mark.threads
def test_other_threads_are_not_recorded(add, a):
    results = []

    def work(_):
        own = cw.to_device(np.arange(N, dtype=np.int32))
        add(own)
        results.append(own[1])

    with cw.capture() as graph:
        add(a)
        together(work, 1)
    assert (results, len(graph.nodes)) == ([2], 1)


def test_another_device_is_refused(fake):
    far = cw.zeros(N, device=1)
    with cw.capture() as graph, pytest.raises(cw.Error, match="another device"):
        far.fill(1)
    assert graph.nodes == []


@ignore_spill_warning
def test_a_spill_is_never_recorded(add):
    size = 1 << 20
    with room_for(10 * size):
        arrays = [cw.full(size, index, np.int32) for index in range(6)]
        spilled = next(array for array in arrays if not array.resident)
        with cw.capture() as graph:
            with pytest.raises(cw.Error, match="a download"):
                spilled.get()
            add(spilled)
            cw.empty(size, np.int32)
        assert len(graph.nodes) == 1
        graph.launch()
        for index, array in enumerate(arrays):
            assert (array[0], array[-1]) == (index + (array is spilled), index)


def test_another_librarys_work_is_recorded_with_the_arrays_that_it_borrows(add, a):
    driver, b = RawDriver(), cw.zeros_like(a)
    with cw.capture() as graph:
        add(a)
        with a.borrow() as address:
            driver.cuMemsetD32Async(address, 40, N, cw.current_stream().handle)
        add(a, 2)
        with cw.Stream():
            b[...] = a
    foreign = graph.nodes[2]
    assert (foreign.type, foreign.params) == (NodeType.MEMSET, {})
    with pytest.raises(ValueError, match="another library's"):
        foreign.update()
    graph.clone().launch()
    assert b[0] == 42


def test_a_capture_that_another_library_ruins_raises_and_leaves_all_usable(add, a):
    driver, side = RawDriver(), cw.Stream()
    with pytest.raises(cw.Error, match="ruined"), cw.capture() as graph:
        with side:
            add(a)
        with pytest.raises(RawError):
            driver.cuStreamSynchronize(cw.current_stream().handle)
        with pytest.raises(cw.Error, match="ruined"):
            add(a)
    assert repr(graph) == "<closed Graph>"
    with side:
        add(a, 3)
    cw.synchronize()
    assert a[0] == 3


def test_a_launch_in_another_librarys_capture_is_recorded_there(add, a):
    driver, graph = RawDriver(), c_uint64()
    add(a)
    cw.synchronize()
    stream = driver.stream()
    driver.cuStreamBeginCapture(stream, 0)
    with cw.Stream.wrap(stream):
        assert add(a, 10) is None
    driver.cuStreamEndCapture(stream, byref(graph))
    executable = driver.get("cuGraphInstantiateWithFlags", graph, 0)
    for _ in range(2):
        driver.cuGraphLaunch(executable, stream)
    driver.cuStreamSynchronize(stream)
    driver.cuStreamDestroy(stream)
    driver.cuGraphExecDestroy(executable)
    driver.cuGraphDestroy(graph)
    assert a[0] == 21


def test_the_captured_stream_can_be_wrapped_and_a_foreign_one_joins(add, a):
    driver = RawDriver()
    handle = driver.stream()
    with cw.capture() as graph:
        assert cw.Stream.wrap(cw.current_stream().handle) is cw.current_stream()
        for _ in range(2):
            with cw.Stream.wrap(handle):
                add(a)
    driver.cuStreamDestroy(handle)
    graph.launch()
    assert (len(graph.edges), a[0]) == (1, 2)


def test_pytorch_records_our_launches_and_we_record_its_work(gpu, add, a):
    torch = pytest.importorskip("torch")
    tensor = torch.from_dlpack(a)
    tensor.mul_(1)
    add(a)
    cw.synchronize()
    theirs = torch.cuda.CUDAGraph()
    with torch.cuda.graph(theirs), cw.Stream.wrap(torch.cuda.current_stream()):
        add(a)
        tensor.mul_(2)
    theirs.replay()
    torch.cuda.synchronize()
    assert a[0] == 4
    with cw.capture() as ours:
        with torch.cuda.stream(torch.cuda.ExternalStream(cw.current_stream().handle)):
            tensor.mul_(10)
        add(tensor)
    ours.launch()
    ours.launch()
    assert a[0] == 411
