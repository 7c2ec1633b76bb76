"""Editing and reading a graph, its inferred edges, and updating it and its executables."""

import itertools
import random

import numpy as np
import pytest
from support import compile_kernels

import cudawrap as cw
from cudawrap import NodeType

pytestmark = pytest.mark.timeout(60)
N = 64


@pytest.fixture
def add(kernels):
    return kernels["add"].forall(N)


@pytest.fixture
def copy(kernels):
    return kernels["copy"].forall(N)


@pytest.fixture
def arrays():
    return [cw.zeros(N, np.int32) for _ in range(3)]


class Model:
    """A graph in plain Python, whose nodes are the real graph's."""

    def __init__(self, nodes=(), edges=()):
        self.nodes, self.edges = list(nodes), set(edges)

    def leads(self, start, end):
        return start == end or any(self.leads(to, end) for at, to in self.edges if at == start)

    def check(self, graph):
        assert graph.nodes == self.nodes
        assert len(graph.edges) == len(self.edges)
        assert set(graph.edges) == self.edges
        assert set(graph.root_nodes) == set(self.nodes) - {to for _, to in self.edges}
        for node in self.nodes:
            assert set(node.dependencies) == {at for at, to in self.edges if to == node}
            assert set(node.dependents) == {to for at, to in self.edges if at == node}


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_match_a_model(seed, add, arrays):
    rng, graph, model, a = random.Random(seed), cw.Graph(), Model(), arrays[0]
    makers = [
        lambda after: graph.add_empty(after=after),
        lambda after: graph.add_kernel(add, a, 1, N, after=after),
        lambda after: graph.add_memset(a, 1, after=after),
        lambda after: graph.add_child(cw.Graph(), after=after),
    ]
    for _ in range(80):
        edit = rng.choice(["add", "add", "link", "link", "unlink", "remove", "clone", "replace"])
        if edit == "add" or not model.nodes:
            after = rng.choices(model.nodes, k=min(len(model.nodes), rng.randrange(3)))
            model.nodes.append(rng.choice(makers)(after))
            model.edges |= {(before, model.nodes[-1]) for before in after}
        elif edit == "link":
            pair = tuple(rng.choices(model.nodes, k=2))
            fault = "exists" if pair in model.edges else "cycle" if model.leads(*pair[::-1]) else ""
            if fault:
                with pytest.raises(ValueError, match=fault):
                    graph.add_dependencies([pair])
            else:
                graph.add_dependencies([pair])
                model.edges.add(pair)
        elif edit == "unlink":
            node = rng.choice(model.nodes)
            pair = (rng.choice([n for n in model.nodes if (n, node) in model.edges] + [node]), node)
            if pair in model.edges:
                graph.remove_dependencies([pair])
                model.edges.remove(pair)
            else:
                with pytest.raises(ValueError, match="does not exist"):
                    graph.remove_dependencies([pair])
        elif edit == "remove":
            node = model.nodes.pop(rng.randrange(len(model.nodes)))
            graph.remove(node)
            model.edges = {edge for edge in model.edges if node not in edge}
        elif edit == "clone":
            graph = graph.clone()
            edges = [tuple(map(graph.find, edge)) for edge in model.edges]
            model = Model(map(graph.find, model.nodes), edges)
        elif "value" in (node := rng.choice(model.nodes)).params:
            # Between the driver's own node and a kernel.
            node.update(dst=rng.choice([a, a.reshape(8, 8)[::3, ::3]]))
        model.check(graph)


def test_nodes_compare_and_hash_by_identity():
    graph = cw.Graph()
    first, second = graph.add_empty(), graph.add_empty()
    assert {first: 1}[graph.nodes[0]] == 1
    assert first != second
    assert first != graph.clone().nodes[0]
    assert first != 0
    graph.remove(second)
    assert second not in (graph.add_empty(), first)


