"""The NumPy dtype of a type."""

import importlib
from typing import Any

import numpy as np

from cudawrap._compiler.layouts.model import Opaque, Pointer, Scalar, Struct, Type, split_axes

# Scalars that NumPy lacks, by their names in ml_dtypes.
EXTENSION_NAMES = {
    "B2": "bfloat16",
    "E1": "float8_e4m3fn",
    "M1": "float8_e5m2",
    "X1": "float8_e8m0fnu",
}


def _scalar_dtype(type_: Scalar) -> np.dtype[Any]:
    if type_.code in EXTENSION_NAMES:
        try:
            module = importlib.import_module("ml_dtypes")
        except ImportError:
            raise TypeError(f"NumPy has no dtype for {type_.name}: install ml_dtypes") from None
        scalar_class: type[np.generic] = getattr(module, EXTENSION_NAMES[type_.code])
        return np.dtype(scalar_class)
    return np.dtype(f"V{type_.size}" if type_.size > 8 else type_.code.replace("n", "i"))


def dtype_of(type_: Type) -> np.dtype[Any]:
    """A pointer is its address, and a part that can't be described is bytes."""
    element, shape = split_axes(type_)
    if shape:
        return np.dtype((dtype_of(element), shape))
    if isinstance(type_, Scalar):
        return _scalar_dtype(type_)
    if isinstance(type_, Pointer):
        return np.dtype(np.uint64)
    if not isinstance(type_, Struct):
        return np.dtype(f"V{type_.size}")
    if type_.is_complex and type_.size >= 8:
        return np.dtype(f"c{type_.size}")
    return np.dtype(
        {
            "names": [field.name for field in type_.fields],
            "formats": [dtype_of(field.type) for field in type_.fields],
            "offsets": [field.offset for field in type_.fields],
            "itemsize": type_.size,
        }
    )


def described_dtype(type_: Type, what: str, advice: str) -> np.dtype[Any]:
    """The same, but the whole may not be mere bytes."""
    element = split_axes(type_)[0]
    if isinstance(element, Opaque):
        raise TypeError(f"{what} can't be described, since {element.why}. {advice}")
    return dtype_of(type_)
