"""What waiting transfers cost the work that has nothing to do with them."""

import ctypes

import numpy as np
from harness import check_equal, median_seconds, saxpy_module, seconds

import cudawrap as cw

SIZE, LAUNCHES = 256, 200
WAIT = "__global__ void wait(volatile int *flag) { while (!*flag) {} }"


def beside(count, wait):
    """The time of issuing one transfer, and that of a launch on another stream while all wait."""
    host = np.arange(count * SIZE, dtype=np.float32).reshape(count, SIZE)
    target, flag = cw.zeros_like(host), cw.zeros(1, np.int32, memory="pinned")
    x, y, held = cw.ones(SIZE, np.float32), cw.zeros(SIZE, np.float32), cw.Stream()
    saxpy, pairs = (
        saxpy_module()["saxpy"][1, SIZE, cw.Stream()],
        list(zip(target, host, strict=True)),
    )
    saxpy(1.0, x, y, SIZE)
    cw.synchronize()

    def issue():
        for row, values in pairs:
            row.set_async(values, stream=held)

    def launch():
        for _ in range(LAUNCHES):
            saxpy(1.0, x, y, SIZE)

    wait[1, 1, held](ctypes.c_void_p(flag.ptr))
    try:
        times = seconds(issue) / count, median_seconds(launch, budget=0.02) / LAUNCHES
    finally:
        ctypes.c_int.from_address(flag.ptr).value = 1
    check_equal(target.get(), host)
    return times


def measure() -> list[tuple[str, str, str]]:
    wait = cw.compile(WAIT)["wait"]
    few, many = beside(2000, wait), beside(20_000, wait)
    return [
        (work, f"{many[i] * 1e6:.1f} µs, {many[i] / few[i]:.2f}× that with 2,000", "about 1×")
        for i, work in enumerate(["issue one of 20,000 waiting uploads", "a launch beside them"])
    ]
