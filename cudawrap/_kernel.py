"""Kernels. Launching them is the business of their base class, in C."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

from cudawrap import _core
from cudawrap._compiler.base.brackets import split_call
from cudawrap._errors import Error
from cudawrap._image import Image

if TYPE_CHECKING:
    from cudawrap._compiler.interface.parameters import Parameter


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
        from cudawrap._compiler.interface.signatures import from_signature

        declared = from_signature(self.name, signature, self.parameters)
        kernel = make_kernel(*self._origin, self.name, declared)
        kernel._signatures = (*self._signatures, signature)
        return kernel

    @property
    def ptx(self) -> str:
        """Its PTX, with what it calls; under `lineinfo=True`, with the source's lines between."""
        from cudawrap._inspect.ptx_listing import kernel_ptx

        return kernel_ptx(self._origin[0], self._origin[2])

    @property
    def sass(self) -> str:
        """Its machine code, from NVIDIA's nvdisasm; otherwise as `ptx`."""
        from cudawrap._inspect.sass_listing import kernel_sass

        return kernel_sass(self._origin[0], self._origin[2])

    @cached_property
    def _waits_for_earlier_kernel(self) -> bool:
        """Whether it may start early. One that has no PTX is taken at its user's word."""
        try:
            lines = self.ptx.splitlines()
        except Error:
            return True
        return any("griddepcontrol.wait" in line.partition("//")[0] for line in lines)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        from cudawrap import _pickling

        return _pickling.reduced(
            "kernel", program=self._origin[0], name=self.name, signatures=list(self._signatures)
        )

    def _in_library(self, library: _core.Library) -> "Kernel":
        image, _, symbol = self._origin
        return make_kernel(image, library, symbol, self.name, self.parameters)

    def _signature(self) -> str:
        listed = ", ".join(f"{parameter.type} {parameter.name}" for parameter in self.parameters)
        return f"{split_call(self.name)[0]}({listed})"

    def __repr__(self) -> str:
        return f"<Kernel {self._signature()}>"

    def _repr_html_(self) -> str:
        from cudawrap._inspect import card

        return card.kernel_html(self)


def make_kernel(
    image: Image, library: _core.Library, symbol: str, name: str, declared: tuple["Parameter", ...]
) -> Kernel:
    may_recurse, checked = symbol in image.build.unbounded_stack, bool(image.build.checks)
    kernel = _core.Kernel.__new__(Kernel, library, name, symbol, declared, may_recurse, checked)
    kernel._origin = image, library, symbol
    return kernel