def test_bad_nodes_and_edges_raise_and_change_nothing():
    graph = cw.Graph()
    a, b, c, gone = (graph.add_empty(after=[]) for _ in range(4))
    graph.add_dependencies([(a, b)])
    graph.remove(gone)
    clone, stranger = graph.clone(), cw.Graph().add_empty()
    for call, error, message in [
        (lambda: graph.add_empty(after=[gone]), ValueError, "removed"),
        (lambda: graph.remove(gone), ValueError, "removed"),
        (lambda: gone.type, ValueError, "removed"),
        (lambda: clone.find(gone), ValueError, "removed"),
        (lambda: graph.add_empty(after=[stranger]), ValueError, "another graph"),
        (lambda: clone.remove(a), ValueError, r"another graph.*find\(\)"),
        (lambda: clone.find(stranger), ValueError, "not a clone"),
        (lambda: graph.add_empty(after=a), TypeError, "list of nodes"),
        (lambda: graph.add_empty(after=[0]), TypeError, "expected a Node"),
        (lambda: graph.add_dependencies((a, c)), TypeError, "pairs"),
        (lambda: graph.add_dependencies([(a, b, c)]), ValueError, "pairs"),
        (lambda: graph.add_dependencies([(b, c), (b, c)]), ValueError, "exists already"),
        (lambda: graph.add_dependencies([(b, c), (c, a)]), ValueError, "node 2.*node 0.*cycle"),
        (lambda: graph.remove_dependencies([(a, b), (a, c)]), ValueError, "does not exist"),
    ]:
        with pytest.raises(error, match=message):
            call()
        assert (graph.nodes, graph.edges) == ([a, b, c], [(a, b)])
    with pytest.raises(ValueError, match="added after"):
        clone.find(graph.add_empty())
    graph.launch()


def test_a_closed_graph_raises_while_its_copies_go_on(add, arrays):
    graph = cw.Graph()
    node = graph.add_kernel(add, arrays[0], 1, N)
    embedded = graph.add_child(graph).child_graph
    clone, executable = graph.clone(), graph.instantiate()
    graph.close()
    graph.close()
    for call in (graph.launch, graph.add_empty, graph.clone, graph.to_dot, node.update):
        with pytest.raises(ValueError, match="closed"):
            call()
    with pytest.raises(ValueError, match="parent closed"):
        embedded.add_empty()
    clone.launch()
    executable.launch()
    assert arrays[0][0] == 4


def test_edges_follow_reads_and_writes(add, copy, arrays):
    (a, b, c), graph = arrays, cw.Graph()
    write = graph.add_memset(a, 1)
    reads = [graph.add_kernel(copy, a, b, N), graph.add_memcpy(c, a)]
    rewrite = graph.add_kernel(add, a, 1, N)
    halves = [graph.add_memset(a[:32], 2), graph.add_memset(a[32:], 3)]
    straddling = graph.add_memcpy(b[:2], a[31:33])
    assert [node.dependencies for node in reads] == [[write]] * 2
    assert set(rewrite.dependencies) == set(reads)
    assert [node.dependencies for node in halves] == [[rewrite]] * 2
    assert set(straddling.dependencies) >= set(halves)
    assert graph.add_memset(a, 0, after=[]).dependencies == []


def test_independent_branches_run_side_by_side(kernels):
    flag, opened, shared = (cw.zeros(1, np.int32) for _ in range(3))
    graph = cw.Graph()
    graph.add_kernel(kernels["gate"][1, 1], flag.ptr, shared, opened, 2_000_000)
    graph.add_kernel(kernels["open_gate"][1, 1], flag.ptr, shared)
    assert graph.edges == []
    graph.launch()
    assert opened[0] == 1


