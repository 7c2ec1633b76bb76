"""Kernels. Launching them is the business of their base class, in C."""

from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

from cudawrap import _core
from cudawrap._compiler.base.brackets import split_call
from cudawrap._compiler.interface.parameters import Parameter
from cudawrap._compiler.interface.signatures import from_signature
from cudawrap._errors import Error
from cudawrap._image import Image


class CopiedAsItself:
    """Code is copied as a function is: a real copy would not share the module's globals."""

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Kernel(_core.Kernel, CopiedAsItself):
    """A kernel of a `Module`. Launch it with `k[grid, block](...)` or `k.forall(n)(...)`."""

    __module__ = "cudawrap"
    _origin: tuple[Image, _core.Library, str]
    _signatures: tuple[str, ...] = ()  # what with_signature was given

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        raise TypeError('a Kernel comes from a module, as in cudawrap.compile(source)["name"]')

    def with_signature(self, signature: str) -> "Kernel":
        """The same kernel, checked against types such as "float32, const float32*, int32".

        Raises ValueError if they contradict what is known of the kernel's parameters.
        """
        declared = from_signature(self.name, signature, self.parameters)
        kernel = make_kernel(*self._origin, self.name, declared)
        kernel._signatures = (*self._signatures, signature)
        return kernel

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        from cudawrap import _pickling

        return _pickling.reduced(
            "kernel", program=self._origin[0], name=self.name, signatures=list(self._signatures)
        )

    def _signature(self) -> str:
        listed = ", ".join(f"{parameter.type} {parameter.name}" for parameter in self.parameters)
        return f"{split_call(self.name)[0]}({listed})"

    def __repr__(self) -> str:
        return f"<Kernel {self._signature()}>"

    def _repr_html_(self) -> str:
        return describe_in_html("Kernel", [self])


def make_kernel(
    image: Image, library: _core.Library, symbol: str, name: str, declared: tuple[Parameter, ...]
) -> Kernel:
    kernel = _core.Kernel.__new__(Kernel, library, name, symbol, declared)
    kernel._origin = image, library, symbol
    return kernel


def describe_in_html(title: str, kernels: Iterable[Kernel], log: str = "") -> str:
    """Attributes need loaded code. A copy is loaded where that would rule out later instances."""
    from cudawrap import _html

    copies: dict[Image, _core.Library] = {}
    rows = []
    for kernel in kernels:
        image, library, symbol = kernel._origin
        if image.build.variables and not image.loaded:
            library = copies.setdefault(image, _core.Library(image.cubin_for_copy))
        try:
            used = make_kernel(image, library, symbol, kernel.name, kernel.parameters).attributes
            resources = [used.num_regs, _html.size_text(used.shared_size_bytes)]
        except Error:  # there is no GPU, or none that runs this kernel
            resources = ["needs a GPU"] * 2
        rows.append([kernel._signature(), *resources])
    html = _html.table(title, ["signature", "registers", "shared memory"], rows)
    return html + _html.folded("Compiler log", log) if log else html
