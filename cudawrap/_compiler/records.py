"""What goes into the pipeline, and what comes out."""

from typing import TYPE_CHECKING, Any, NamedTuple

from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source

# This module is imported before the first server starts, so it leaves slow imports until later.
if TYPE_CHECKING:
    from cudawrap._compiler.interface.parameters import Parameter


class Recipe(NamedTuple):
    """All that a module is made from, as plain data."""

    sources: tuple[Source, ...]
    options: Options
    folder: str  # where relative includes start
    headers: dict[str, bytes]  # the user's, by absolute path, as they were at the first build
    instances: tuple[tuple[int, str], ...] = ()  # (index of a source, a name like "scale<float>")


class Build(NamedTuple):
    cubin: bytes
    ptx: str
    log: str
    kernels: dict[str, tuple[str, tuple["Parameter", ...]]]  # name: (symbol, parameters)
    instances: dict[str, str]  # name as asked for: symbol
    variables: dict[str, str]  # name: symbol
    functions: list[str]  # those that are not kernels
    cuda_version: tuple[int, ...]  # the linker's; empty for a cubin that came finished
    unbounded_stack: list[str]  # the symbols of the kernels that may recurse
    checks: tuple[Any, ...]  # the fields of check.protocol.Checks; none if it has no checks

    def flatten(self) -> tuple[Any, ...]:
        """As built-in types only, in a layout that only this very code can read."""
        kernels = {
            name: (symbol, [each._flatten() for each in parameters])
            for name, (symbol, parameters) in self.kernels.items()
        }
        return (*self[:3], kernels, *self[4:])

    @classmethod
    def unflatten(cls, flat: tuple[Any, ...]) -> "Build":
        from cudawrap._compiler.interface.parameters import Parameter

        kernels = {
            name: (symbol, tuple(Parameter(*parameter) for parameter in fields))
            for name, (symbol, fields) in flat[3].items()
        }
        return cls(*flat)._replace(kernels=kernels)


class NoSuchInstance(Exception):
    """A name like `scale<float>` means no kernel; the argument is the compiler's reason."""