@pytest.mark.parametrize("kind", ["host", "empty", "event", "child with a host node"])
def test_nodes_without_operands_are_barriers(kind, arrays):
    (a, b, c), graph, child = arrays, cw.Graph(), cw.Graph()
    child.add_host(int)
    graph.add_memset(a, 0)
    before = {graph.add_memset(a, 1), graph.add_memset(b, 1, after=[])}
    barrier = {
        "host": lambda: graph.add_host(int),
        "empty": graph.add_empty,
        "event": lambda: graph.add_event_record(cw.Event()),
        "child with a host node": lambda: graph.add_child(child),
    }[kind]()
    after = {graph.add_memset(a, 2), graph.add_memset(c, 2)}
    graph.add_memset(c, 3)
    assert (set(barrier.dependencies), set(barrier.dependents)) == (before, after)


def test_a_child_counts_with_its_own_reads_and_writes(arrays):
    (a, b, c), graph, child = arrays, cw.Graph(), cw.Graph()
    child.add_memcpy(b, a)
    writes = [graph.add_memset(array, 1) for array in (a, c)]
    node = graph.add_child(child)
    assert node.dependencies == writes[:1]
    assert graph.add_memcpy(np.empty(N, np.int32), a).dependencies == writes[:1]
    assert graph.add_memcpy(np.empty(N, np.int32), b).dependencies == [node]
    node.child_graph.add_memset(c, 2)
    with pytest.raises(ValueError, match=r"node 1 \(fill\) and node 2 \(child graph\)"):
        graph.launch()


def test_a_modules_globals_order_its_kernels(arrays):
    kernels = compile_kernels()  # not the shared one, whose kernels would be ordered ever after
    graph, counter = cw.Graph(), kernels.get_global("counter", np.int32)
    graph.add_memset(counter, 40)
    graph.add_kernel(kernels["bump_counter"][1, 1], arrays[0], 2)
    graph.add_memcpy(arrays[1][:1], counter)
    graph.launch()
    assert (arrays[0][0], arrays[1][0]) == (40, 42)


def test_an_edit_that_leaves_a_conflict_unordered_stops_the_launch(add, arrays):
    (a, b, _), graph = arrays, cw.Graph()
    first, middle, last = (graph.add_kernel(add, a, 1, N) for _ in range(3))
    other = graph.add_memset(b, 5)
    executable = graph.instantiate()
    graph.remove(middle)
    for launch in (graph.launch, graph.clone().launch, graph.instantiate().launch):
        with pytest.raises(ValueError, match=r"node 0 \(kernel add\) and node 1 \(kernel add\)"):
            launch()
    graph.add_dependencies([(last, first)])
    graph.launch()
    assert a[0] == 2

    other.update(dst=a)
    executable.update_node(other, dst=a)
    for launch in (graph.launch, executable.launch):
        with pytest.raises(ValueError, match=r"\(fill\).*unordered"):
            launch()
    other.update(dst=b)
    graph.remove_dependencies([(last, first)])
    parent = cw.Graph()
    parent.add_child(graph)
    with pytest.raises(ValueError, match="of a child graph"):
        parent.launch()
    assert set(graph.add_memset(a, 0).dependencies) == {first, last}


