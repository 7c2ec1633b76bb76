"""Keeps builds on disk, each under the hash of all its inputs."""

import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from typing import Any

from cudawrap._compiler.base import disk
from cudawrap._compiler.base.memo import memoized
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.build import build
from cudawrap._compiler.child import libraries
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.records import Build, Recipe

_NEEDS = {
    "nvvm": ("nvvm", "libdevice", "nvJitLink"),
    "bitcode": ("nvvm", "libdevice", "nvJitLink"),
    "cuda": ("nvrtc", "nvJitLink"),
    "ptx": ("nvJitLink",),
}


@memoized
def _stamp(path: str) -> tuple[str, int, int]:
    """Tells builds of a file apart, where its version number may not. A process loads only one."""
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns


@memoized
def own_code() -> bytes:
    """Each process's first compile pays for this, and with pathlib it takes twice as long."""
    digest = hashlib.sha256()
    for folder, _, names in sorted(os.walk(os.path.dirname(__file__))):
        for name in sorted(name for name in names if name.endswith((".py", ".h", ".cuh"))):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.read())
    return digest.digest()


def _key(recipe: Recipe, arch: Arch) -> str | None:
    """None if there is nothing to save, or if not all that the build reads can be known."""
    options = recipe.options
    parts = sorted({part for source in recipe.sources for part in _NEEDS.get(source.kind, ())})
    if not parts or includes.is_uncertain(recipe):
        return None
    settings = [sys.version, own_code(), arch, options._replace(timeout=0), recipe.instances]
    settings += [(location, _stamp(location.path)) for location in map(libraries.locate, parts)]
    settings.append(list(recipe.headers))
    settings.append(recipe.folder if options.debug or options.lineinfo else "")
    contents = list(recipe.headers.values())
    for source in recipe.sources:
        settings.append((source.name, source.kind))
        contents.append(source.data)
        if source.kind == "cuda":
            settings.append(list(map(_stamp, libraries.header_folders())))
    settings += [hashlib.sha256(data).digest() for data in contents]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


def cached(recipe: Recipe, arch: Arch, purpose: object, make: Callable[[], Any]) -> Any:
    """The built-in types that `make` derives from the recipe. `purpose` is None for a build."""
    try:
        key = _key(recipe, arch) if recipe.options.cache else None
    except OSError:
        key = None
    if key and purpose:
        key = hashlib.sha256(ascii((key, purpose)).encode()).hexdigest()
    if key and (stored := disk.load(key)):
        return marshal.loads(stored)
    result = make()
    if key:
        disk.store(key, marshal.dumps(result))
    return result


def cached_build(recipe: Recipe, arch: Arch) -> Build:
    return Build.unflatten(cached(recipe, arch, None, lambda: build(recipe, arch).flatten()))
