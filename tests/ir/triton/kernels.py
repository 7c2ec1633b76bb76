"""Triton kernels. As a script, this writes the IR of some beside itself; that needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


@triton.jit
def softmax(x, out, n, N: tl.constexpr):
    i = tl.arange(0, N)
    at = tl.program_id(0) * n + i
    row = tl.load(x + at, mask=i < n, other=-float("inf"))
    grown = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, grown / tl.sum(grown, 0), mask=i < n)


@triton.jit
def transpose(x, out, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(out + at, tl.trans(tl.load(x + at)))


@triton.jit
def matmul(x, y, out, n, N: tl.constexpr):
    rows, columns = tl.arange(0, N)[:, None], tl.arange(0, N)[None, :]
    total = tl.zeros((N, N), tl.float32)
    for k in range(0, n, N):
        total += tl.dot(tl.load(x + rows * n + k + columns), tl.load(y + (k + rows) * N + columns))
    tl.store(out + rows * N + columns, total)


@triton.jit
def scan(x, out, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.cumsum(tl.load(x + tl.arange(0, N)), 0))


@triton.jit
def sort(x, out, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.sort(tl.load(x + tl.arange(0, N))))


@triton.jit
def histogram(x, out, N: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * N + tl.arange(0, N))
    tl.atomic_add(out + tl.arange(0, 32), tl.histogram(values & 31, 32))


@triton.jit
def normalise(x, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + i).to(tl.float32)
    row -= tl.sum(row, 0) / N
    row *= tl.rsqrt(tl.sum(row * row, 0) / N + 1e-5)
    tl.store(out + i, tl.erf(row) + tl.sqrt(tl.abs(row)) + tl.clamp(row, -1.0, 1.0))


@triton.jit
def dropout(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    row = tl.load(x + i)
    tl.store(out + i, tl.where(tl.rand(7, i) > 0.5, row, tl.argmax(row, 0)))


@triton.jit
def rectify(x, out, N: tl.constexpr):
    row = tl.load(x + tl.arange(0, N))
    tl.store(out + tl.arange(0, N), tl.maximum(tl.fma(row, row, row), 0.0) - tl.max(row, 0))


# Name: the kernel, its arrays' types, `n` if it takes that, `N`, and the number of blocks.
CASES = {
    "add": (add, "fp32 fp32 fp32", [1008], 256, 4),
    "softmax": (softmax, "fp32 fp32", [208], 256, 4),
    "transpose": (transpose, "fp32 fp32", [], 32, 1),
    "matmul_tf32": (matmul, "fp32 fp32 fp32", [128], 32, 1),
    "matmul_half": (matmul, "fp16 fp16 fp32", [256], 64, 1),
    "matmul_bfloat": (matmul, "bf16 bf16 fp32", [256], 64, 1),
    "scan": (scan, "i32 i32", [], 1024, 1),
    "sort": (sort, "fp32 fp32", [], 256, 1),
    "histogram": (histogram, "i32 i32", [], 512, 4),
    "normalise": (normalise, "fp16 fp16", [], 512, 4),
    "dropout": (dropout, "fp32 fp32", [], 256, 1),
    "rectify_half": (rectify, "fp16 fp16", [], 512, 1),
    "rectify_bfloat": (rectify, "bf16 bf16", [], 512, 1),
    "rectify_double": (rectify, "fp64 fp64", [], 512, 1),
}


def compiled(name, arch):
    kernel, arrays, numbers, size, _ = CASES[name]
    types = [*(f"*{type_}" for type_ in arrays.split()), *["i32"] * len(numbers)]
    signature = dict(zip(kernel.arg_names, [*types, "constexpr"], strict=True))
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types))}
    source = triton.compiler.ASTSource(kernel, signature, {"N": size}, aligned)
    return triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", arch, 32))


if __name__ == "__main__":
    for name in ("softmax", "transpose", "matmul_half"):
        text = re.sub(r'directory: "[^"]*"', 'directory: "."', compiled(name, 90).asm["llir"])
        Path(__file__).with_name(f"{name}.ll").write_text(f"; Triton {triton.__version__}\n{text}")
