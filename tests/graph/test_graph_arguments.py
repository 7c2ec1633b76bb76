"""Spans, structs, lists, keywords and NumPy arrays in kernel nodes."""

import ctypes
import dataclasses
import gc

import numpy as np
import pytest
from support.arguments import job, launcher, numbers

import cudawrap as cw


def built(launch, *args, **kwargs):
    graph = cw.Graph()
    return graph, graph.add_kernel(launch, *args, **kwargs)


def captured(launch, *args, **kwargs):
    with cw.capture() as graph:
        node = launch(*args, **kwargs)
    return graph, node


each_way = pytest.mark.parametrize("record", [built, captured])


def zeros(*shape):
    return cw.zeros(shape, np.int32)


@each_way
def test_a_struct_and_its_updates(record):
    out = zeros(4)
    graph, node = record(launcher("run_job"), job=job(cw.to_device(numbers(4)), out, 10))
    gc.collect()
    cw.full(4, -1, np.int32)  # would reuse the source's memory, if the graph did not hold it
    executable = graph.instantiate()
    executable.launch()
    assert out.get().tolist() == [10, 11, 12, 13]
    node.update(args={"job": job(cw.ones(2, np.int32), out[:2], 1)})
    executable.update(graph)
    executable.launch()
    assert out.get().tolist() == [2, 2, 12, 13]
    with pytest.raises(TypeError, match=r"job\.input\.offset"):
        node.update(args={0: job(out, out, 0.5)})
    with pytest.raises(TypeError, match="unexpected keyword argument 'jb'"):
        node.update(args={"jb": None})


@dataclasses.dataclass
class Source:
    data: object
    offset: int


@each_way
def test_a_node_keeps_the_values_that_it_was_given(record):
    source, out = Source(zeros(2), 5), zeros(2)
    given, rows = {"input": source, "out": out}, [out]
    graph, node = record(launcher("run_job"), given)
    adder = graph.add_kernel(launcher("number_rows"), rows, 1, 2)
    source.offset, given["out"], rows[0] = 6, None, None
    node.update(launch=launcher("run_job"))
    adder.update(args={"length": 1})
    graph.launch()
    assert out.get().tolist() == [6, 5]
    assert node.params["args"][0]["input"].offset == 5


@each_way
def test_lists_and_mdspans(record):
    rows, out = zeros(3, 2), zeros(2, 3)
    graph, first = record(launcher("number_rows"), list(rows), 3, 2)
    second = graph.add_kernel(launcher("copy_left"), rows.T, out)
    assert second.dependencies == [first]
    for _ in range(2):
        graph.launch(cw.Stream())
    assert out.get().tolist() == [[2, 4, 6]] * 2
    first.update(args=([rows[2]], 1, 1))
    graph.launch()
    assert out.get().tolist() == [[2, 4, 7], [2, 4, 6]]


def test_edges_follow_const_fields_and_declared_operands(kernels):
    shared, graph = zeros(4), cw.Graph()
    readers = [graph.add_kernel(launcher("run_job"), job(shared, zeros(4))) for _ in range(2)]
    assert graph.edges == []
    fill = kernels["fill"].configure(1, 1, writes=[shared])
    writer = graph.add_kernel(fill, ctypes.c_void_p(shared.ptr), value=1, n=4)
    assert set(writer.dependencies) == set(readers)


@each_way
@pytest.mark.parametrize("view", [lambda a: a[:4], lambda a: a[::-2]], ids=["dense", "strided"])
def test_numpy_arrays_are_read_and_written_at_each_replay(kernels, record, view):
    source, out = numbers(8), np.zeros(8, np.int32)
    graph, node = record(kernels["copy"][1, 4], view(source), view(out), 4)
    graph.add_kernel(kernels["add"][1, 4], view(out), 100, 4)
    assert node.type == cw.NodeType.KERNEL and not out.any()
    for _ in range(2):
        source += 1
        graph.launch()
        cw.synchronize()
        assert view(out).tolist() == (view(source) + 100).tolist()
        assert np.count_nonzero(out) == 4


def test_nodes_with_numpy_arrays_can_be_changed(kernels):
    first, second, device = np.zeros(4, np.int32), np.zeros(4, np.int32), zeros(4)
    graph, node = built(kernels["add"][1, 4], first, 1, 4)
    executable = graph.instantiate()

    def replay():
        executable.launch()
        cw.synchronize()
        return first[0], second[0], device[0]

    assert replay() == (1, 0, 0)
    executable.set_enabled(node, False)
    first[:] = 5
    assert replay() == (5, 0, 0)
    executable.set_enabled(node, True)
    for data, expected in (second, (5, 1, 0)), (device, (5, 1, 1)), (first, (6, 1, 1)):
        node.update(args={"data": data})
        executable.update(graph)
        assert replay() == expected


def test_numpy_arrays_within_other_arguments_and_child_graphs():
    rows, out = np.zeros((2, 3), np.int32), np.zeros(3, np.int32)
    child, _ = built(launcher("number_rows"), list(rows), 2, 3)
    graph = cw.Graph()
    graph.add_child(child)
    graph.add_kernel(launcher("run_job"), job(rows[1], out, 10))
    del child
    for _ in range(2):
        graph.launch()
    cw.synchronize()
    assert (rows[:, 0].tolist(), out.tolist()) == ([2, 4], [14] * 3)


def test_numpy_arguments_that_overlap(kernels):
    host = numbers(8) + 1
    graph, _ = built(kernels["copy"][1, 1], host[1:-1], host[2:], 6)
    graph.launch()
    cw.synchronize()
    assert host.tolist() == [1] + [2] * 7


@pytest.mark.filterwarnings("ignore:Due to '_pack_'")  # NumPy's, from Python 3.14 on
def test_a_node_keeps_a_structures_bytes(kernels):
    record = np.array((1, 2.5, (3, 4, 5)), kernels.dtype("Record"))
    structure = np.ctypeslib.as_ctypes_type(record.dtype).from_buffer(record)
    out = cw.zeros(5)
    for given in record, record[()], structure:
        graph, node = built(kernels["echo_struct"][1, 1], given, None)
        record["tag"] += 1
        node.update(args={"out": out})
        graph.launch()
        assert out[0] == record["tag"] - 1


def test_a_node_does_not_swap_bytes(kernels):
    with pytest.raises(TypeError, match="native byte order"):
        built(kernels["add"][1, 4], np.zeros(4, ">i4"), 1, 4)
