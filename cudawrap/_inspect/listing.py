"""PTX or machine code as a str that a notebook highlights."""

import re
from html import escape
from typing import Any

_MOST_LINES_SHOWN = 5000
# The two languages are alike enough for one pattern. The colours suit light and dark themes.
_TOKEN = re.compile(
    r"""(?P<source>^//\ [^\n]*:\d+:[^\n]*)
    |(?P<comment>//[^\n]*|/\*[^\n]*?\*/)
    |(?P<register>%[\w.]+|\b(?:U?[RP](?:\d+|[ZT])|B\d+|SR_[\w.]+)\b)
    |(?P<instruction>(?:(?<=^\t)|(?<=\ ))(?:[a-z][\w.:]+(?=\ ?\t|;)
        |[A-Z][A-Z\d_]+(?:\.\w+)*(?=[\ ;])))
    |(?P<directive>(?<![\w$])\.[a-z]\w*)
    |(?P<number>(?<![\w$])\d[\w.]*)
    |[\w$]+|[^\w\s]""",
    re.M | re.X,
)
_STYLES = {
    "source": "color:#2e9444;font-weight:bold",
    "comment": "color:#888",
    "register": "color:#b5701a",
    "instruction": "color:#2f7fd9;font-weight:bold",
    "directive": "color:#9a5fd0",
    "number": "color:#15929c",
}


def _highlight(token: re.Match[str]) -> str:
    text = escape(token[0])
    return f'<span style="{_STYLES[token.lastgroup]}">{text}</span>' if token.lastgroup else text


class Listing(str):
    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        lines = self.split("\n")
        code = _TOKEN.sub(_highlight, "\n".join(lines[:_MOST_LINES_SHOWN]))
        if (hidden := len(lines) - 1 - _MOST_LINES_SHOWN) > 0:
            code += f"\n... and {hidden:,} more lines, which print() shows"
        return f'<pre style="max-height:40em;overflow:auto;white-space:pre">{code}</pre>'
