"""Writes and reads pickled Arrays and Columns."""

import math
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from cudawrap._core import Array, Columns, to_device
from cudawrap._pickling import Reduced, reduced


def _download(array: Array, protocol: int) -> pickle.PickleBuffer | bytes:
    """The elements in row-major order, as plain bytes, since not every dtype has a buffer."""
    data = np.ndarray(array.nbytes, np.uint8, array.get()).data
    return pickle.PickleBuffer(data) if protocol >= 5 else data.tobytes()


def _elements(data: Any, shape: Sequence[int], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    size, needed = memoryview(data).nbytes, math.prod(shape) * dtype.itemsize
    if size != needed:
        raise pickle.UnpicklingError(
            f"an array of shape {shape} and dtype {dtype} needs {needed} bytes, but came with "
            f"{size}. Pass pickle.loads all the out-of-band buffers, in their order."
        )
    return np.ndarray(shape, dtype, data)


def _description(values: Array | Columns) -> dict[str, object]:
    return {name: getattr(values, name) for name in ("shape", "dtype", "memory", "writeable")}


def reduce_array(array: Array, protocol: int) -> Reduced:
    order = "F" if array.f_contiguous and not array.c_contiguous else "C"
    data = _download(array.T if order == "F" else array, protocol)
    return reduced("array", **_description(array), order=order, data=data)


def read_array(fields: dict[str, Any]) -> Array:
    step = -1 if fields["order"] == "F" else 1
    host = _elements(fields["data"], fields["shape"][::step], fields["dtype"])
    array = to_device(host, memory=fields["memory"])
    array = array.T if fields["order"] == "F" else array
    return array if fields["writeable"] else array.readonly()


def reduce_columns(columns: Columns, protocol: int) -> Reduced:
    leaves = [_download(leaf, protocol) for leaf in columns.leaves]
    return reduced("columns", **_description(columns), leaves=leaves)


def read_columns(fields: dict[str, Any]) -> Columns:
    columns = Columns.empty(fields["shape"], fields["dtype"], memory=fields["memory"])
    for leaf, data in zip(columns.leaves, fields["leaves"], strict=True):
        leaf.set(_elements(data, leaf.shape, leaf.dtype))
    return columns if fields["writeable"] else columns.readonly()
