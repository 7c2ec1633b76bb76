"""`compile`, and the modules that it gives."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, Self, SupportsIndex

import numpy as np

from cudawrap import _core
from cudawrap._compiler.base.checking import wants_checks
from cudawrap._compiler.base.flags import as_options
from cudawrap._compiler.base.options import IF_POSSIBLE, Arch, Options
from cudawrap._compiler.base.sources import read_all
from cudawrap._compiler.child import process
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.records import Build, NoSuchInstance, Recipe
from cudawrap._errors import CompileError, Error
from cudawrap._image import Image, default_arch
from cudawrap._kernel import CopiedAsItself, Kernel, make_kernel

# `tune` sets this, since a module adds instances one at a time, each with a build of them all.
compiles_instances_apart = ContextVar("compiles_instances_apart", default=False)


def _squeezed(name: str) -> str:
    return "".join(name.split())


class Module(CopiedAsItself):
    """Compiled code, made by `compile`. It is loaded on each device at its first use there."""

    __module__ = "cudawrap"

    _lock: "threading.Lock"
    _kernels: dict[str, Kernel]
    _aliases: dict[str, Kernel]  # by symbol, and by names without their spaces
    _image: Image
    _library: _core.Library
    _hides_checks = False

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        raise TypeError("a Module is made by cudawrap.compile(source)")

    @classmethod
    def _of(cls, image: Image) -> Self:
        self = object.__new__(cls)
        self._lock, self._kernels, self._aliases = threading.Lock(), {}, {}
        self._image, self._library = image, _core.Library(image.cubin_for)
        self._add_kernels()
        if image.recipe.options.lineinfo or image.recipe.options.debug:
            from cudawrap._compiler.base import source_files

            source_files.write_copies(image.recipe.sources)
        return self

    def _add_kernels(self) -> None:
        built, kernels = self._image.build, dict(self._kernels)  # others may be iterating over it
        for name, (symbol, declared) in built.kernels.items():
            if symbol not in self._aliases:
                kernel = make_kernel(self._image, self._library, symbol, name, declared)
                kernels[name] = kernel
                self._aliases[symbol] = self._aliases[_squeezed(name)] = kernel
        self._kernels = kernels
        for name, symbol in built.instances.items():
            if symbol in self._aliases:
                self._aliases[_squeezed(name)] = self._aliases[symbol]

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        """The kernels by name; of a template, the instances that have been made."""
        return MappingProxyType(self._kernels)

    @property
    def ptx(self) -> str:
        """The PTX that was assembled; empty for a cubin or a fatbin."""
        return self._exported().ptx

    @property
    def cubin(self) -> bytes:
        """The machine code, for the architecture that `compile` was given."""
        return self._exported().cubin

    def _exported(self) -> Build:
        """A program that did not ask for checks may hand its code to what can't launch them."""
        return self._image.unchecked_build() if self._hides_checks else self._image.build

    @property
    def checked(self) -> bool:
        """Whether its kernels check their accesses, as with `check=True`."""
        return bool(self._image.build.checks)

    @property
    def log(self) -> str:
        """The compilers' warnings, and notes on any other route than the documented one."""
        return self._image.build.log

    def __getitem__(self, name: str) -> Kernel:
        """The kernel of that name. A C++ template, as in `m["scale<float>"]`, is compiled now."""
        if not isinstance(name, str):
            raise TypeError(f"a kernel's name is a str, not {type(name).__name__}")
        key, owner = _squeezed(name), self
        if key not in self._aliases and re.fullmatch(r"[\w: ]+<[\w -~]*>( *\([\w -~]*\))? *", name):
            image = self._image
            if compiles_instances_apart.get() and not image.build.variables:
                owner = Module._of(Image(image.recipe, image.arch, image.build))
            with owner._lock:
                owner._instantiate(name)
        if key not in owner._aliases:
            raise KeyError(self._why_missing(name))
        return owner._aliases[key]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and _squeezed(name) in self._aliases

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def _instantiate(self, name: str) -> None:
        image, reason = self._image, None
        for index, source in enumerate(image.recipe.sources):
            if source.kind != "cuda" or name in self:
                continue
            recipe = image.recipe._replace(instances=(*image.recipe.instances, (index, name)))
            try:
                self._adopt(Image(recipe, image.arch), name)
            except NoSuchInstance as error:
                reason = reason or error
        if reason and name not in self:
            raise KeyError(f"{name} is not an instance of a kernel template: {reason}")

    def _adopt(self, new: Image, name: str) -> None:
        """Takes on a build with one more instance, without ever having two copies of a variable."""
        image, symbol = self._image, new.build.instances[name]
        if symbol in self._aliases:
            self._aliases[_squeezed(name)] = self._aliases[symbol]
            return
        with image.lock:
            if not image.loaded:
                image.recipe, image.build = new.recipe, new.build
            elif image.build.variables:
                raise Error(
                    f"{name} needs a new build of the module, but the module is loaded already and "
                    f"the two would not share {', '.join(image.build.variables)}. Look up every "
                    "instance of a template before the first launch or get_global."
                )
            else:
                self._image, self._library = new, _core.Library(new.cubin_for)
        self._add_kernels()

    def _why_missing(self, name: str) -> str:
        listed = (
            f"the kernels are {', '.join(self._kernels)}" if self._kernels else "there are none"
        )
        recipe = self._image.recipe
        if name in self._image.build.functions:
            return (
                f"{name} is a function, but it is not marked as a kernel (in IR with `define "
                f"ptx_kernel` or !nvvm.annotations, in C++ with __global__); {listed}"
            )
        template = rf"template\s*<[^;{{}}]{{0,500}}\b{re.escape(name)}\s*\("
        texts = [*(s.data for s in recipe.sources if s.kind == "cuda"), *recipe.headers.values()]
        if any(re.search(template, text.decode(errors="replace")) for text in texts):
            return f"{name} is a template: give its arguments, as in '{name}<float>'; {listed}"
        return f"no kernel is named {name}; {listed}"

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a C++ type, such as "Particle", with the compiler's offsets."""
        from cudawrap import _layouts

        return _layouts.named_dtype(self._image, name)

    def get_global(self, name: str, dtype: Any = None) -> _core.Array:
        """A `__device__` or `__constant__` variable on the current device.

        It has its own dtype and shape, or, given a dtype, is a 1-D array of that.
        """
        from cudawrap import _layouts

        variables = self._image.build.variables
        if name not in variables and name not in variables.values():
            listed = f"the variables are {', '.join(variables)}" if variables else "there are none"
            raise KeyError(f"no global variable is named {name}; {listed}")
        symbol = variables.get(name, name)
        if dtype is None:
            dtype, shape = _layouts.variable_layout(self._image, name, symbol)
            return self._library.get_global(symbol, dtype).reshape(shape)
        array = self._library.get_global(symbol, dtype)
        _layouts.check_variable(self._image, name, symbol, array.dtype)
        return array

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        from cudawrap import _pickling

        return _pickling.reduced("module", program=self._image)

    def __repr__(self) -> str:
        return f"<Module for sm_{self._image.arch}: {', '.join(self._kernels) or 'no kernels'}>"

    def _repr_html_(self) -> str:
        from cudawrap._inspect import card

        title = f"Module for sm_{self._image.arch}"
        return card.module_html(title, self._kernels.values(), self.log)


