"""Brings the data layouts that LLVM writes for NVPTX to one of the two that libnvvm takes.

With `short pointers`, as in Triton's IR, those to shared (3), constant (4) and local (5) memory
have 32 bits. libnvvm can do that for shared memory only. A pointer's width matters only where it
lies in memory, so the others are widened unless they do.
"""

import re
from collections.abc import Iterable

_SIZES = (
    "-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16"
    "-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
)
STANDARD = f'target datalayout = "e-p:64:64:64{_SIZES}"'
SHORT_SHARED = f'target datalayout = "e-p:64:64:64-p3:32:32:32{_SIZES}"'
_KNOWN = re.compile(
    r'\btarget\s+datalayout\s*=\s*"(?:e-(?:p:64:64:64-)?((?:p\d+:32:32(?::32)?-)*)'
    rf'(?:i64:64-[^"\n]*n16:32:64|{_SIZES[1:]})|)"'
)
_SHARED = 3


def _short_spaces(text: str) -> set[int]:
    found = _KNOWN.search(text)
    return set(map(int, re.findall(r"p(\d+):", found[1] or ""))) if found else set()


def has_short_shared(texts: Iterable[str]) -> bool:
    """Modules that are compiled together have one layout."""
    return any(_SHARED in _short_spaces(text) for text in texts)


def with_layout(text: str, short_shared: bool) -> str:
    """A layout that is not known to be NVPTX's stays, for libnvvm to judge."""
    layout = SHORT_SHARED if short_shared else STANDARD
    if not re.search(r"\btarget\s+datalayout\b", text):
        return f"{layout} {text}"
    return _KNOWN.sub(lambda found: layout + "\n" * found[0].count("\n"), text)


def misplaced_pointer(text: str, short_shared: bool) -> tuple[int, str] | None:
    """The line and a complaint, if a pointer whose width `with_layout` changes is in memory."""
    changed = (_short_spaces(text) & {3, 4, 5}) ^ ({_SHARED} if short_shared else set())
    if not changed:
        return None
    pointer = rf"addrspace\(([{''.join(map(str, changed))}])\)"
    accessed = r"\b(?:load|store|alloca|getelementptr|xchg|global|constant)\s(?:[a-z]+\s+){0,3}+"
    in_memory = (
        rf"{accessed}(?:(?:[\w%.]+\s+)?|[\[{{<][^\]}}>\n]{{0,999}}?){pointer}"
        rf"|=\s*type\s[^\n]{{0,9999}}?{pointer}"
    )
    if not (found := re.search(in_memory, text)):
        return None
    return text.count("\n", 0, found.end()) + 1, (
        f"a pointer to address space {found[1] or found[2]} is kept in memory, but cannot have the "
        "width that this source's data layout gives it. libnvvm has 32-bit pointers only to shared "
        "memory, and for all the sources or none; keep a generic pointer there"
    )
