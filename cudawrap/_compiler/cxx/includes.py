"""Records the user's header files that C++ may read, so that a rebuild reads the same ones."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.records import Recipe

# Conditions and comments are not evaluated: a file too many only costs a needless recompile.
_INCLUDE = re.compile(
    rb'(?:#(?:\s|/\*[^*]*\*/)*include(?:_next)?\b|__has_include\s*\()[ \t]*(?:["<]([^"<>\n]+)[">])?'
)
_MACRO_OF_A_NAME = re.compile(rb'#[ \t]*define[ \t]+\w+[ \t]+["<]([^">\n]+)[">]')
_ABSOLUTE_NAME = re.compile(rb'(?<=["<])/[^">\n]+(?=[">])')
_FOLDER_FLAG = re.compile(r"(?:-I|--?include-path)[= ]*(.*)")
_FILE_FLAG = re.compile(r"(?:-include|--?pre-include)(?!-path)[= ]*(.*)")
_MACRO_FLAG = re.compile(r"(?:-D|--?define-macro)[= ]*(.*)")


def _split(pattern: re.Pattern[str], flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The value of each flag that matches, whether joined to it or next in the list; the rest."""
    values, others, remaining = [], [], iter(flags)
    for flag in remaining:
        if found := pattern.fullmatch(flag):
            values.append((found[1] or next(remaining, "")).strip('" '))
        else:
            others.append(flag)
    return values, others


def _values(pattern: re.Pattern[str], flags: Sequence[str]) -> list[str]:
    return _split(pattern, flags)[0]


def folder_flags(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders that -I names, and the other flags."""
    return _split(_FOLDER_FLAG, flags)


def file_flags(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that -include names, and the other flags."""
    return _split(_FILE_FLAG, flags)


def defined_macros(flags: Sequence[str]) -> list[str]:
    """Each `NAME=value` that -D gives."""
    return _values(_MACRO_FLAG, flags)


def _joined(text: bytes) -> bytes:
    return text.replace(b"\\\n", b"")


def _cxx_sources(recipe: Recipe) -> list[Source]:
    return [source for source in recipe.sources if source.kind == "cuda"]


def is_uncertain(recipe: Recipe) -> bool:
    """Whether a macro names a header, so that the record may lack it."""
    texts = [*(source.data for source in _cxx_sources(recipe)), *recipe.headers.values()]
    return any(b"" in _INCLUDE.findall(_joined(text)) for text in texts)


def read_headers(recipe: Recipe) -> dict[str, bytes]:
    """The contents of each file, as it is now, by its absolute path."""
    if not (sources := _cxx_sources(recipe)):
        return {}
    from pathlib import Path  # slow, and this module is imported before the first server starts

    start, flags = Path(recipe.folder), recipe.options.flags
    pending = [((start / source.name).parent, source.data) for source in sources]
    forced = [os.fsencode(name) for name in _values(_FILE_FLAG, flags)]
    search = [start, *(start / path for path in _values(_FOLDER_FLAG, flags))]
    search += [here for here, _ in pending]
    pending += [(start, b'#include "%s"' % name) for name in forced]
    guesses = {
        os.fsencode(value.partition("=")[2].strip('"<>')) for value in _values(_MACRO_FLAG, flags)
    }
    computed: set[Path] = set()  # the folders of files in which a macro names a header
    files: dict[str, bytes] = {}

    def look_for(name: bytes, here: Path) -> None:
        for path in (place / os.fsdecode(name) for place in (here, *search)):
            with contextlib.suppress(OSError):  # the compiler will say so, if it matters
                if (key := os.path.normpath(path)) not in files and path.is_file():
                    files[key] = path.read_bytes()
                    pending.append((path.parent, files[key]))

    while pending:
        here, text = pending.pop()
        joined = _joined(text)
        guesses.update(_MACRO_OF_A_NAME.findall(joined))
        for name in _INCLUDE.findall(joined):
            if name:
                look_for(name, here)
            else:
                computed.add(here)
        if not pending:
            for here in sorted(computed):
                for name in sorted(guesses):
                    look_for(name, here)
    return files


@contextlib.contextmanager
def relocated(recipe: Recipe) -> Iterator[Recipe]:
    """The recipe as it would be under a new root folder that holds only the recorded headers."""
    import tempfile
    from pathlib import Path

    given = recipe.options.flags
    folders = _values(_FOLDER_FLAG, given)
    paths = folders + _values(_FILE_FLAG, given)
    with tempfile.TemporaryDirectory(prefix="cudawrap-") as root:

        def move(path: str) -> str:
            return root + os.path.normpath(path) if os.path.isabs(path) else path

        def move_name(found: re.Match[bytes]) -> bytes:
            name = os.fsdecode(found[0])
            return os.fsencode(move(name) if os.path.normpath(name) in recipe.headers else name)

        def move_names(text: bytes) -> bytes:
            return _ABSOLUTE_NAME.sub(move_name, text)

        def move_flag(flag: str) -> str:
            found = re.fullmatch(r'(-I|-[-a-z]+|)[= "]*(/.*?)[ "]*', flag)
            if found and found[2] in paths:
                return flag.replace(found[2], move(found[2]))
            return os.fsdecode(move_names(os.fsencode(flag)))

        for path, text in recipe.headers.items():
            Path(move(path)).parent.mkdir(parents=True, exist_ok=True)
            Path(move(path)).write_bytes(move_names(text))
        sources = tuple(
            source._replace(name=move(source.name), data=move_names(source.data))
            if source.kind == "cuda"
            else source
            for source in recipe.sources
        )
        # A path such as "../common.h" leads through folders that may hold no header.
        places = [os.path.dirname(source.name) for source in recipe.sources]
        for place in (".", *places, *folders):
            with contextlib.suppress(OSError):
                os.makedirs(move(os.path.join(recipe.folder, place)), exist_ok=True)
        options = recipe.options._replace(flags=tuple(map(move_flag, given)))
        yield recipe._replace(sources=sources, options=options, folder=move(recipe.folder))
