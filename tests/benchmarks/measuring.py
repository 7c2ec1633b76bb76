"""`launch.benchmark` beside Nsight Compute: `python tests/benchmarks/measuring.py`.

It needs `ncu` on the PATH. The goal is 5% or 1 us, whichever is more.
"""

import csv
import ctypes
import subprocess
import sys

import cudawrap as cw

SOURCE = """
__global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
__global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void matmul(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}"""


def cases():
    module = cw.compile(SOURCE)
    for cycles in 0, 10_000, 200_000, 20_000_000:
        yield f"spin, {cycles:,} cycles", module["spin"][1, 32], (cycles,)
    for n in 1 << 10, *(mebi << 20 for mebi in (1, 3, 4, 5, 6, 8, 16, 256)):
        arrays = cw.ones(n, "f4"), cw.ones(n, "f4")
        yield f"saxpy, {n:,}", module["saxpy"].forall(n, block=256), (2.0, *arrays, n)
    for n in 64, 256, 1024, 2816:
        arrays = [cw.ones((n, n), "f4") for _ in range(3)]
        yield f"matmul, {n}", module["matmul"].forall((n, n), block=(32, 8)), (*arrays, n)


def launch_for_profiler():
    driver = ctypes.CDLL("libcuda.so.1")
    for _, launch, args in cases():
        for _ in range(3):
            launch(*args)
        cw.synchronize()
        driver.cuProfilerStart()
        launch(*args)
        launch(*args)
        cw.synchronize()
        driver.cuProfilerStop()


def profiled_us(cold):
    """Of each case's second launch."""
    command = "ncu --clock-control none --profile-from-start off --csv --print-units base"
    command += f" --metrics gpu__time_duration.sum --cache-control {'all' if cold else 'none'}"
    report = subprocess.check_output(
        [*command.split(), sys.executable, __file__, "--launch"], text=True
    )
    rows = [row for row in csv.reader(report.splitlines()) if "gpu__time_duration.sum" in row]
    return [float(row[-1].replace(",", "")) / 1e3 for row in rows[1::2]]


def main():
    print(f"{cw.current_device().name}: microseconds by benchmark, and by Nsight Compute")
    for cold in False, True:
        for (name, launch, args), theirs in zip(cases(), profiled_us(cold), strict=True):
            ours = launch.benchmark(*args, cold=cold).median_ms * 1e3
            verdict = "" if abs(ours - theirs) <= max(1, 0.05 * theirs) else "  misses the goal"
            title = name + ", cold" * cold
            print(f"{title:32}{ours:10.2f}{theirs:10.2f}{ours / theirs:8.3f}{verdict}", flush=True)


if __name__ == "__main__":
    launch_for_profiler() if "--launch" in sys.argv else main()
