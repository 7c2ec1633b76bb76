"""Replaying a graph beside the same from C, and how the time to build one grows."""

import numpy as np
from harness import check_equal, from_c, interleaved_medians, saxpy_module

import cudawrap as cw

SIZE, KERNELS, REPLAYS = 256, 100, 20


def build(count, x, rows):
    """A chain of kernels on each row, with inferred edges."""
    graph, saxpy = cw.Graph(), saxpy_module()["saxpy"][1, SIZE]
    for index in range(count):
        graph.add_kernel(saxpy, 1.0, x, rows[index % len(rows)], SIZE)
    return graph


def replaying(x):
    ours, theirs, stream = cw.zeros_like(x), cw.zeros_like(x), cw.Stream()
    executable = build(KERNELS, x, [ours]).instantiate()
    cw.synchronize()
    from_c("build_graph", KERNELS, x.ptr, theirs.ptr, SIZE)()

    def replay():
        for _ in range(REPLAYS):
            executable.launch(stream)
            stream.synchronize()

    rounds = 40
    times = interleaved_medians({"ours": replay, "C": from_c("replay_graph", REPLAYS)}, rounds)
    for result in (ours, theirs):
        check_equal(result.get(), np.full(SIZE, (rounds + 1) * REPLAYS * KERNELS, np.float32))
    return (
        f"replay a graph of {KERNELS} kernels and wait",
        f"{times['ours'] / REPLAYS * 1e6:.0f} µs, {times['ours'] / times['C']:.2f}× C",
        "≤ 1.05× C",
    )


def building(x):
    y, graphs = cw.zeros((50, SIZE), np.float32), []
    rows = list(y)
    works = {n: lambda n=n: graphs.append(build(n, x, rows)) for n in (1000, 10_000)}
    times = interleaved_medians(works, rounds=5)
    graphs[-1].launch()
    check_equal(y.get(), np.full(y.shape, 10_000 / len(rows), np.float32))
    return (
        "build a graph of 10,000 kernels",
        f"{times[10_000] * 1e3:.0f} ms, {times[10_000] / times[1000]:.1f}× the time of 1,000",
        "≤ 12×",
    )


def instantiating(x, slot, count):
    y = cw.zeros((count, SIZE), np.float32)
    graph = build(count, x, list(y))
    from_c("build_independent", slot, count, x.ptr, SIZE)()
    works = {"ours": graph.instantiate, "C": from_c("instantiate_independent", slot)}
    times = interleaved_medians(works, rounds=2)
    graph.launch()
    check_equal(y.get(), np.ones(y.shape, np.float32))
    return (
        f"instantiate and drop {count:,} independent kernels",
        f"{times['ours'] * 1e3:.0f} ms, {times['ours'] / times['C']:.2f}× C",
        "about C's",
    )


def measure() -> list[tuple[str, str, str]]:
    x = cw.ones(SIZE, np.float32)
    return [replaying(x), building(x), instantiating(x, 0, 1000), instantiating(x, 1, 10_000)]
