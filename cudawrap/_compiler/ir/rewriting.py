"""What the repairs of IR text share. None of them moves a line."""

import re
from collections.abc import Callable

from cudawrap._compiler.formats.ir_text import NAME

WORD = r"(?<![-\w$.%@!])"
END = r"(?![-\w$.:])"
RESULT = rf"(?P<result>%{NAME}\s*=\s*)?"
# What may follow an instruction's operands: attributes, an alignment and metadata.
TAIL = (
    r"(?P<tail>(?:\s*#\d+|[ \t]+(?:nounwind|convergent|readnone|readonly)\b|\s*,\s*align\s+\d+"
    r"|\s*,\s*![\w.]+\s+!(?:\d+|\{[^}\n]*\}|\w+\([^)\n]*\)))*+)"
)
FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}

Replacement = str | Callable[[re.Match[str]], str]


def rewrite(text: str, pattern: str, replacement: Replacement) -> str:
    """Like re.sub, but leaves strings alone."""

    def replace(found: re.Match[str]) -> str:
        if found["string"]:
            return found[0]
        if isinstance(replacement, str):  # `expand` parses it anew for each match
            new = found.expand(replacement) if "\\" in replacement else replacement
        else:
            new = replacement(found)
        return new + "\n" * (found[0].count("\n") - new.count("\n"))

    return re.sub(rf'{pattern}|(?P<string>"[^"]*")', replace, text)


def replace_intrinsics(text: str, new_callees: dict[str, str]) -> str:
    """Drops the intrinsics' declarations, and calls something else in their place."""
    callee = r"@llvm\.[\w.]++(?=\s*\()"
    text = re.sub(
        rf"(?m)^[ \t]*declare\s[^@\n]*({callee})[^\n]*",
        lambda line: "" if line[1] in new_callees else line[0],
        text,
    )
    return rewrite(text, callee, lambda use: new_callees.get(use[0], use[0]))


def intrinsics_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"@llvm\.[\w.]++(?=\s*\()", text)))
