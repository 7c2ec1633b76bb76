"""How kernels and modules look in a notebook."""

import functools
from collections.abc import Iterable
from typing import Protocol

from cudawrap import _core, _html
from cudawrap._compiler.interface.parameters import Parameter
from cudawrap._errors import Error
from cudawrap._image import Image
from cudawrap._inspect.occupancy import by_block_size
from cudawrap._inspect.spills import read_spills

_COLUMNS = ("signature", "registers", "spills", "shared memory", "best occupancy", "limited by")


class _Kernel(Protocol):
    """cudawrap.Kernel, whose module imports this one."""

    _origin: tuple[Image, _core.Library, str]

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> tuple[Parameter, ...]: ...
    def _signature(self) -> str: ...
    def _in_library(self, library: _core.Library) -> _core.Kernel: ...


class _Reader:
    """Reads kernels' resources, and shares the slow steps among those of one module."""

    def __init__(self) -> None:
        self._copy = functools.cache(lambda image: _core.Library(image.cubin_for_copy))
        self._spills = functools.cache(read_spills)

    def loadable(self, kernel: _Kernel) -> _core.Kernel:
        """Attributes need loaded code. A copy is loaded where that would rule out instances."""
        image, library, _ = kernel._origin
        if image.build.variables and not image.loaded:
            library = self._copy(image)
        return kernel._in_library(library)

    def _spills_text(self, kernel: _Kernel, local_bytes: int) -> str:
        if not local_bytes:
            return "none"
        local = f"{_html.size_text(local_bytes)} of local memory"
        image, _, symbol = kernel._origin
        match self._spills(image).get(symbol):
            case (0, 0):
                return f"none; {local}"
            case (stores, loads):
                return f"{stores} B stored, {loads} B loaded; {local}"
        return f"unknown; {local}"

    def row(self, kernel: _Kernel) -> list[object]:
        """Raises Error if there is no GPU, or none that runs this kernel."""
        loaded = self.loadable(kernel)
        used = loaded.attributes
        best = max(by_block_size(loaded), key=lambda each: (each.share, each.threads))
        return [
            kernel._signature(),
            used.num_regs,
            self._spills_text(kernel, used.local_size_bytes),
            _html.size_text(used.shared_size_bytes),
            f"{best.share:.0%}",
            best.limit,
        ]


def _row_without_gpu(kernel: _Kernel) -> list[object]:
    return [kernel._signature(), *["needs a GPU"] * (len(_COLUMNS) - 1)]


def kernel_html(kernel: _Kernel) -> str:
    reader = _Reader()
    try:
        row = reader.row(kernel)
    except Error:
        return _html.table("Kernel", _COLUMNS, [_row_without_gpu(kernel)])
    rows = [
        (each.threads, each.blocks, f"{each.share:.0%}", each.limit)
        for each in by_block_size(reader.loadable(kernel))
    ]
    columns = ("threads in a block", "blocks on a multiprocessor", "occupancy", "limited by")
    return _html.table("Kernel", _COLUMNS, [row]) + _html.table(
        "Occupancy, without dynamic shared memory", columns, rows
    )


def module_html(title: str, kernels: Iterable[_Kernel], log: str) -> str:
    reader, rows = _Reader(), []
    for kernel in kernels:
        try:
            rows.append(reader.row(kernel))
        except Error:
            rows.append(_row_without_gpu(kernel))
    html = _html.table(title, _COLUMNS, rows)
    return html + _html.folded("Compiler log", log) if log else html
