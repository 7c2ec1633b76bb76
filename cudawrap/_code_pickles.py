"""Reads pickled modules and kernels, for `_pickling.load`."""

from typing import Any

from cudawrap._compiler import cache
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.records import Build, Recipe
from cudawrap._errors import CompileError
from cudawrap._image import Image, default_arch
from cudawrap._kernel import Kernel
from cudawrap._module import Module


def read_program(fields: dict[str, Any]) -> Module:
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
        return Module._of(Image(recipe, arch, Build.unflatten(built)))
    try:
        return Module._of(Image(recipe, arch))
    except CompileError:  # newer compilers drop old architectures
        if default_arch(recipe) == arch:
            raise
    return Module._of(Image(recipe, default_arch(recipe)))


def read_module(fields: dict[str, Any]) -> Module:
    module: Module = fields["program"]
    return module


def read_kernel(fields: dict[str, Any]) -> Kernel:
    kernel = read_module(fields)[fields["name"]]
    for signature in fields["signatures"]:
        kernel = kernel.with_signature(signature)
    return kernel