def compile(
    *sources: Any,
    arch: int | str | tuple[int, int] | None = None,
    language: str | None = None,
    **options: Any,
) -> Module:
    """Compiles NVVM IR, CUDA C++, PTX, cubins, fatbins and archives into one `Module`.

    A source is text, bytes, a Path, a (name, source) pair or an llvmlite module. Its language is
    told from its content, unless `language` is "nvvm", "cuda" or "ptx". `arch` is like 90,
    "sm_90" or (9, 0), by default the current device's; no GPU is needed.

    The options are `opt=3`, `ftz=False`, `fma=True`, `fast_sqrt=False`, `fast_div=False`,
    `debug=False`, `lineinfo=False`, `lto=False`, `flags=()`, `timeout=600` (seconds) and
    `cache=True`. With `check=True`, which `CUDAWRAP_CHECK=1` makes the default, a kernel's bad
    access raises `KernelError`.

    Raises `CompileError` for any fault in the sources, even one that crashes the compiler.
    """
    parsed = as_options(Options.parse(options))
    try:
        read = read_all(sources, language)
        parsed = parsed._replace(check=wants_checks(options.get("check"), read))
        recipe = Recipe(read, parsed, _working_folder(), headers={})
        if any(source.kind != "cubin" for source in recipe.sources):
            process.start_early()  # it starts up while this process imports the pipeline
        recipe = recipe._replace(headers=includes.read_headers(recipe))
        image = Image(recipe, default_arch(recipe) if arch is None else Arch.parse(arch))
    except CompileError as error:
        # The fault is in the source, not in these frames.
        raise error.with_traceback(None) from None
    module = Module._of(image)
    module._hides_checks = parsed.check == IF_POSSIBLE and module.checked
    return module


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"
