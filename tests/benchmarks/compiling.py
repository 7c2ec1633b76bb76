"""Times compiling IR and C++. It needs no GPU: `python tests/benchmarks/compiling.py`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import ModuleType
from unittest import mock

import cudawrap as cw
from cudawrap import _core
from cudawrap._compiler.child import libraries

SAXPY = Path(__file__).parents[1] / "ir/saxpy.ll"
FIRST_COMPILE = """
import sys, time, numpy, cudawrap
text = open(sys.argv[1]).read()
start = time.perf_counter()
cudawrap.compile(text, arch=90)["saxpy"]
print(time.perf_counter() - start)
"""
KERNEL = 'extern "C" __global__ void k{0}(float *p, int n) {{ p[n] = {0}; }}\n'
CELL = """#include <cuda/std/mdspan>
__global__ void fill(cuda::std::mdspan<float, cuda::std::dextents<int, 2>> a) {{ a(0, 1) = {}; }}"""


def first_compile_ms(package: ModuleType = cw) -> float:
    """In a new process that has imported NumPy, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_COMPILE, str(SAXPY)]
        environment = {**os.environ, "CUDAWRAP_CACHE_DIR": cache}
        folder = Path(package.__file__).parents[1]
        return 1000 * float(subprocess.check_output(command, env=environment, cwd=folder))


def direct_compiler(text: str) -> Callable[[], bytes]:
    """libnvvm and nvJitLink called in this process, with no verifying, repairs or checks."""
    loader = ExtensionFileLoader("_compilers", _core.__file__)
    binding = loader.create_module(ModuleSpec("_compilers", loader, origin=_core.__file__))
    loader.exec_module(binding)
    binding.open_nvvm(os.fsencode(libraries.locate("nvvm").path))
    binding.open_nvJitLink(os.fsencode(libraries.locate("nvJitLink").path))

    def compile_directly() -> bytes:
        ptx = binding.nvvm(((b"saxpy", text.encode(), False),), (b"-arch=compute_90",), False)[1]
        return binding.nvJitLink(((b"saxpy", ptx, 2),), (b"-arch=sm_90", b"-no-cache"), False)[1]

    return compile_directly


def median_ms(*works: Callable[[], bytes]) -> list[float]:
    """Takes the works in turn, so that a busy spell slows them alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(25):
        for work, record in zip(works, times, strict=True):
            start = time.perf_counter()
            cubin = work()
            record.append(1000 * (time.perf_counter() - start))
            assert b".text.saxpy" in cubin
    return list(map(statistics.median, times))


def caller_seconds(count: int) -> float:
    """What a module of so many kernels costs this process; the compilers run in another."""
    text = "".join(map(KERNEL.format, range(count)))
    before = time.process_time()
    module = cw.compile(text, arch=90, cache=False)
    taken = time.process_time() - before
    assert len(module.kernels) == count
    return taken


def growth() -> tuple[str, str, str]:
    _, small, large = (caller_seconds(count) for count in (1, 200, 2000))
    result = f"{small:.2f} s and {large:.2f} s, {large / small:.0f}× as much"
    return "a C++ module of 200 and 2,000 kernels, in the caller", result, "about 10×"


def edited_cell() -> tuple[str, str, str]:
    times = []
    for value in range(6):
        start = time.perf_counter()
        cw.compile(CELL.format(value), arch=90, cache=False)["fill"]
        times.append(time.perf_counter() - start)
    result = f"{statistics.median(times[1:]):.2f} s, after {times[0]:.2f} s for the first"
    return "an edited cell that includes `<cuda/std/mdspan>`", result, "≤ 0.35 s"


def measure() -> list[tuple[str, str, str]]:
    """Rows of (work, result, target)."""
    text = SAXPY.read_text()
    first = statistics.median(first_compile_ms() for _ in range(5))
    ours, direct = median_ms(
        lambda: cw.compile(text, arch=90, cache=False).cubin, direct_compiler(text)
    )
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, CUDAWRAP_CACHE_DIR=cache),
    ):
        [hit] = median_ms(lambda: cw.compile(text, arch=90).cubin)
    later = f"{ours:.1f} ms, against {direct:.1f} ms called directly"
    return [
        ("first compile in a new process", f"{first:.0f} ms", "≤ 300 ms"),
        ("later compile", later, "≤ direct + 15 ms"),
        ("cache hit", f"{hit:.2f} ms", "≤ 2 ms"),
        edited_cell(),
        growth(),
    ]


if __name__ == "__main__":
    for row in measure():
        print("{:56} {:44} {}".format(*row))