def conflict(one, other):
    return any(
        (x[2] or y[2]) and x[0] < y[1] and y[0] < x[1] for x, y in itertools.product(one, other)
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_launch_raises_exactly_when_edits_leave_a_conflict_unordered(seed):
    rng, graph, spans, a = random.Random(seed), cw.Graph(), {}, cw.zeros(N, np.int32)

    def pick():
        to, start = rng.sample(range(0, N, 8), 2)
        size = rng.randrange(1, 9)
        covered = [(to, to + size, True), (start, start + size, False)]
        return {"dst": a[to : to + size], "src": a[start : start + size]}, covered

    for _ in range(25):
        edit, (params, covered) = rng.randrange(8), pick()
        if edit < 5 or not spans:
            node = graph.add_memcpy(**params)
            model = Model(graph.nodes, graph.edges)
            assert all(model.leads(old, node) for old in spans if conflict(spans[old], covered))
            assert all(conflict(spans[old], covered) for old in node.dependencies)
            spans[node] = covered
        elif edit == 5:
            graph.remove(node := rng.choice(list(spans)))
            del spans[node]
        elif edit == 6:
            (node := rng.choice(list(spans))).update(**params)
            spans[node] = covered
        elif graph.edges:
            graph.remove_dependencies([rng.choice(graph.edges)])
        model = Model(graph.nodes, graph.edges)
        races = [
            pair
            for pair in itertools.combinations(spans, 2)
            if conflict(*map(spans.get, pair))
            and not (model.leads(*pair) or model.leads(*pair[::-1]))
        ]
        if races:
            with pytest.raises(ValueError, match="unordered"):
                graph.launch()
            pair = rng.choice(races)
            graph.add_dependencies([pair if rng.random() < 0.7 else pair[::-1]])
        else:
            graph.launch()


@pytest.fixture(params=["graph", "executable"])
def target(request):
    """Gives a graph's `launch` and `update(node, ...)`, of the graph itself or of an executable."""

    def choose(graph):
        executable = graph.instantiate()
        if request.param == "graph":
            return graph.launch, lambda node, **params: node.update(**params)
        return executable.launch, executable.update_node

    return choose


def test_updating_a_kernel(target, kernels, add, arrays):
    (a, b, _), graph = arrays, cw.Graph()
    node = graph.add_kernel(add, a, 1, N)
    launch, update = target(graph)
    launch()
    update(node, args={1: 10})
    launch()
    update(node, args={-3: b})
    launch()
    assert (a[0], b[0]) == (11, 10)
    update(node, launch=kernels["fill"][2, 32], args=(a, 7, 1))
    for params, error, message in [
        ({"args": {1: 0.5}}, TypeError, "integer"),
        ({"args": {3: 1}}, IndexError, "no argument 3"),
        ({"args": (a,)}, TypeError, "takes 3 arguments"),
        ({"args": 4}, TypeError, "args must be"),
        ({"value": 4}, TypeError, r"no parameter 'value'.*launch.*args"),
        ({"launch": kernels["fill"][1, 5000]}, ValueError, "threads"),
    ]:
        with pytest.raises(error, match=message):
            update(node, **params)
    launch()
    assert a.get()[:2].tolist() == [7, 11]


def test_updating_copies_and_fills_to_any_shape_and_memory(target):
    values = np.arange(N, dtype=np.float32).reshape(8, 8)
    a, b, c, graph = cw.to_device(values), cw.zeros_like(values), cw.zeros_like(values), cw.Graph()
    fill, copy = graph.add_memset(c, 0), graph.add_memcpy(b, a)
    launch, update = target(graph)
    expected = np.zeros_like(values)
    for step, view in enumerate([np.s_[...], np.s_[1:], np.s_[1:3, 2:5], np.s_[::3, ::3], 0]):
        source = values + step
        for src in (cw.to_device(source), source, cw.to_device(source.T).T):
            b.fill(0)
            update(copy, dst=b[view], src=src[view])
            update(fill, dst=c[view], value=step + 0.5)
            launch()
            expected[view] = step + 0.5
            np.testing.assert_array_equal(c.get(), expected)
            np.testing.assert_array_equal(b.get()[view], source[view])


def test_updating_host_child_and_event_nodes(target, arrays):
    a, graph, calls, children = arrays[0], cw.Graph(), [], [cw.Graph(), cw.Graph()]
    children[0].add_memset(a, 1)
    children[1].add_memset(a, 1)
    children[1].add_memset(a, 2)
    start, end = cw.Event(timing=True), cw.Event(timing=True)
    host = graph.add_host(lambda: calls.append("old"))
    child, record = graph.add_child(children[0]), graph.add_event_record(cw.Event())
    launch, update = target(graph)
    launch()
    update(host, fn=lambda: calls.append("new"))
    launch()
    update(child, graph=children[1])
    update(record, event=end)
    start.record()
    launch()
    cw.synchronize()
    assert (calls, a[0]) == (["old", "new", "new"], 2)
    assert end.elapsed_ms(start) >= 0
    assert set(graph.edges) == {(host, child), (child, record)}


def test_a_graph_and_its_executables_change_apart(add, arrays):
    a, graph = arrays[0], cw.Graph()
    node = graph.add_kernel(add, a, 1, N)
    one, other = graph.instantiate(), graph.instantiate()
    node.update(args={1: 10})
    one.update_node(node, args={1: 100})
    assert node.params["args"][1] == 10
    for each in (graph, one, other):
        each.launch()
    assert a[0] == 111
    with pytest.raises(ValueError, match="added after"):
        one.update_node(graph.add_empty())
    with pytest.raises(ValueError, match="another graph"):
        one.set_enabled(graph.clone().nodes[0], False)


def test_changing_a_scalar_needs_no_new_executable(fake, add, arrays):
    graph = cw.Graph()
    node = graph.add_kernel(add, arrays[0], 1, N)
    graph.launch()
    before = fake.cuGraphInstantiateWithFlags
    node.update(args={1: 2})
    graph.launch()
    assert (fake.cuGraphInstantiateWithFlags, arrays[0][0]) == (before, 3)


def test_updating_a_whole_executable(add, arrays):
    def build(array, value):
        with cw.capture() as graph:
            array.fill(value)
            add(array, value, N)
        return graph

    a, b, _ = arrays
    first, second = build(a, 1), build(b, 20)
    executable = first.instantiate()
    executable.update(second)
    executable.launch()
    assert (a[0], b[0]) == (0, 40)
    executable.update_node(first.nodes[0], value=5)
    executable.update_node(second.nodes[1], args={1: 2})
    executable.launch()
    assert b[0] == 7

    longer, other_kind = build(a, 1), cw.Graph()
    longer.add_empty()
    other_kind.add_kernel(add, a, 1, N)
    other_kind.add_kernel(add, a, 1, N)
    with pytest.raises(cw.DriverError, match="topology changed, from 2 nodes to 3"):
        executable.update(longer)
    with pytest.raises(cw.DriverError, match=r"type changed, at node 0 \(kernel add\)"):
        executable.update(other_kind)
    b.fill(0)
    executable.launch()
    assert (a[0], b[0]) == (0, 7)


def test_an_executable_follows_its_graph_through_updates_that_replace_nodes(add, arrays):
    (a, b, c), graph = arrays, cw.Graph()
    fill = graph.add_memset(a, 1)
    graph.add_memset(b, 2)
    copy = graph.add_memcpy(c, b)
    graph.add_kernel(add, c, 10, N)
    graph.add_empty()
    executable = graph.instantiate()
    fill.update(dst=cw.zeros(N, np.int32, memory="managed"))
    copy.update(src=np.full(N, 5, np.int32))
    executable.update(graph)
    executable.launch()
    assert (a[0], c[0]) == (0, 15)


def test_disabled_nodes_stay_so_until_enabled(add, arrays):
    (a, b, c), graph = arrays, cw.Graph()
    nodes = [graph.add_kernel(add, a, 1, N), graph.add_memset(b, 5), graph.add_memcpy(c, b)]
    empty = graph.add_empty()
    executable = graph.instantiate()
    for node in nodes:
        executable.set_enabled(node, False)
    executable.launch()
    executable.update(graph)
    executable.update_node(nodes[1], dst=b.reshape(8, 8)[::3, ::3])
    executable.launch()
    assert (a[0], b[0], c[0]) == (0, 0, 0)
    for node in nodes:
        executable.set_enabled(node, True)
    executable.launch()
    assert (a[0], b[0], c[0]) == (1, 5, 5)
    assert empty.type is NodeType.EMPTY
    with pytest.raises(ValueError, match="only kernel, memcpy and memset"):
        executable.set_enabled(empty, False)
