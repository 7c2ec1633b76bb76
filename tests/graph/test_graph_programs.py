"""Random programs give the same bytes in NumPy, run eagerly, captured, and built node by node."""

import random

import numpy as np
import pytest

import cudawrap as cw

pytestmark = pytest.mark.timeout(60)
SIDE, ARRAYS, REPLAYS = 12, 3, 2


def random_view(rng, rows, columns):
    top, left = rng.randrange(SIDE - rows + 1), rng.randrange(SIDE - columns + 1)
    return np.s_[top : top + rows, left : left + columns]


def random_program(rng):
    """Steps of (kind, stream, (array, view) to write, (array, view) to read, value)."""
    steps = []
    for _ in range(40):
        kind = rng.choice(["add", "add_2d", "kernel copy", "fill", "copy", "flip"])
        columns = SIDE if kind in ("add", "kernel copy") else rng.randrange(1, SIDE + 1)
        rows = rng.randrange(1, 6)
        sides = [(i, random_view(rng, rows, columns)) for i in rng.sample(range(ARRAYS), 2)]
        steps.append((kind, rng.randrange(3), *sides, rng.randrange(1000)))
    return steps


def operands(step, arrays):
    kind, _, (to, to_view), (start, start_view), value = step
    source = arrays[start][start_view]
    return kind, arrays[to][to_view], source[::-1] if kind == "flip" else source, value


def as_launch(kernels, kind, dst, src, value):
    if kind == "add":
        return kernels["add"].forall(dst.size), (dst, value, dst.size)
    if kind == "add_2d":
        sides = dst.shape[::-1]
        return kernels["add_2d"].forall(sides), (cw.strided(dst), dst.strides[0], *sides, value)
    if kind == "kernel copy":
        return kernels["copy"].forall(dst.size), (src, dst, dst.size)
    return None, ()


def queue(program, arrays, kernels, streams):
    for step in program:
        kind, dst, src, value = parts = operands(step, arrays)
        launch, arguments = as_launch(kernels, *parts)
        with streams[step[1]]:
            if launch:
                launch(*arguments)
            else:
                dst[...] = value if kind == "fill" else src


def build(program, arrays, kernels):
    graph = cw.Graph()
    for step in program:
        kind, dst, src, value = parts = operands(step, arrays)
        launch, arguments = as_launch(kernels, *parts)
        if launch:
            graph.add_kernel(launch, *arguments)
        elif kind == "fill":
            graph.add_memset(dst, value)
        else:
            graph.add_memcpy(dst, src)
    return graph


@pytest.mark.parametrize("way", ["eager", "captured", "built", "children"])
@pytest.mark.parametrize("seed", range(10))
def test_random_programs(seed, way, kernels):
    program = random_program(random.Random(seed))
    expected = np.random.default_rng(seed).integers(1000, size=(ARRAYS, SIDE, SIDE), dtype=np.int32)
    arrays = [cw.to_device(values) for values in expected]
    streams = [cw.current_stream(), cw.Stream(), cw.Stream()]
    for step in program * REPLAYS:
        kind, dst, src, value = operands(step, expected)
        dst[...] = dst + value if kind.startswith("add") else value if kind == "fill" else src

    if way == "eager":
        queue(program * REPLAYS, arrays, kernels, streams)
    else:
        if way == "captured":
            with cw.capture() as graph:
                queue(program, arrays, kernels, streams)
        elif way == "built":
            graph = build(program, arrays, kernels)
        else:
            graph = cw.Graph()
            for start in range(0, len(program), 2):
                graph.add_child(build(program[start : start + 2], arrays, kernels))
        graph.launch(streams[1])
        graph.instantiate().launch(streams[2])
    np.testing.assert_array_equal([array.get() for array in arrays], expected)
