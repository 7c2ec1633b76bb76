"""Dtypes, views and comparisons for the tests that have NumPy as their oracle."""

import math
import tracemalloc
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

POINT = np.dtype([("x", "f4"), ("y", "f4")])
RECORDS = [
    np.dtype([("tag", "u1"), ("weight", "f8")]),
    np.dtype([("tag", "u1"), ("weight", "f8"), ("count", "i2")], align=True),
    np.dtype([("pos", POINT), ("id", "i8"), ("name", "U2")]),
    np.dtype([("m", "f4", (2, 3)), ("corners", POINT, (2,)), ("alive", "?")]),
    np.dtype({"names": ["late", "early"], "formats": ["c8", "i2"], "offsets": [9, 1]}),
    np.dtype([("big", ">i4"), ("little", "<i4"), ("when", ">M8[s]", (2,))]),
]
PLAIN = [
    *map(np.dtype, "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()),  # noqa: SIM905
    *map(np.dtype, ["M8[ns]", "m8[D]", "S1", "S7", "U3", "V5", "S300", ml_dtypes.bfloat16]),
]
DTYPES = PLAIN + RECORDS
MEMORIES = ["device", "managed", "pinned"]


def native(dtype):
    return np.dtype(dtype).newbyteorder("=")


def big_endian(dtype):
    return dtype if dtype == ml_dtypes.bfloat16 else dtype.newbyteorder(">")


def leaves(x):
    """The views of an array's fields that have no fields of their own, depth first."""
    if x.dtype.names is None:
        return [x]
    return [leaf for name in x.dtype.names for leaf in leaves(x[name])]


def sample(shape, dtype, seed=0, misaligned=False):
    """An array of random bits, but with valid bools and characters."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    size = int(np.prod(shape)) * dtype.itemsize
    x = np.ndarray(shape, dtype, bytearray(rng.bytes(size + 1)), offset=int(misaligned))
    for leaf in leaves(x):
        if leaf.dtype.kind in "bU":
            leaf[...] = rng.integers(0, 2 if leaf.dtype.kind == "b" else 999, leaf.shape)
    return x


def assert_same(actual, expected):
    """Bit for bit, but for byte order and the padding of records."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, native(actual.dtype)) == (expected.shape, native(expected.dtype))
    for ours, theirs in zip(leaves(actual), leaves(expected), strict=True):
        bits = [x.astype(native(x.dtype)).tobytes() for x in (ours, theirs)]
        np.testing.assert_array_equal(*(np.frombuffer(x, "u1") for x in bits))


@dataclass(frozen=True)
class Window:
    """A chain of steps that leads from an array of `base` shape to a view of it."""

    base: tuple
    order: str
    steps: tuple

    def __call__(self, x):
        for kind, argument in self.steps:
            x = x.transpose(argument) if kind == "transpose" else x[(*argument, ...)]
        return x


@st.composite
def shapes(draw, most=1500):
    shape = []
    for _ in range(draw(st.sampled_from([2, 1, 3, 2, 3, 4, 0]))):
        extent = draw(st.sampled_from([5, 17, 2, 3, 33, 1, 8, 70, 4, 16, 7, 0]))
        shape.append(min(extent, most // max(math.prod(shape), 1)))
    return tuple(shape)


@st.composite
def windows(draw, shape):
    """Windows whose view has this shape. The chain is drawn backwards, from the view."""
    base, steps = list(shape), []
    for _ in range(draw(st.sampled_from([2, 1, 3, 0]))):
        if draw(st.booleans()):
            axes = tuple(draw(st.permutations(range(len(base)))))
            steps.insert(0, ("transpose", axes))
            base = [base[axes.index(axis)] for axis in range(len(base))]
            continue
        index, wider = [], []
        for extent in base:
            if extent == 1 and draw(st.booleans()):
                index.append(None)
                continue
            roomy = math.prod(base) < 5000
            step = draw(st.sampled_from([1, -1, 2, 1, -3] if roomy else [1, -1]))
            margin, reach = draw(st.integers(0, 2 * roomy)), extent * abs(step)
            wider.append(reach + margin)
            index.append(slice(margin, None, step) if step > 0 else slice(-margin - 1, None, step))
        if draw(st.integers(0, 3)) == 3:
            index, wider = [*index, draw(st.integers(-2, 1))], [*wider, 2]
        steps.insert(0, ("index", tuple(index)))
        base = wider
    return Window(tuple(base), draw(st.sampled_from("CF")), tuple(steps))


@st.composite
def window_pairs(draw):
    shape = draw(shapes())
    return draw(windows(shape)), draw(windows(shape))


def base_of(window, dtype, seed, misaligned=False):
    if window.order == "F":
        return sample(window.base[::-1], dtype, seed, misaligned).T
    return sample(window.base, dtype, seed, misaligned)


def either_order(dtypes):
    return st.sampled_from(dtypes) | st.sampled_from(dtypes).map(big_endian)


# Small chunks make small arrays cross the boundaries of chunks and threads.
tunings = st.sampled_from(
    [
        {"small_bytes": 1, "chunk_bytes": 1040, "threads": 3, "streams": 2},
        {"small_bytes": 1, "chunk_bytes": 208, "threads": 1, "streams": 1},
        {"small_bytes": 64, "chunk_bytes": 4096, "threads": 2, "streams": 2},
        {},
    ]
)


def host_peak(action):
    """The most bytes that Python and NumPy had newly allocated at any time during the action."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
