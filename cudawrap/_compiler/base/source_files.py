"""Gives each source a file, since profilers and debuggers read sources from the disk.

Text from a string or a cell is copied to the cache folder, and line information names the copy.
"""

import codecs
import contextlib
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from cudawrap._compiler.base import disk
from cudawrap._compiler.base.sources import Source

_SUFFIXES = {"cuda": ".cu", "nvvm": ".ll"}
_FILE_DIRECTIVE = re.compile(rb'(?m)^([ \t]*\.file\s+\d+\s+)"((?:[^"\\\n]|\\.)*)"')


def copy_path(source: Source) -> Path:
    name = re.sub(r"[^\w.-]+", "_", os.path.basename(source.name), flags=re.A).strip("_.")[-99:]
    suffix = "" if "." in name else _SUFFIXES.get(source.kind, "")
    digest = hashlib.sha256(source.data).hexdigest()
    return disk.folder() / "sources" / digest / f"{name or 'source'}{suffix}"


def write_copies(sources: Iterable[Source]) -> None:
    """Without a cache folder to write to, a profiler shows no source, and nothing else is lost."""
    import shutil

    with contextlib.suppress(OSError):
        for old in disk.oldest_past_limit(disk.folder().glob(f"sources/{disk.HASH_GLOB}/*")):
            shutil.rmtree(old.parent, ignore_errors=True)
        for source in sources:
            if source.kind in _SUFFIXES:
                disk.write_whole(copy_path(source), source.data)


def own_path(source: Source, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, source.name))


def path_in(quoted: bytes, folder: str) -> str:
    """The absolute path that the string of a `.file` directive stands for."""
    name = os.fsdecode(quoted.decode("unicode_escape").encode("latin-1"))
    return os.path.normpath(os.path.join(folder, name))


def _holds(path: str, source: Source) -> bool:
    try:
        # As saved, with a byte-order mark and carriage returns, it is at most twice as long.
        if not os.path.isfile(path) or os.path.getsize(path) > 2 * len(source.data) + 3:
            return False
        saved = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError:
        return False
    return saved.splitlines() == source.data.splitlines()


def _is_plain(path: str) -> bool:
    """Whether PTX can spell it: the assembler takes ASCII only, and knows no escapes."""
    return not re.search(r'[^ -~]|["\\]', path)


def with_real_files(ptx: bytes, sources: Iterable[Source], folder: str) -> bytes:
    """The PTX, with each source's `.file` directive naming a file that holds its text."""
    files = {}
    for source in sources:
        own = own_path(source, folder)
        real = own if _is_plain(own) and _holds(own, source) else str(copy_path(source))
        if source.kind in _SUFFIXES and _is_plain(real):
            files[own] = files[own.replace('"', "'")] = real.encode()

    def replace(found: re.Match[bytes]) -> bytes:
        return b'%s"%s"' % (found[1], files.get(path_in(found[2], folder), found[2]))

    return _FILE_DIRECTIVE.sub(replace, ptx)
