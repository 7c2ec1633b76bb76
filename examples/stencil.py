"""Heat spreading over a plate, stepped eagerly and as a graph, with the measured gain."""

import time
from collections.abc import Callable

import numpy as np

import cudawrap as cw

SOURCE = """
#include <cuda/std/mdspan>
template <class T> using Plate = cuda::std::mdspan<T, cuda::std::dextents<int, 2>>;

__global__ void relax(Plate<const float> old, Plate<float> next) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < old.extent(1) - 1 && y < old.extent(0) - 1)
        next(y, x) = 0.25f * (old(y, x - 1) + old(y, x + 1) + old(y - 1, x) + old(y + 1, x));
}
"""
SIDE, STEPS, ROUNDS = 256, 200, 20


def main() -> None:
    relax = cw.compile(SOURCE)["relax"]
    try:
        cw.init()
    except cw.NoDeviceError as error:
        print(f"{relax.name} compiled, but was not run, since there is no usable GPU: {error}")
        return

    start = np.zeros((SIDE, SIDE), np.float32)
    start[0] = 100  # the top edge is hot
    plate, scratch = cw.to_device(start), cw.to_device(start)
    step = relax.forall((SIDE, SIDE), block=(32, 8))

    def advance() -> None:
        for _ in range(STEPS // 2):
            step(plate, scratch)
            step(scratch, plate)

    with cw.capture() as graph:
        advance()

    def time_steps(run: Callable[[], object]) -> float:
        """Microseconds a step. The first round, which loads the work, is not counted."""
        run()
        plate.set(start)
        cw.synchronize()
        began = time.perf_counter()
        for _ in range(ROUNDS):
            run()
        cw.synchronize()
        return (time.perf_counter() - began) / (ROUNDS * STEPS) * 1e6

    eager_us, eager_result = time_steps(advance), plate.get()
    graph_us, graph_result = time_steps(graph.launch), plate.get()
    np.testing.assert_array_equal(graph_result, eager_result)
    print(f"{ROUNDS * STEPS:,} steps of a {SIDE} x {SIDE} plate on {plate.device.name}")
    print(f"eagerly:    {eager_us:.2f} us a step")
    print(f"as a graph: {graph_us:.2f} us a step, {eager_us / graph_us:.2f} times as fast")
    print(f"Both give the same plate, with a mean temperature of {graph_result.mean():.3f}.")


if __name__ == "__main__":
    main()
