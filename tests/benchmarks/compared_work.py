"""The work that compare.py times. It uses only what every release has.

A row is a block that takes a build's package. It gives a function that does some of the work and
returns the seconds for one piece of it, and it checks the results at its end.
"""

import collections
import random
import subprocess
import sys
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from compiling import SAXPY as SAXPY_IR
from compiling import first_compile_ms
from fresh_process import IMPORT
from harness import KIB, MIB, SAXPY, check_equal, random_floats, seconds, size_name
from transfers import SIZES

COUNT = 1000
IR = SAXPY_IR.read_text()


class Repeated:
    """Times `work`, which does `pieces` pieces, and counts all that have been done."""

    def __init__(self, work, pieces=1):
        self.work, self.pieces, self.done = work, pieces, 0

    def __call__(self):
        self.done += self.pieces
        return seconds(self.work) / self.pieces


def counting(cw):
    """The kernel that adds `x` to `y`, and the two. Its sums are exact up to 2**24."""
    return cw.compile(SAXPY)["saxpy"], cw.ones(32, np.float32), cw.zeros(32, np.float32)


def check_count(array, count):
    check_equal(array.get(), np.full(array.shape, min(count, 2**24), np.float32))


@contextmanager
def launching(cw, alternates):
    saxpy, x, y = counting(cw)
    streams = [cw.Stream(), cw.Stream()] if alternates else [cw.current_stream()]
    first, second = (saxpy[1, 32, each] for each in streams) if alternates else [saxpy[1, 32]] * 2

    def work():
        for _ in range(COUNT // 2):
            first(1.0, x, y, 32)
            second(1.0, x, y, 32)
        streams[-1].synchronize()

    yield (repeated := Repeated(work, COUNT))
    check_count(y, repeated.done)


@contextmanager
def launching_on_slices(cw):
    saxpy, x, _ = counting(cw)
    y, stream = cw.zeros(COUNT, np.float32), cw.Stream()
    launch = saxpy[1, 32, stream]

    def work():
        for i in range(COUNT):
            launch(1.0, x, y[i : i + 1], 1)
        stream.synchronize()

    yield (repeated := Repeated(work, COUNT))
    check_count(y, repeated.done // COUNT)


@contextmanager
def allocating(cw):
    empty, dtype = cw.empty, np.uint8

    def work():
        for _ in range(COUNT):
            empty(MIB, dtype)

    yield Repeated(work, COUNT)


@contextmanager
def round_trip(cw):
    x, to_device, count = random_floats(4 * KIB), cw.to_device, 200

    def work():
        for _ in range(count):
            to_device(x).get()

    yield Repeated(work, count)
    check_equal(to_device(x).get(), x)


def pieces_for(size):
    """Enough that the copying threads of the build before have gone to sleep for most."""
    return max(1, min(200, 64 * MIB // size))


@contextmanager
def uploading(cw, size, key=None):
    x = random_floats(size) if key is None else random_floats(size).reshape(8192, -1)[key]
    to_device, wait, count = cw.to_device, cw.current_stream().synchronize, pieces_for(size)

    def work():
        for _ in range(count):
            to_device(x)
            wait()

    yield Repeated(work, count)
    check_equal(to_device(x).get(), x)


@contextmanager
def downloading(cw, size):
    array, count = cw.to_device(random_floats(size)), pieces_for(size)

    def work():
        for _ in range(count):
            array.get()

    yield Repeated(work, count)
    check_equal(array.get(), random_floats(size))
    cw.memory.trim()


@contextmanager
def downloading_into_new_pages(cw):
    x, kept = random_floats(256 * MIB), []
    array = cw.to_device(x)

    def timed():
        kept.clear()
        cw.memory.trim()
        return seconds(lambda: kept.append(array.get()))

    yield timed
    check_equal(kept[0], x)


@contextmanager
def transposing(cw):
    matrix, count = random_floats(256 * MIB).reshape(8192, -1), 10
    source, target = cw.to_device(matrix), cw.empty_like(matrix)

    def work():
        for _ in range(count):
            target[...] = source.T
        cw.current_stream().synchronize()

    yield Repeated(work, count)
    check_equal(target.get(), matrix.T)


def chain(cw, saxpy, x, y, kernels):
    graph, launch = cw.Graph(), saxpy[1, 32]
    for _ in range(kernels):
        graph.add_kernel(launch, 1.0, x, y, 32)
    return graph


@contextmanager
def replaying(cw):
    """Of several graphs, since two that are alike differ by a few percent."""
    saxpy, x, _ = counting(cw)
    sums = [cw.zeros_like(x) for _ in range(16)]
    pairs = [(chain(cw, saxpy, x, y, 100).instantiate(), cw.Stream()) for y in sums]

    def work():
        for executable, stream in pairs:
            for _ in range(4):
                executable.launch(stream)
                stream.synchronize()

    yield (repeated := Repeated(work, 4 * len(pairs)))
    for y in sums:
        check_count(y, 100 * repeated.done // len(pairs))


@contextmanager
def building(cw):
    (saxpy, x, y), kept = counting(cw), []

    def timed():
        kept.clear()
        return seconds(lambda: kept.append(chain(cw, saxpy, x, y, 10_000)))

    yield timed
    kept[0].launch()
    check_count(y, 10_000)


@contextmanager
def spilling(cw, size, fitting):
    """Each launch moves one array out and one in."""
    saxpy, x, y = counting(cw)
    launch, stream = saxpy[1, 32], cw.current_stream()

    def work():
        for _ in range(16):
            launch(1.0, arrays[0], y, 32)
            arrays.rotate(-1)
        stream.synchronize()

    cw.memory.set_limit(cw.memory.stats().in_use + fitting * size)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        arrays = collections.deque(cw.ones(size // 4, x.dtype) for _ in range(4 * fitting))
    yield (repeated := Repeated(work, 16))
    if arrays[0].resident:
        raise AssertionError("the least recently used array has not spilled")
    check_count(y, repeated.done)
    cw.memory.set_limit(None)


def edited_cxx():
    """Given a driver, 0.1.0 lets NVRTC's own cache answer for a source that it has seen."""
    return SAXPY.replace("a *", f"{random.random()}f * a *")


@contextmanager
def compiling(cw, next_source, cache):
    yield Repeated(lambda: cw.compile(next_source(), arch=90, cache=cache)["saxpy"])


@contextmanager
def compiling_first(cw):
    yield lambda: first_compile_ms(cw) / 1000


@contextmanager
def importing(cw):
    command = [sys.executable, "-c", IMPORT]
    yield lambda: float(subprocess.check_output(command, cwd=Path(cw.__file__).parents[1]))


# Launches come first, before anything has made a second stream.
PARTS = {
    "launches": {
        "launch, four arguments": partial(launching, alternates=False),
        "empty and drop, 1 MiB": allocating,
        "4 KiB up and down": round_trip,
        "launches alternating between streams": partial(launching, alternates=True),
        "launches on slices": launching_on_slices,
        "4 KiB up and down, with other streams": round_trip,
    },
    "transfers": {
        **{f"upload {size_name(size)}": partial(uploading, size=size) for size in SIZES},
        **{f"download {size_name(size)}": partial(downloading, size=size) for size in SIZES},
        "download 256 MiB into new pages": downloading_into_new_pages,
        "upload m[:, :4096] of 8192²": partial(uploading, size=256 * MIB, key=np.s_[:, :4096]),
        "upload m[:, ::2] of 8192²": partial(uploading, size=256 * MIB, key=np.s_[:, ::2]),
        "transpose 256 MiB on the device": transposing,
    },
    "graphs": {
        "replay a graph of 100 kernels and wait": replaying,
        "build a graph of 10,000 kernels": building,
    },
    "spilling": {
        "swap 64 MiB in a working set of 4× the limit": partial(spilling, size=64 * MIB, fitting=4),
        "swap 1 KiB in the same": partial(spilling, size=KIB, fitting=1000),
    },
    "compiling": {
        "import cudawrap, after NumPy": importing,
        "first compile in a new process": compiling_first,
        "later compile of IR": partial(compiling, next_source=lambda: IR, cache=False),
        "later compile of C++": partial(compiling, next_source=edited_cxx, cache=False),
        "cache hit": partial(compiling, next_source=lambda: IR, cache=True),
    },
}
