"""A bar chart of times, as SVG."""

from collections.abc import Sequence
from html import escape

from cudawrap import _html
from cudawrap._measure.timing import time_text

_ROW, _LETTER, _LONGEST_BAR, _GAP = 18, 7.3, 360, 8  # in pixels, for 12-pixel type
_LONGEST_LABEL = 60


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def bar_chart(bars: Sequence[tuple[str, float, bool]]) -> str:
    """Each bar is a label, milliseconds, and whether it is the reference. The first has won."""
    left = round(_LETTER * max(len(_shortened(label)) for label, _, _ in bars)) + _GAP
    longest = max(ms for _, ms, _ in bars)
    shapes = []
    for row, (label, ms, is_reference) in enumerate(bars):
        width = max(round(_LONGEST_BAR * ms / longest), 1)
        colour = "#2e9444" if row == 0 else "#999" if is_reference else "#5b9bd5"
        shapes.append(
            f'<g transform="translate({left},{row * _ROW})"><title>{escape(label)}</title>'
            f'<text x="{-_GAP}" y="13" text-anchor="end">{escape(_shortened(label))}</text>'
            f'<rect y="2" width="{width}" height="{_ROW - 4}" fill="{colour}"/>'
            f'<text x="{width + _GAP}" y="13">{time_text(ms)}{" (reference)" * is_reference}</text>'
            "</g>"
        )
    return (
        f'<div class="{_html.NO_MATH}" style="margin-top:1em;overflow:auto">'
        f'<svg width="{left + _LONGEST_BAR + 170}" height="{len(bars) * _ROW}" role="img" '
        'aria-label="median times" font-family="monospace" font-size="12" fill="currentColor">'
        f"{''.join(shapes)}</svg></div>"
    )
