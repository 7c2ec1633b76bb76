"""Tables for a notebook, and how devices and arrays look there."""

from collections.abc import Iterable, Sequence
from html import escape

from cudawrap import _core

# Without these classes a notebook typesets whatever stands between two dollar signs.
NO_MATH = "tex2jax_ignore mathjax_ignore"
_CELL = "text-align:left;padding:2px 10px"
_LONGEST_FIGURE = 12  # letters; a number stays on one line with its unit


def size_text(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object], style: str = "") -> str:
        inner = ""
        for text in map(str, cells):
            unbroken = ";white-space:nowrap" * (len(text) <= _LONGEST_FIGURE)
            inner += f'<{tag} style="{_CELL}{style}{unbroken}">{escape(text)}</{tag}>'
        return f"<tr>{inner}</tr>"

    body = "".join(line("td", row, ";font-family:monospace") for row in rows)
    return (
        f'<div class="{NO_MATH}"><b>{escape(title)}</b>'
        '<table style="margin-left:0;table-layout:auto">'
        f"<thead>{line('th', header)}</thead><tbody>{body}</tbody></table></div>"
    )


def device_html(device: _core.Device) -> str:
    properties = device.properties
    facts = {
        "compute capability": "{}.{}".format(*device.compute_capability),
        "memory": size_text(device.total_memory),
        "multiprocessors": properties.multiprocessor_count,
        "threads per block": properties.max_threads_per_block,
    }
    return table(device.name, list(facts), [list(facts.values())])


def array_html(array: _core.Array) -> str:
    """Describes the array without touching its data."""
    facts = {
        "shape": array.shape,
        "dtype": array.dtype,
        "size": size_text(array.nbytes),
        "memory": array.memory,
        "device": array.device.name,
    }
    if not array.c_contiguous:
        facts["strides"] = array.strides
    return table(
        "Array" if array.writeable else "Array, read-only", list(facts), [list(facts.values())]
    )


def folded(title: str, text: str) -> str:
    return f"<details><summary>{escape(title)}</summary><pre>{escape(text)}</pre></details>"
