"""Splits the bracketed lists that IR, PTX and C++ all write."""

import re

_TOKEN = re.compile(r'"[^"]*"|[][(){}<>,]')


def split_group(text: str, start: int) -> tuple[list[str], int]:
    """The items inside the bracket that opens at `start`, and the position after its close."""
    items, depth, begin = [], 0, start + 1
    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        depth += (mark in "([{<") - (mark in ")]}>")
        if depth == 0 or (depth == 1 and mark == ","):
            items.append(text[begin : token.start()].strip())
            begin = token.end()
        if depth == 0:
            return [item for item in items if item], token.end()
    return items, len(text)


def split_call(text: str) -> tuple[str, list[str] | None]:
    """`f<int>(a, b)` as ("f<int>", ["a", "b"]); without a final list, the text and None."""
    depth = 0
    for position in range(len(text) - 1, -1, -1) if text.endswith(")") else ():
        depth += (text[position] == ")") - (text[position] == "(")
        if depth == 0:
            return text[:position].strip(), split_group(text, position)[0]
    return text, None
