"""Times checked kernels beside unchecked ones, and beside those under compute-sanitizer."""

import json
import shutil
import subprocess
import sys

import numpy as np
from harness import SAXPY, check_equal, interleaved_medians, median_seconds

import cudawrap as cw

STENCIL = """
__global__ void stencil(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}
"""
HISTOGRAM = """
__global__ void histogram(const unsigned char* data, int* bins, int n) {
    __shared__ int own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&own[data[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
"""
NBODY = """
__global__ void nbody(const float4* bodies, float4* pulls, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = bodies[i], pull = {};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * inverse * inverse * inverse;
        pull.x += strength * dx, pull.y += strength * dy, pull.z += strength * dz;
    }
    pulls[i] = pull;
}
"""
MULTIPLY = """
__global__ void multiply(const float* a, float* c, const float* b, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
"""
SIZE = 8192 * 8192


def cases():
    """Name, target, source, grid and block, and the arguments, given the array for the result."""
    x = cw.to_device(np.random.default_rng(0).random(SIZE, dtype=np.float32))
    return [
        ("saxpy", 1.15, SAXPY, (SIZE // 256, 256), lambda y: (2.0, x, y, SIZE)),
        ("5-point stencil", 1.15, STENCIL, ((256, 1024), (32, 8)), lambda y: (x, y, 8192)),
        (
            "histogram",
            1.15,
            HISTOGRAM,
            (4096, 256),
            lambda y: (x.view("uint8"), y.view("int32"), 4 * SIZE),
        ),
        ("n-body", 1.8, NBODY, (128, 256), lambda y: (x, y, 32768)),
        ("naive matrix multiply", 2.3, MULTIPLY, ((96, 96), (16, 16)), lambda y: (x, y, x, 1536)),
    ]


def prepare(source, geometry, arguments, *, check):
    """A function that launches and waits, and the result of its first call."""
    [kernel] = cw.compile(source, check=check).kernels.values()
    result = cw.zeros(SIZE, "float32")
    launch, values = kernel[geometry], arguments(result)

    def run():
        launch(*values)
        cw.synchronize()

    run()
    return run, result


def print_unchecked_seconds():
    times = {
        name: median_seconds(prepare(*case, check=False)[0], budget=0, least=1)
        for name, _, *case in cases()
    }
    print(f"\n{json.dumps(times)}")


def sanitizer_seconds():
    if not shutil.which("compute-sanitizer"):
        return {}
    command = ["compute-sanitizer", "--report-api-errors", "no", sys.executable, __file__]
    lines = subprocess.check_output(command, text=True).splitlines()
    return json.loads(next(line for line in lines if line.startswith("{")))


def compile_ratio(source):
    works = {
        check: lambda check=check: cw.compile(source, check=check, cache=False)
        for check in (False, True)
    }
    times = interleaved_medians(works, rounds=5)
    return times[True] / times[False]


def measure():
    """Rows of (work, result, target)."""
    sanitized, compiles = sanitizer_seconds(), {}
    for name, target, source, *case in cases():
        (plain, expected), (checked, got) = (
            prepare(source, *case, check=check) for check in (False, True)
        )
        check_equal(got.get().view("int32"), expected.get().view("int32"))
        times = interleaved_medians({"plain": plain, "checked": checked}, rounds=25)
        result = f"{times['checked'] / times['plain']:.2f}× the unchecked time"
        if name in sanitized:
            result += f"; {sanitized[name] / times['checked']:.0f}× faster than compute-sanitizer"
        yield f"checked {name}", result, f"≤ {target}×; ≥ 10×"
        compiles[name] = compile_ratio(source)
    span = f"{min(compiles.values()):.1f} to {max(compiles.values()):.1f}×"
    yield "compiling those with checks", f"{span} the unchecked time", "≤ 2×"


if __name__ == "__main__":
    print_unchecked_seconds()
