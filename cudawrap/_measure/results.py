"""What `tune` gives, and how it looks."""

import functools
from dataclasses import dataclass
from typing import Any

from cudawrap import _core, _html
from cudawrap._measure.plot import bar_chart
from cudawrap._measure.timing import Timing, time_text

_MOST_PRINTED, _MOST_PLOTTED, _MOST_IN_TABLE = 10, 24, 500
_LONGEST_NOTE = 200


@dataclass(frozen=True)
class Trial:
    """One combination that `tune` tried.

    Attributes:
        params: The keywords that `make_launch` was given.
        timing: Its time, or None if it is ruled out.
        error: What rules it out, or None.
    """

    params: dict[str, Any]
    timing: Timing | None
    error: str | None


def params_text(params: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in params.items())


def ranked(trials: list[Trial]) -> list[int]:
    """The trials' positions: the fastest first, and the failed ones last."""
    medians = [trial.timing.median_ms if trial.timing else float("inf") for trial in trials]
    return sorted(range(len(trials)), key=medians.__getitem__)


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` found.

    Attributes:
        launch: The fastest variant.
        params: The keywords that made it.
        trials: Every combination, in the order of the space.
    """

    launch: _core.Launch
    params: dict[str, Any]
    trials: list[Trial]
    _was_cached: bool

    @functools.cached_property
    def _reference(self) -> int:
        return next(position for position, trial in enumerate(self.trials) if trial.timing)

    def _speed(self, timing: Timing) -> str:
        reference = self.trials[self._reference].timing
        assert reference
        return f"{reference.median_ms / timing.median_ms:.2f}×"

    def _title(self) -> str:
        failed = sum(trial.error is not None for trial in self.trials)
        notes = f", {failed} ruled out" * bool(failed) + ", from the cache" * self._was_cached
        return f"Best of {len(self.trials)}{notes}: {params_text(self.params)}"

    def _header(self) -> list[str]:
        return [*self.params, "median", "speed", "runs", "note"]

    def _row(self, position: int) -> list[str]:
        trial = self.trials[position]
        values = [str(value) for value in trial.params.values()]
        if timing := trial.timing:
            figures = time_text(timing.median_ms), self._speed(timing), str(len(timing.samples_ms))
            return [*values, *figures, "the reference" * (position == self._reference)]
        return [*values, "", "", "", str(trial.error).partition("\n")[0][:_LONGEST_NOTE]]

    def _shown(self, most: int) -> list[int]:
        """The fastest, and then the reference wherever it ranks."""
        return list(dict.fromkeys([*ranked(self.trials)[:most], self._reference]))

    def _omission(self, shown: list[int]) -> str:
        left_out = len(self.trials) - len(shown)
        return f"... and {left_out} more in .trials" if left_out else ""

    def __repr__(self) -> str:
        shown = self._shown(_MOST_PRINTED)
        rows = [self._header(), *map(self._row, shown)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([self._title(), *lines, self._omission(shown)]).rstrip()

    def _repr_html_(self) -> str:
        bars = [
            (params_text(trial.params), trial.timing.median_ms, position == self._reference)
            for position in self._shown(_MOST_PLOTTED)
            if (trial := self.trials[position]).timing
        ]
        shown = self._shown(_MOST_IN_TABLE)
        table = _html.table(self._title(), self._header(), map(self._row, shown))
        return (
            f'<div style="max-height:26em;overflow:auto">{table}{self._omission(shown)}</div>'
            + bar_chart(bars)
        )
