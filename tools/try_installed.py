"""Checks that an installed cudawrap compiles IR and C++ with nothing but its own environment."""

import sys
from importlib import resources
from pathlib import Path

import numpy as np

import cudawrap as cw
from cudawrap._compiler.child import libraries

IR = """
declare float @llvm.exp.f32(float)
define ptx_kernel void @k(float* %p) {
  %x = load float, float* %p
  %y = call float @llvm.exp.f32(float %x)
  store float %y, float* %p
  ret void
}"""
CXX = """
#include <cooperative_groups.h>
#include <cuda/std/cmath>
#include <cuda_fp16.h>
__global__ void k(float *p) {
    p[cooperative_groups::this_grid().thread_rank()] = cuda::std::exp(float(__half(*p)));
}"""
PROGRAM = """
#include <cublas_v2.h>
#include <cuda.h>
#include <curand_kernel.h>
#include <iostream>
#include <thrust/complex.h>
__global__ void k(float *p) { *p = thrust::exp(thrust::complex<float>(*p, 0)).real(); }
int main() { std::cout << M_PI; }"""
SOURCES = {
    "IR": IR,
    "IR with opaque pointers": IR.replace("float*", "ptr"),
    "C++": CXX,
    "a whole C++ program": PROGRAM,
}
STRUCTURED = """
#include <cuda/std/mdspan>
struct Levels { char tag; double gain; };
__global__ void k(cuda::std::mdspan<float, cuda::std::dextents<int, 2>> image, Levels levels) {
    image(0, 1) *= levels.gain;
}"""
HEADERS = Path("_compiler/cxx/headers")


def try_checked_arguments() -> None:
    module = cw.compile(STRUCTURED, check=True, cache=False)
    np.testing.assert_equal((module.checked, module.dtype("Levels").itemsize), (True, 16))
    if cw.is_available():
        image = cw.ones((1, 2), np.float32)
        module["k"][1, 1](image, {"tag": 0, "gain": 3})
        np.testing.assert_array_equal(image.get(), [[1, 3]])
    print("a checked kernel with an mdspan and a struct: compiled")


def main() -> None:
    for name, source in SOURCES.items():
        kernel = cw.compile(source, cache=False)["k"]
        if cw.is_available():
            value = cw.ones(1, np.float32)
            kernel[1, 1](value)
            np.testing.assert_allclose(value.get(), np.e, rtol=1e-6)
        print(f"{name}: {'compiled and ran' if cw.is_available() else 'compiled'}")

    try_checked_arguments()

    places = {"cudawrap": libraries.Location(cw.__file__, ())}
    places |= {part: libraries.locate(part) for part in libraries.PARTS}
    for part, (path, _) in places.items():
        if not Path(path).resolve().is_relative_to(Path(sys.prefix).resolve()):
            sys.exit(f"{part} came from outside the environment: {path}")
    checkout = Path(__file__).parents[1] / "cudawrap"
    headers = [path.relative_to(checkout) for path in (checkout / HEADERS).rglob("*.*")]
    for name in "py.typed", "_core.pyi", *map(str, headers):
        if not (resources.files(cw) / name).is_file():
            sys.exit(f"{name} was not installed")
    print("NVRTC", ".".join(map(str, places["nvrtc"].version)))


if __name__ == "__main__":
    main()
