"""A device's limits, stacks that overflow, clusters that are compiled in, and printf."""

import numpy as np
import pytest
from support import ROOT

import cudawrap as cw

RECURSION = """
    import cudawrap as cw
    deep = cw.compile('''
        __device__ __noinline__ int down(int n) {
            volatile int frame[16];
            frame[n % 16] = n;
            return n ? down(n - 1) + frame[n % 16] : 0;
        }
        __global__ void deep(int *out, int n) { *out = down(n); }
    ''')["deep"]
    out = cw.zeros(1, "i4")
"""


def test_a_limit_is_read_back_and_belongs_to_the_current_context():
    device = cw.Device(0)
    before = device.limit(cw.Limit.STACK_SIZE)
    with cw.Context(0):
        device.set_limit(cw.Limit.MALLOC_HEAP_SIZE, 32 << 20)
        device.set_limit(cw.Limit.STACK_SIZE, before + 64)
        assert device.limit(cw.Limit.MALLOC_HEAP_SIZE) == 32 << 20
        assert device.limit(cw.Limit.STACK_SIZE) == before + 64
    assert device.limit(cw.Limit.STACK_SIZE) == before


@pytest.mark.parametrize(
    ("limit", "value", "error", "cause"),
    [
        (cw.Limit.STACK_SIZE, -1, ValueError, "negative"),
        (cw.Limit.STACK_SIZE, 1 << 20, ValueError, "smaller than 512 KiB"),
        (cw.Limit.STACK_SIZE, 1.5, TypeError, "integer"),
        (99, 1, ValueError, "no member of Limit"),
        ("stack", 1, TypeError, "integer"),
    ],
)
def test_bad_limits(limit, value, error, cause):
    with pytest.raises(error, match=cause):
        cw.Device(0).set_limit(limit, value)


def test_deep_recursion_runs_on_a_larger_stack(gpu, run_script):
    script = """
    cw.Device(0).set_limit(cw.Limit.STACK_SIZE, 16 << 10)
    deep[1, 1](out, 100)
    assert out[0] == 5050
    """
    run_script(RECURSION + script)


def test_an_overflow_names_the_kernel_and_the_remedy(gpu, run_script):
    result = run_script(RECURSION + "    deep[1, 1](out, 100); out.get()", check=False)
    assert "deep" in result.stderr and "device.set_limit(Limit.STACK_SIZE" in result.stderr


@pytest.mark.parametrize("launches", [True, False])
def test_only_a_kernel_that_was_launched_is_suspected(run_on_fake, launches):
    script = f"""
    from support.fake import Fake
    deep.forall({int(launches)})(out, 1)
    Fake().sticky_error = 700
    out.get()
    """
    result = run_on_fake(RECURSION + script, check=False)
    assert "CUDA is lost" in result.stderr
    assert ("device.set_limit" in result.stderr) == launches


PRINTING = """
    import os
    import cudawrap as cw
    say = cw.compile('__global__ void say(int *p) { printf("from the GPU\\\\n"); *p = 1; }')["say"]
    small, large = cw.zeros(1, "i4"), cw.zeros(1 << 20, "i4")
    pinned = cw.zeros(1, "i4", memory="pinned")
    waits = [
        (small, small.get),
        (large, large.get),
        (large, lambda: large.get_async().result()),
        (small, lambda: small[0]),
        (pinned, lambda: pinned[0]),
        (small, cw.current_stream().synchronize),
        (small, lambda: cw.current_stream().record().synchronize()),
        (small, cw.synchronize),
    ]
    for a, wait in waits:
        say[1, 1](a)
        wait()
        os.write(1, b"waited\\n")
"""


def test_what_a_kernel_prints_has_appeared_when_a_wait_returns(gpu, run_script):
    assert run_script(PRINTING).stdout == "from the GPU\nwaited\n" * 8


def test_in_a_notebook_it_appears_in_the_cell(gpu, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    # Under pytest, ipykernel leaves the standard output alone.
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    source = '__global__ void say(int n) { printf("%d\\n", n); }'
    cells = [f"import cudawrap as cw; say = cw.compile({source!r})['say']"]
    cells += [f"say[1, {threads}]({threads}); cw.synchronize()" for threads in [1, 1024] * 15]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=str(ROOT), timeout=60)
    shown = ["".join(output.text for output in cell.outputs) for cell in notebook.cells[1:]]
    assert [text.split() for text in shown] == [["1"], ["1024"] * 1024] * 15


@pytest.fixture(scope="module")
def in_fours():
    if not cw.Device(0).attribute(cw.DeviceAttribute.CLUSTER_LAUNCH):
        pytest.skip("needs clusters")
    source = """extern "C" __global__ void __cluster_dims__(4) cluster_ranks(int *out) {
        asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(out[blockIdx.x]));
    }"""
    return cw.compile(source)["cluster_ranks"]


def test_forall_fills_the_last_cluster(in_fours):
    ranks = cw.full(9, -1, "i4")
    in_fours.forall(5, block=1)(ranks)
    assert ranks.get().tolist() == [0, 1, 2, 3, 0, 1, 2, 3, -1]


def test_a_launch_that_contradicts_the_compiled_clusters_is_explained(in_fours):
    ranks = cw.zeros(8, "i4")
    with pytest.raises(ValueError, match="x size, 6, is no multiple of the cluster's, 4"):
        in_fours[6, 1](ranks)
    with pytest.raises(ValueError, match=r"compiled for \(4, 1, 1\)"):
        in_fours.configure(8, 1, cluster=2)(ranks)


@pytest.mark.parametrize("how", ["update", "update_node", "child"])
@pytest.mark.parametrize(("old", "new"), [(4, 1), (1, 4), (4, 2), ("compiled", 1), (2, "compiled")])
def test_an_updated_graph_has_the_clusters_of_the_new_launch(kernels, in_fours, how, old, new):
    def launch(size):
        if size == "compiled":
            return in_fours[8, 1]
        return kernels["cluster_ranks"].configure(8, 1, cluster=size if size > 1 else None)

    def whole():
        if how != "child":
            return graph
        parent = cw.Graph()
        parent.add_child(graph)
        return parent

    ranks, graph = cw.zeros(8, "i4"), cw.Graph()
    node = graph.add_kernel(launch(old), ranks)
    executable = whole().instantiate()
    executable.launch()
    node.update(launch=launch(new))
    if how == "update_node":
        executable.update_node(node, launch=launch(new))
    else:
        executable.update(whole())
    for runnable in executable, graph, graph.clone():
        ranks.fill(-1)
        runnable.launch()
        assert np.array_equal(ranks.get(), np.arange(8) % (4 if new == "compiled" else new))
