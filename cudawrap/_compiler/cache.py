"""Keeps builds on disk. Whatever goes wrong here costs only a recompile.

An entry is a checksum and a marshalled Build, in a file named after the hash of all its inputs.
The entries are spread over 16 folders, each bounded on its own, so a write scans few files.
"""

import contextlib
import hashlib
import marshal
import os
import re
import sys
from pathlib import Path

from cudawrap._compiler.base.memo import memoized
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.build import build
from cudawrap._compiler.child import libraries
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.records import Build, Recipe

MAX_BYTES = 512 << 20
_MIN_CHARGE = 64 << 10  # bounds the number of small entries
_OUR_FILE = re.compile(r"[0-9a-f]{64}(\.\w+)?\.cudawrap")
_NEEDS = {
    "nvvm": ("nvvm", "libdevice", "nvJitLink"),
    "bitcode": ("nvvm", "libdevice", "nvJitLink"),
    "cuda": ("nvrtc", "nvJitLink"),
    "ptx": ("nvJitLink",),
}


def _folder() -> Path:
    if chosen := os.environ.get("CUDAWRAP_CACHE_DIR"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("cudawrap")


@memoized
def _stamp(path: str) -> tuple[str, int, int]:
    """Tells builds of a file apart, where its version number may not. A process loads only one."""
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns


@memoized
def own_code() -> bytes:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


def _key(recipe: Recipe, arch: Arch) -> str | None:
    """None if there is nothing to save, or if not all that the build reads can be known."""
    options = recipe.options
    parts = sorted({part for source in recipe.sources for part in _NEEDS.get(source.kind, ())})
    if not parts or includes.is_uncertain(recipe):
        return None
    settings = [sys.version, own_code(), arch, options._replace(timeout=0), recipe.instances]
    settings += [(location, _stamp(location.path)) for location in map(libraries.locate, parts)]
    settings.append(list(recipe.headers))
    contents = list(recipe.headers.values())
    for source in recipe.sources:
        settings.append((source.name, source.kind))
        contents.append(source.data)
        if source.kind == "cuda":
            settings.append(list(map(_stamp, libraries.header_folders())))
            settings.append(recipe.folder if options.debug or options.lineinfo else "")
    settings += [hashlib.sha256(data).digest() for data in contents]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


def _entry(recipe: Recipe, arch: Arch) -> Path | None:
    try:
        key = _key(recipe, arch)
    except OSError:
        return None
    return _folder() / key[0] / f"{key}.cudawrap" if key else None


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _load(path: Path) -> Build | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if data[:32] != _checksum(path, data[32:]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # marks it as recently used
    return Build.unflatten(marshal.loads(data[32:]))


def _store(path: Path, result: Build) -> None:
    payload = marshal.dumps(result.flatten())
    unfinished = path.with_suffix(f".{os.urandom(8).hex()}.cudawrap")
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        unfinished.write_bytes(_checksum(path, payload) + payload)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    _evict(path.parent)


def _evict(folder: Path) -> None:
    files = []
    for entry in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):  # another process is evicting too
            if _OUR_FILE.fullmatch(entry.name):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    room = MAX_BYTES // 16
    for _, size, path in sorted(files, reverse=True):
        room -= max(size, _MIN_CHARGE)
        if room < 0:
            Path(path).unlink(missing_ok=True)


def cached_build(recipe: Recipe, arch: Arch) -> Build:
    path = _entry(recipe, arch) if recipe.options.cache else None
    if path and (stored := _load(path)):
        return stored
    result = build(recipe, arch)
    if path:
        with contextlib.suppress(OSError):
            _store(path, result)
    return result
