"""Calls NVRTC, with a precompiled header for the toolkit's headers that a source begins with.

Nothing of the user's goes into one but the directives that its key spells out, so it can't be
stale. It works only in the compile server that made it, and lives in a file without a name.
"""

import contextlib
import os
import re
import sys
import threading
import weakref
from collections.abc import Sequence
from typing import NamedTuple

from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import includes, log, search_path

_MAX_FILES = 2  # of about 300 MB each
_MAX_SEEN = 256
_LEADING = re.compile(
    r"""(?:\s|//[^\n]*+(?<!\\)|/\*.*?\*/)*+\#[ \t]*+
    (?:include[ \t]*+[<"]([^>"\n]++)[>"]|(?:define|undef)\b)?+
    (?:(?<=[>"])|(?<=define)|(?<=undef)|(?=\n))(?:\\\n|/(?!\*)|/\*[^\n]*?\*/|[^\n/])*+\n""",
    re.S | re.X,
)
_SLOW = re.compile(
    r"(?:cuda|cub|thrust|cooperative_groups)[/.](?!h$|std/c(?:stdint|float|limits)$)|curand_kernel"
)
_REMARK = re.compile(r"(?im)^Warning #[\w-]+: .*(?:precompiled header|\bPCH\b).*\n?")


class Job(NamedTuple):
    name: str
    text: str
    flags: list[str]
    expressions: list[str]
    deadline: Deadline
    folder: str
    prelude: str = ""  # directives of ours, which come before the text
    declarations: str = ""  # code of ours, which must come before the user's code and headers


class _Key(NamedTuple):
    directives: str
    circumstances: tuple[object, ...]


class _File:
    def __init__(self, path: str) -> None:
        self._number = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._number)

    def flag(self) -> str:
        return f"--use-pch=/proc/{os.getpid()}/fd/{self._number}"


_lock = threading.Lock()
_files: dict[_Key, _File] = {}  # the last used last
_seen: dict[_Key, bool] = {}  # whether NVRTC can precompile it


def leading_includes(text: str) -> list[tuple[str, int]]:
    """Each header before the first code or condition, and where its line ends."""
    found, position = [], 0
    while directive := _LEADING.match(text, position):
        position = directive.end()
        if directive[1]:
            found.append((directive[1], position))
    return found


def _run(job: Job, *flags: str, stop: int | None = None) -> Outcome:
    """`stop` is where the precompiled part of the text ends."""
    start = job.prelude
    if stop is not None:
        start += f"{job.text[:stop]}#pragma nv_hdrstop\n"
    start += job.declarations
    if start:
        start += f"#line {job.text.count(chr(10), 0, stop or 0) + 1}\n"
    text = start + job.text[stop:]
    flags = (*job.flags, *flags, *["--pch-messages=false", "-diag-suppress=20283"] * bool(flags))
    return libraries.nvrtc(job.name, text, list(flags), job.expressions, job.deadline, job.folder)


def _stop(job: Job, user_folders: Sequence[str]) -> int | None:
    """After the last slow header that no header of the user's comes before."""
    own = [os.path.join(job.folder, os.path.dirname(job.name)), *user_folders]
    stop = 0 if any(_SLOW.match(name) for name, _ in leading_includes(job.prelude)) else None
    for name, end in leading_includes(job.text):
        if os.path.isabs(name) or search_path.holds(own, name):
            break
        stop = end if _SLOW.match(name) else stop
    return stop


def _entries(folders: Sequence[str]) -> set[str]:
    return {entry for folder in folders if os.path.isdir(folder) for entry in os.listdir(folder)}


def _key(job: Job, stop: int, user_folders: Sequence[str]) -> _Key | None:
    """None if the toolkit's headers might read one of the user's, or the flags rule it out."""
    toolkit = libraries.header_folders()
    if (
        libraries.locate("nvrtc").version < (12, 8)
        or includes.file_flags(job.flags)[0]
        or any(re.match(r"-+[\w-]*(?:pch|Werror|as-error)", flag) for flag in job.flags)
        or _entries(user_folders) & _entries([*toolkit, search_path.STAND_INS])
    ):
        return None
    stamps = [os.stat(folder).st_mtime_ns for folder in toolkit]
    return _Key(job.prelude + job.text[:stop], (job.name, job.folder, *job.flags, *stamps))


def _is_worth_making(key: _Key) -> bool:
    """Making one slows a compile by a sixth, too much to pay for each of many modules.

    So all but the first wait for a second compile, unless they are new cells of a notebook.
    """
    with _lock:
        is_new = all(each.directives != key.directives for each in _seen)
        worth = _seen.get(key, not _seen or (is_new and "IPython" in sys.modules))
        _seen.setdefault(key, True)
        if len(_seen) > _MAX_SEEN:
            del _seen[next(iter(_seen))]
    return worth


def _keep(key: _Key, file: _File) -> None:
    with _lock:
        _files[key] = file
        if len(_files) > _MAX_FILES:
            del _files[next(iter(_files))]


def _give_up(key: _Key) -> None:
    with _lock:
        _files.pop(key, None)
        _seen[key] = False


def _without_remarks(outcome: Outcome) -> Outcome:
    """Those about a precompiled header that was of no use."""
    cleaned = _REMARK.sub("", outcome.log)
    diagnostics = [each for each in log.parse(cleaned) if "precompiled header" not in each.message]
    return outcome._replace(log=log.join(diagnostics)) if "precompiled" in outcome.log else outcome


def _is_unusable(outcome: Outcome, job: Job, stop: int) -> bool:
    """Whether the header itself is at fault, or its lines drew a remark, which it would lose."""
    lines = set(job.text[:stop].splitlines())
    diagnostics = log.parse(outcome.log)
    errors = [each.message for each in diagnostics if each.is_error]
    if outcome.failure and (not errors or re.search(r"\.pch|PCH", "".join(errors))):
        return True
    return any(
        each.file == job.name and each.excerpt and each.excerpt[0] in lines for each in diagnostics
    )


def _make(job: Job, stop: int, key: _Key) -> Outcome:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="cudawrap-") as folder:
        outcome = _run(job, f"--create-pch={folder}/header.pch", stop=stop)
        if os.path.exists(f"{folder}/header.pch"):
            _keep(key, _File(f"{folder}/header.pch"))
        else:
            _give_up(key)
    return outcome


def _with_header(job: Job) -> Outcome | None:
    ours = (search_path.STAND_INS, *libraries.header_folders())
    folders = [path for path in search_path.user_folders(job.flags, job.folder) if path not in ours]
    if (stop := _stop(job, folders)) is None or not (key := _key(job, stop, folders)):
        return None
    with _lock:
        file = _files.pop(key, None)
    if file:
        outcome = _run(job, file.flag(), stop=stop)
        if not _REMARK.search(outcome.log):  # else another server made it
            _keep(key, file)
    elif _is_worth_making(key):
        outcome = _make(job, stop, key)
    else:
        return None
    if _is_unusable(outcome, job, stop):
        _give_up(key)
        return None
    return _without_remarks(outcome)


def nvrtc(job: Job) -> Outcome:
    with contextlib.suppress(OSError):  # no room for the file, or a folder that can't be listed
        if outcome := _with_header(job):
            return outcome
    return _run(job)


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)
