"""The cache folder. Whatever goes wrong here costs only doing the work again.

An entry is a checksum and some bytes, in a file named after the hash of all that they depend on.
The entries are spread over 16 folders, each bounded on its own, so a write scans few files.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

MAX_BYTES = 512 << 20
_MIN_CHARGE = 64 << 10  # bounds the number of small entries
HASH_GLOB = "[0-9a-f]" * 64


def folder() -> Path:
    try:
        if chosen := os.environ.get("CUDAWRAP_CACHE_DIR"):
            return Path(chosen).expanduser().absolute()
        import platformdirs

        return platformdirs.user_cache_path("cudawrap")
    except (RuntimeError, OSError):  # there is no such home, or no working folder
        return Path(os.devnull)  # nothing can be written under it


def write_whole(path: Path, data: bytes) -> None:
    """No other process sees a part of the file."""
    unfinished = path.with_suffix(f".{os.urandom(8).hex()}.cudawrap")
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        unfinished.write_bytes(data)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def oldest_past_limit(paths: Iterable[Path]) -> list[Path]:
    """The files to remove, so that the others fit in one folder's share of the cache."""
    files = []
    for path in paths:
        with contextlib.suppress(FileNotFoundError):  # another process is evicting too
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, path))
    room, surplus = MAX_BYTES // 16, []
    for _, size, path in sorted(files, reverse=True):
        room -= max(size, _MIN_CHARGE)
        if room < 0:
            surplus.append(path)
    return surplus


def _entry(key: str) -> Path:
    return folder() / f"{key[0]}/{key}.cudawrap"


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def load(key: str) -> bytes | None:
    """`key` is a SHA-256 hash in hexadecimal."""
    path = _entry(key)
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        return None
    if data[:32] != _checksum(path, data[32:]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # marks it as recently used
    return data[32:]


def store(key: str, payload: bytes) -> None:
    path = _entry(key)
    with contextlib.suppress(OSError):
        write_whole(path, _checksum(path, payload) + payload)
        for old in oldest_past_limit(path.parent.glob(f"{HASH_GLOB}.*cudawrap")):
            old.unlink(missing_ok=True)
