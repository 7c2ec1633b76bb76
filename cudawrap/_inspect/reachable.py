"""Finds what a kernel uses, directly or not."""

from collections.abc import Iterable, Mapping


def reachable(start: str, uses: Mapping[str, Iterable[str]]) -> list[str]:
    """`start`, and then the keys of `uses` that it leads to, the nearest first."""
    found, seen = [start], {start}
    for name in found:
        for used in uses[name]:
            if used in uses and used not in seen:
                seen.add(used)
                found.append(used)
    return found
