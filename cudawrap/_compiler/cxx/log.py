"""Reads NVRTC's log, and writes it again."""

import re
from collections.abc import Iterable
from typing import NamedTuple

NAME_MAP = "__nv_name_map"  # the file in which NVRTC looks up the names that it is asked for

_START = re.compile(
    r"(?m)^(?:(\S.*?)\((\d+)\)|(At end of source)): "
    r"((?:catastrophic )?error|warning|remark)( #[\w-]+)?: (.*)"
)
_CHATTER = re.compile(
    r"(?m)^(?:Remark: The warnings can be.*|\d+ (?:catastrophic )?errors? .*detected in.*"
    r"|Compilation terminated\.|Error limit reached\.)$"
)
_MISREAD_AS_VARIABLE = ("is considered a host variable", 'incomplete type "void"')


class Diagnostic(NamedTuple):
    file: str
    line: int
    severity: str
    number: str
    message: str
    context: str  # the lines that follow: mostly the source's line, and a caret

    @property
    def is_error(self) -> bool:
        return self.severity.endswith("error")

    @property
    def quoted_names(self) -> list[str]:
        """Each name in quotes, without its qualifiers and arguments."""
        return re.findall(r'"(?:[\w$:]*::)?([\w$]+)[^"]*"', self.message)

    @property
    def excerpt(self) -> tuple[str, int] | None:
        """The line as NVRTC shows it, and the column of the caret."""
        found = re.search(r"\n  (.*)\n  ([ \t]*)\^$", self.context, re.M)
        return (found[1], len(found[2])) if found else None

    def with_excerpt(self, line: str, column: int) -> "Diagnostic":
        indent = re.sub(r"[^\t]", " ", line[:column])
        shown = f"\n  {line}\n  {indent}^"
        context = re.sub(r"\n  .*\n  [ \t]*\^$", lambda _: shown, self.context, count=1, flags=re.M)
        return self._replace(context=context)

    def __str__(self) -> str:
        place = f"{self.file}({self.line})" if self.line else self.file
        return f"{place}: {self.severity}{self.number}: {self.message}{self.context}"


def parse(log: str) -> list[Diagnostic]:
    log = _CHATTER.sub("", log)
    starts = list(_START.finditer(log))
    ends = [found.start() for found in starts[1:]] + [len(log)]
    return [
        Diagnostic(
            found[1] or found[3],
            int(found[2] or 0),
            found[4],
            found[5] or "",
            found[6],
            log[found.end() : end].rstrip(),
        )
        for found, end in zip(starts, ends, strict=False)
    ]


def preamble(log: str) -> str:
    """What comes before any place in a file is named, such as a warning about a flag."""
    first = _START.search(log)
    return _CHATTER.sub("", log[: first.start() if first else None]).strip()


def errors(log: str) -> list[Diagnostic]:
    """Those in the source and its headers."""
    return [each for each in parse(log) if each.is_error and each.file != NAME_MAP]


def join(diagnostics: Iterable[Diagnostic]) -> str:
    return "\n\n".join(map(str, diagnostics))


def with_unknown_types_named(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """NVRTC reads `void k(Unknown *p)` as a variable, and then faults all of it in turn."""
    kept, pending = [], diagnostics[::-1]
    while pending:
        first = pending.pop()
        misread = [each.message for each in pending[:-3:-1]]
        if not (
            "does not apply here" in first.message
            and len(pending) > 2
            and all(map(str.__contains__, misread, _MISREAD_AS_VARIABLE))
        ):
            kept.append(first)
            continue
        del pending[-2:]
        last = cause = pending.pop()
        if cause.quoted_names:
            cause = cause._replace(message=f"unknown type in the parameter list: {cause.message}")
        kept.append(cause)
        while pending and pending[-1].line <= last.line + 1 and _is_consequence(last, pending[-1]):
            last = pending.pop()
    return kept


def _is_consequence(before: Diagnostic, error: Diagnostic) -> bool:
    return before.message != 'expected a ";"' and "does not apply here" not in error.message
