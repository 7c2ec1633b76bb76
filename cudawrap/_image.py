"""A module's code, and the cubin that each device gets of it."""

import threading
from typing import Any, SupportsIndex

from cudawrap import _core
from cudawrap._compiler.base.options import OLDEST_ARCH, Arch
from cudawrap._compiler.formats import targets
from cudawrap._compiler.records import Build, Recipe
from cudawrap._errors import CompileError, Error


def _build(recipe: Recipe, arch: Arch) -> Build:
    from cudawrap._compiler.cache import cached_build

    return cached_build(recipe, arch)


def default_arch(recipe: Recipe) -> Arch:
    """The current device's, or else the first that all the sources can be built for."""
    from cudawrap._compiler.linking.inputs import targets_of

    held = list(filter(None, map(targets_of, recipe.sources)))
    arch = Arch.default(max([OLDEST_ARCH, *(min(archs).number for archs in held)]))
    return targets.widened_for(arch, (archs[0] for archs in held if len(archs) == 1))


class Image:
    """The code behind one `_core.Library`. It refers to no kernel, so dropping them unloads it."""

    def __init__(self, recipe: Recipe, arch: Arch, built: Build | None = None) -> None:
        self.recipe, self.arch = recipe, arch
        self.build = built or _build(recipe, arch)
        if recipe.options.check:  # so that a rebuild has checks just if this build has
            self.recipe = recipe._replace(
                options=recipe.options._replace(check=bool(self.build.checks))
            )
        self._rebuilds: dict[object, Build] = {}
        self.loaded = False
        self.lock = threading.RLock()
        self._is_self_contained = False

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """A module and its kernels name one image, which pickle writes once: they share globals."""
        from cudawrap import _pickling
        from cudawrap._compiler import cache

        if not self._is_self_contained:
            _check_self_contained(self.recipe, self.arch)
            self._is_self_contained = True
        with self.lock:
            recipe, build = self.recipe, self.build
        return _pickling.reduced(
            "program",
            sources=[tuple(source) for source in recipe.sources],
            headers=recipe.headers,
            folder=recipe.folder,
            options=recipe.options._asdict(),
            arch=str(self.arch),
            instances=list(recipe.instances),
            built=(cache.own_code(), build.flatten()),
        )

    def build_for(self, compute_capability: tuple[int, int]) -> Build:
        arch = Arch.parse(compute_capability)
        if arch.number != self.arch.number:
            arch = targets.moved_to(self.arch, arch.number)
        elif _is_newer_than_driver(self.build.cuda_version):  # it may come from another machine
            arch = self.arch
        else:
            return self.build
        return self._rebuild(self.recipe, arch)

    def unchecked_build(self) -> Build:
        options = self.recipe.options._replace(check=False)
        return self._rebuild(self.recipe._replace(options=options), self.arch)

    def _rebuild(self, recipe: Recipe, arch: Arch) -> Build:
        key = arch, recipe.options.check, recipe.instances
        if key not in self._rebuilds:
            self._rebuilds[key] = _build(recipe, arch)
        return self._rebuilds[key]

    def cubin_for_copy(self, compute_capability: tuple[int, int]) -> bytes:
        result = self.build_for(compute_capability)
        _check_driver(result.cuda_version)
        return result.cubin

    def cubin_for(self, compute_capability: tuple[int, int]) -> bytes:
        with self.lock:
            cubin = self.cubin_for_copy(compute_capability)
            self.loaded = True
            return cubin


def _check_self_contained(recipe: Recipe, arch: Arch) -> None:
    """Finds out now, and not where the pickle is opened, if a header went unrecorded."""
    import pickle

    from cudawrap._compiler import build
    from cudawrap._compiler.cxx import includes

    try:
        if includes.is_uncertain(recipe):
            build.build_from_record(recipe, arch)
    except CompileError as error:
        raise pickle.PicklingError(
            "this module includes a header whose name a macro computes, so that the header "
            f"cannot be stored with it. Spell the name out. Without the header: {error}"
        ) from None


def _is_newer_than_driver(compiler: tuple[int, ...]) -> bool:
    return bool(compiler) and _core.driver_version() // 1000 < compiler[0]


def _check_driver(compiler: tuple[int, ...]) -> None:
    if _is_newer_than_driver(compiler):
        major, rest = divmod(_core.driver_version(), 1000)
        raise Error(
            f"the driver supports CUDA {major}.{rest // 10}, so it cannot load code from the CUDA "
            f"{compiler[0]}.{compiler[1]} compilers. Update the driver, or replace the compilers "
            f"with those of cudawrap's extra `cu{major}`."
        )
