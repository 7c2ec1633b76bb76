"""Shortens demangled types to what a programmer would write, which is still the same C++ type."""

import re

from cudawrap._compiler.base.brackets import split_group

_DYNAMIC = f"{2**64 - 1}ul"
_STD = "cuda::std::"


def _extent(argument: str) -> str:
    return f"{_STD}dynamic_extent" if argument == _DYNAMIC else argument.removesuffix("ul")


def _extents(spelled: str) -> str:
    index, *sizes = split_group(spelled, spelled.index("<"))[0]
    if set(sizes) == {_DYNAMIC}:
        return f"{_STD}dextents<{index}, {len(sizes)}>"
    return f"{_STD}extents<{', '.join([index, *map(_extent, sizes)])}>"


def shorten(spelled: str) -> str:
    """Leaves out the library's inline namespace, and the default arguments of a span."""
    spelled = re.sub(rf"\b{_STD}__\d+::", _STD, spelled)
    if not (found := re.match(rf"{_STD}(md)?span<", spelled)):
        return spelled
    (element, *rest), end = split_group(spelled, found.end() - 1)
    if element.endswith(" const") and "*" not in element:
        element = f"const {element.removesuffix(' const')}"
    if found[1]:
        rest[0] = _extents(rest[0])
        for default in f"{_STD}default_accessor<", f"{_STD}layout_right":
            if not rest[-1].startswith(default):
                break
            rest.pop()
    else:
        rest = [_extent(size) for size in rest if size != _DYNAMIC]
    return f"{found[0]}{', '.join([element, *rest])}>{spelled[end:]}"
