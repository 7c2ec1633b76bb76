"""The types of a module, and of its variables. It is imported when they are first asked for."""

import warnings
import weakref
from typing import Any

import numpy as np

from cudawrap._compiler.layouts import matching
from cudawrap._compiler.layouts.catalog import Catalog
from cudawrap._compiler.layouts.dtypes import described_dtype
from cudawrap._compiler.layouts.model import Opaque, split_axes
from cudawrap._errors import Error
from cudawrap._image import Image

_catalogs: weakref.WeakKeyDictionary[Image, Catalog] = weakref.WeakKeyDictionary()


def catalog_of(image: Image) -> Catalog:
    with image.lock:  # a template's instance replaces the build
        if image not in _catalogs or _catalogs[image].build is not image.build:
            _catalogs[image] = Catalog(image.recipe, image.arch, image.build)
        return _catalogs[image]


def named_dtype(image: Image, name: str) -> np.dtype[Any]:
    if not isinstance(name, str):
        raise TypeError(f"a type's name is a str, not {type(name).__name__}")
    type_ = catalog_of(image).named(name.strip())
    return described_dtype(type_, name, f"Its bytes have the dtype 'V{type_.size}'.")


def variable_layout(image: Image, name: str, symbol: str) -> tuple[np.dtype[Any], tuple[int, ...]]:
    type_ = catalog_of(image).variable(symbol)
    dtype = described_dtype(type_, f"the type of {name}", "Pass a dtype to get_global.")
    return dtype.base, dtype.shape


def check_variable(image: Image, name: str, symbol: str, dtype: np.dtype[Any]) -> None:
    """Viewing a variable as another type may be deliberate."""
    try:
        type_ = catalog_of(image).variable(symbol)
    except Error:  # there are no compilers here, and the caller needs none
        return
    element = split_axes(type_)[0]
    if isinstance(element, Opaque):
        return
    fit, reason = matching.compare(element, dtype.base)
    if fit <= matching.Fit.ROWS:
        return
    message = (
        f"{name} is {type_.name}, not {dtype.base}. {reason}".rstrip()
        + " Leave the dtype out to get its own, and use .view(dtype) to reinterpret it."
    )
    if image.build.checks:
        raise TypeError(message)
    warnings.warn(message, RuntimeWarning, stacklevel=3)
