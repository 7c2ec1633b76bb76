"""Turns the places that line information names into comments that quote the source."""

import linecache
import os
from collections.abc import Sequence

from cudawrap._compiler.base import source_files
from cudawrap._compiler.records import Recipe

Place = tuple[str, int]  # a path, and a line in it
_LONGEST_QUOTE = 200


class SourceLines:
    def __init__(self, recipe: Recipe) -> None:
        self.folder = recipe.folder
        self._files = {path: (path, data.splitlines()) for path, data in recipe.headers.items()}
        for source in recipe.sources:
            if source.kind in ("cuda", "nvvm"):
                file = source.name, source.data.splitlines()
                self._files[source_files.own_path(source, self.folder)] = file
                self._files[_copy_name(str(source_files.copy_path(source)))] = file
        self._last: Place | None = None

    def _users_file(self, path: str) -> tuple[str, list[bytes]] | None:
        return self._files.get(path) or self._files.get(_copy_name(path))

    def _quote(self, path: str, line: int) -> str:
        if file := self._users_file(path):
            path, text = file[0], b"".join(file[1][line - 1 : line]).decode(errors="replace")
        else:
            text = linecache.getline(path, line) if os.path.isfile(path) else ""
        quote = f"// {os.path.basename(path)}:{line}:  {text.strip()[:_LONGEST_QUOTE]}"
        return " ".join(quote.splitlines()).rstrip()

    def comment(self, places: Sequence[Place]) -> str:
        """A line for the code that follows; none if its place is that of the code before.

        Inlined code has several places, the innermost first. The user's own is the one shown.
        """
        places = [place for place in places if place[1]]
        users = [place for place in places if self._users_file(place[0])]
        chosen = users[0] if users else places[-1] if places else self._last
        is_new, self._last = chosen != self._last, chosen
        return f"{self._quote(*chosen)}\n" if chosen and is_new else ""


def _copy_name(path: str) -> str:
    """Without the cache folder, since a pickle may come from a machine with another one."""
    return "/".join(path.split("/")[-2:])
