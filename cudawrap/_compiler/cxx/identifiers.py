"""Spells names that are not ASCII so that NVRTC, PTX and the driver take them."""

import re

_ESCAPE = re.compile(r"_cwu([0-9a-f]{2,6})_")


def escaped(name: str) -> str:
    return re.sub(r"[^\0-\x7f]", lambda found: f"_cwu{ord(found[0]):x}_", name)


def unescaped(text: str) -> str:
    """The text with each name as its author wrote it."""
    return _ESCAPE.sub(lambda found: chr(min(int(found[1], 16), 0x10FFFF)), text)
