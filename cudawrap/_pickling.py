"""The pickle format, which docs/dask.md specifies.

Stored pickles name `cudawrap._pickling.load`, so it keeps that name, and every reader stays.
"""

import math
import pickle
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import cudawrap as cw

if TYPE_CHECKING:
    from cudawrap._compiler.base.options import Arch
    from cudawrap._compiler.records import Recipe
    from cudawrap._image import Image

VERSION = 1
Reduced = tuple[Callable[..., object], tuple[int, str, dict[str, Any]]]


def load(version: int, kind: str, fields: dict[str, Any]) -> object:
    if version != VERSION or kind not in _READERS:
        raise pickle.UnpicklingError(
            f"this pickle holds a cudawrap {kind} in format version {version!r}, but the installed "
            f"cudawrap reads only the {', '.join(_READERS)} of version {VERSION}. Upgrade cudawrap."
        )
    return _READERS[kind](fields)


def _reduced(kind: str, **fields: object) -> Reduced:
    return load, (VERSION, kind, fields)


def _download(array: cw.Array, protocol: int) -> pickle.PickleBuffer | bytes:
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


def _description(values: "cw.Array | cw.Columns") -> dict[str, object]:
    return {name: getattr(values, name) for name in ("shape", "dtype", "memory", "writeable")}


def reduce_array(array: cw.Array, protocol: int) -> Reduced:
    order = "F" if array.f_contiguous and not array.c_contiguous else "C"
    data = _download(array.T if order == "F" else array, protocol)
    return _reduced("array", **_description(array), order=order, data=data)


def _read_array(fields: dict[str, Any]) -> cw.Array:
    step = -1 if fields["order"] == "F" else 1
    host = _elements(fields["data"], fields["shape"][::step], fields["dtype"])
    array = cw.to_device(host, memory=fields["memory"])
    array = array.T if fields["order"] == "F" else array
    return array if fields["writeable"] else array.readonly()


def reduce_columns(columns: "cw.Columns", protocol: int) -> Reduced:
    leaves = [_download(leaf, protocol) for leaf in columns.leaves]
    return _reduced("columns", **_description(columns), leaves=leaves)


def _read_columns(fields: dict[str, Any]) -> "cw.Columns":
    columns = cw.Columns.empty(fields["shape"], fields["dtype"], memory=fields["memory"])
    for leaf, data in zip(columns.leaves, fields["leaves"], strict=True):
        leaf.set(_elements(data, leaf.shape, leaf.dtype))
    return columns if fields["writeable"] else columns.readonly()


def check_self_contained(recipe: "Recipe", arch: "Arch") -> None:
    """Finds out now, and not where the pickle is opened, if a header went unrecorded."""
    from cudawrap._compiler import build
    from cudawrap._compiler.cxx import includes

    try:
        if includes.is_uncertain(recipe):
            build.build_from_record(recipe, arch)
    except cw.CompileError as error:
        raise pickle.PicklingError(
            "this module includes a header whose name a macro computes, so that the header "
            f"cannot be stored with it. Spell the name out. Without the header: {error}"
        ) from None


def reduce_program(image: "Image") -> Reduced:
    from cudawrap._compiler import cache

    with image.lock:
        recipe, build = image.recipe, image.build
    return _reduced(
        "program",
        sources=[tuple(source) for source in recipe.sources],
        headers=recipe.headers,
        folder=recipe.folder,
        options=recipe.options._asdict(),
        arch=str(image.arch),
        instances=list(recipe.instances),
        built=(cache.own_code(), build.flatten()),
    )


def _read_program(fields: dict[str, Any]) -> "cw.Module":
    from cudawrap._compiler import cache
    from cudawrap._compiler.base.options import Arch, Options
    from cudawrap._compiler.base.sources import Source
    from cudawrap._compiler.records import Build, Recipe
    from cudawrap._image import Image, default_arch

    recipe = Recipe(
        sources=tuple(Source(*source) for source in fields["sources"]),
        options=Options.parse(fields["options"]),
        folder=fields["folder"],
        headers=fields["headers"],
        instances=tuple(fields["instances"]),
    )
    arch = Arch.parse(fields["arch"])
    writer, built = fields["built"]
    if writer == cache.own_code():
        return cw.Module._of(Image(recipe, arch, Build.unflatten(built)))
    try:
        return cw.Module._of(Image(recipe, arch))
    except cw.CompileError:  # newer compilers drop old architectures
        if default_arch(recipe) == arch:
            raise
    return cw.Module._of(Image(recipe, default_arch(recipe)))


# A module and its kernels name one program, which pickle writes once, so they still share globals.
def reduce_module(image: "Image") -> Reduced:
    return _reduced("module", program=image)


def reduce_kernel(image: "Image", name: str, signatures: Sequence[str]) -> Reduced:
    return _reduced("kernel", program=image, name=name, signatures=list(signatures))


def _read_kernel(fields: dict[str, Any]) -> "cw.Kernel":
    kernel: cw.Kernel = fields["program"][fields["name"]]
    for signature in fields["signatures"]:
        kernel = kernel.with_signature(signature)
    return kernel


_READERS: dict[str, Callable[[dict[str, Any]], object]] = {
    "array": _read_array,
    "columns": _read_columns,
    "program": _read_program,
    "module": lambda fields: fields["program"],
    "kernel": _read_kernel,
}
