"""Changes to a file that leave each line where it is, and the way back to the original."""

import bisect
import re

from cudawrap._compiler.cxx.adapting.files import File
from cudawrap._compiler.cxx.syntax.tokens import Directive

# Any other pragma belongs to the code that follows it.
_LASTING_PRAGMAS = ("once", "pack", "push_macro", "pop_macro", "nv_diagnostic")


class Edits:
    def __init__(self, file: File) -> None:
        self.file = file
        self._text = list(file.text)  # blanks only, so offsets stay
        self._replacements: list[tuple[int, int, str]] = []
        self._moves: list[tuple[int, int, int, int]] = []  # each one's new span, and its old one

    def is_blank(self, offset: int) -> bool:
        return self._text[offset] == " "

    def blank(self, start: int, end: int) -> None:
        """Blanks code. Of the directives in it, those that matter beyond it stay."""
        directives = self.file.directives
        index = bisect.bisect(directives, start, key=lambda each: each.span[0])
        if index and start < directives[index - 1].span[1]:
            self._blank_in_directive(start, end)
            return
        while index < len(directives) and directives[index].span[0] < end:
            if _outlasts_its_code(directives[index]):
                self._blank_lines(start, directives[index].span[0])
                start = directives[index].span[1]
            index += 1
        self._blank_lines(start, end)

    def _blank_lines(self, start: int, end: int) -> None:
        self._text[start:end] = re.sub(r"[^\n]", " ", self.file.text[start:end])

    def _blank_in_directive(self, start: int, end: int) -> None:
        """A line can end in a directive only after a backslash, or in a comment."""
        self._blank_lines(start, end)
        for found in re.finditer("\n", self.file.text[start:end]):
            self.insert(start + found.start(), "\\")

    def replace(self, start: int, end: int, text: str) -> None:
        """Within one line."""
        self._replacements.append((start, end, text))

    def insert(self, offset: int, text: str) -> None:
        self.replace(offset, offset, text)

    def apply(self) -> None:
        blanked, pieces, position, length = "".join(self._text), [], 0, 0
        for start, end, text in sorted(self._replacements, key=lambda each: each[:2]):
            if start >= position:
                pieces += [blanked[position:start], text]
                length += start - position + len(text)
                self._moves.append((length - len(text), length, start, end))
                position = end
        self.text = "".join([*pieces, blanked[position:]])
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def original_offset(self, line: int, excerpt: tuple[str, int] | None) -> int | None:
        """Of a place in the edited text. Without a caret in that very line, of its first word."""
        if not 0 < line <= len(self._line_starts):
            return None
        start = self._line_starts[line - 1]
        text = self.text[start : [*self._line_starts[line : line + 1], None][0]].rstrip()
        is_shown = excerpt and len(excerpt[0].rstrip()) == len(text)
        offset = start + (excerpt[1] if excerpt and is_shown else len(text) - len(text.lstrip()))
        index = bisect.bisect(self._moves, offset, key=lambda move: move[0])
        _, new_end, old_start, old_end = self._moves[index - 1] if index else (0, 0, 0, 0)
        return old_start if offset < new_end else old_end + offset - new_end


def _outlasts_its_code(directive: Directive) -> bool:
    if directive.name == "pragma":
        return directive.tokens[2] in _LASTING_PRAGMAS
    return directive.name != "include"
