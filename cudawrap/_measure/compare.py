"""Whether a variant's output is the reference's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_CHUNK = 1 << 16  # elements; the temporaries of a comparison then stay in the CPU's cache


class Tolerance(NamedTuple):
    rtol: float
    atol: float


def is_inexact(dtype: np.dtype[Any]) -> bool:
    """To NumPy, ml_dtypes' floats are of no kind."""
    return dtype.kind in "fc" or "float" in dtype.name


def _differs(got: NDArray[Any], wanted: NDArray[Any], tolerance: Tolerance) -> NDArray[np.bool]:
    if is_inexact(got.dtype):
        wide = np.complex128 if got.dtype.kind == "c" else np.float64
        with np.errstate(all="ignore"):
            return ~np.isclose(got.astype(wide), wanted.astype(wide), *tolerance, equal_nan=True)
    if got.dtype.kind in "iu":
        # Integers are not rounded, so a count that is off by one is wrong however large it is.
        distance = np.maximum(got, wanted).astype("u8") - np.minimum(got, wanted).astype("u8")
        return np.asarray(distance > tolerance.atol)
    return np.asarray(got != wanted)


def difference(got: NDArray[Any], wanted: NDArray[Any], tolerance: Tolerance) -> str | None:
    """The first element that is too far off, as in "[3, 0] is 1.5, not 2.0"; None if none is."""
    if got.dtype.names:
        for name in got.dtype.names:
            if found := difference(got[name], wanted[name], tolerance):
                return f"[{name!r}]{found}"
        return None
    flat_got, flat_wanted = got.reshape(-1), wanted.reshape(-1)
    for start in range(0, got.size, _CHUNK):
        pair = flat_got[start : start + _CHUNK], flat_wanted[start : start + _CHUNK]
        if pair[0].tobytes() != pair[1].tobytes() and (bad := _differs(*pair, tolerance)).any():
            index = np.unravel_index(start + int(bad.argmax()), got.shape)
            return (
                f"[{', '.join(map(str, index)) or '()'}] is {got[index]!s}, not {wanted[index]!s}"
            )
    return None
