"""Generates kernels whose accesses reach exactly the ends of their arrays, one access a line.

The arguments choose a line and a thread whose index is shifted, or none.
"""

import random
from typing import NamedTuple

import numpy as np

THREADS, TURNS, LENGTH = 32, 8, 256  # LENGTH is every array's, in ints
HEADER = f"""\
__device__ int in_global[{LENGTH}];
__constant__ int in_constant[{LENGTH}];
template <class T> __device__ __noinline__ T *same(T *p) {{ return p; }}
__device__ int total(int x) {{ return x; }}
__device__ int total(int2 x) {{ return x.x + x.y; }}
__device__ int total(int4 x) {{ return x.x + x.y + x.z + x.w; }}
template <class T> __device__ __noinline__ int get(const T *p, int i) {{ return total(p[i]); }}
extern "C" __global__ void k(int *a, int *b, int *sums, int turns, int line, int who, int by) {{
__shared__ __align__(16) int in_shared[{LENGTH}];
extern __shared__ __align__(16) int in_dynamic[];
__align__(16) int in_local[{LENGTH}];
for (int i = 0; i < turns * {LENGTH // TURNS}; i++) in_local[i] = i;
int t = threadIdx.x, sum = 0;
""".replace("__ int in_", "__ __align__(16) int in_")
GET_LINE = 7
ARRAYS = ["a", "b", "in_global", "in_constant", "in_shared", "in_dynamic", "in_local"]
TYPES = {"int": 1, "int2": 2, "int4": 4}


class Access(NamedTuple):
    line: int  # that is reported
    array: str
    action: str
    lanes: int
    indices: np.ndarray  # by thread and turn, in units of its type
    text: str


def _pointer(rng, array):
    other = rng.choice([name for name in ARRAYS if name not in (array, "in_constant")])
    return rng.choice(
        [array, array, f"same({array})", f"(turns > 0 ? {array} : {other})", f"({array} + t - t)"]
    )


def _indices(rng, count):
    """C for an index and its loop, and all its values. Some thread reaches each end."""
    t, j = np.ogrid[:THREADS, :TURNS]
    last, stride = count - 1, count // TURNS
    index, loop = rng.choice(
        [
            (f"t * {last} // {THREADS - 1}", ""),
            (f"{last} - t * {last} // {THREADS - 1}", ""),
            (f"j * {stride} + t % {stride}", "for (int j = 0; j < turns; j++)"),
            (f"{last} - j * {stride} - t % {stride}", "for (int j = turns - 1; j >= 0; j--)"),
            (f"j + t % 2 * {count - TURNS}", "for (long j = 0; j <= turns - 1; j++)"),
            (f"j * j + t % 2 * {count - 50}", "for (int j = 0; j != turns; j++)"),
        ]
    )
    values = eval(index, {"t": t, "j": j})
    return index.replace("//", "/"), loop, values[:, ::-1] if "j--" in loop else values


def _access(rng, line):
    array = rng.choice(ARRAYS)
    actions = {"in_constant": ["read"], "in_local": ["read", "write"]}
    action = rng.choice(actions.get(array, ["read", "read", "write", "update"]))
    type_ = "int" if action == "update" else rng.choice(list(TYPES))
    index, loop, indices = _indices(rng, LENGTH // TYPES[type_])
    pointer = f"(({type_} *){_pointer(rng, array)})"
    index += f" + (line == {line} && t == who ? by : 0)"
    reported = line
    if action == "read" and rng.random() < 0.25:
        statement, reported = f"sum += get({pointer}, {index});", GET_LINE
    elif action == "read":
        statement = f"sum += total({pointer}[{index}]);"
    elif action == "write":
        store = f"{pointer}[{index}] = {type_}{{{', '.join(['sum'] * TYPES[type_])}}}"
        statement = f"{store};"
    else:
        statement = f"{rng.choice(['', 'sum += '])}atomicAdd({pointer} + ({index}), 1);"
    text = f'{loop} {statement} asm volatile("" ::: "memory");' + " __syncwarp();" * (line % 2)
    return Access(reported, array, action, TYPES[type_], indices, text)


def generate(seed, count=12):
    """The source, and its accesses by their lines."""
    rng, first = random.Random(seed), HEADER.count("\n") + 1
    accesses = {line: _access(rng, line) for line in range(first, first + count)}
    body = "\n".join(access.text for access in accesses.values())
    ending = "sums[t] = sum + in_local[t] + in_shared[t] + in_dynamic[t];"
    return f"{HEADER}{body}\n{ending}\n}}\n", accesses
