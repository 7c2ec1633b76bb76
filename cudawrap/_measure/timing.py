"""What a benchmark gives."""

import statistics
from dataclasses import dataclass

from cudawrap import _html


def time_text(ms: float) -> str:
    amount, unit = (ms * 1e3, "µs") if ms < 1 else (ms, "ms") if ms < 1e3 else (ms / 1e3, "s")
    return f"{amount:.{2 if amount < 10 else 1 if amount < 100 else 0}f} {unit}"


def _rate_text(bytes_per_second: float) -> str:
    gigabytes = bytes_per_second / 1e9
    return f"{gigabytes:,.0f} GB/s" if gigabytes >= 100 else f"{gigabytes:.3g} GB/s"


@dataclass(frozen=True, repr=False)
class Timing:
    """A kernel's time on the GPU, from `launch.benchmark`.

    Attributes:
        samples_ms: The milliseconds of each run.
    """

    __module__ = "cudawrap"

    samples_ms: tuple[float, ...]
    _kernel: str
    _bytes: int  # of the arguments, each counted once
    _peak: float  # bytes a second that the device's memory can move; 0 if it does not say
    _cold: bool

    @property
    def median_ms(self) -> float:
        """The middle run's milliseconds: the figure to compare."""
        return statistics.median(self.samples_ms)

    @property
    def min_ms(self) -> float:
        """The fastest run's milliseconds."""
        return min(self.samples_ms)

    def _runs_text(self) -> str:
        count = len(self.samples_ms)
        return f"{count} {'cold ' * self._cold}run{'s' * (count > 1)}"

    def _bandwidth_text(self) -> str:
        if not self._bytes:
            return ""
        rate = self._bytes / self.median_ms * 1e3
        if not self._peak:
            return _rate_text(rate)
        return f"{_rate_text(rate)}, {rate / self._peak:.0%} of the peak {_rate_text(self._peak)}"

    def __repr__(self) -> str:
        text = (
            f"{self._kernel}: {time_text(self.median_ms)} "
            f"(median of {self._runs_text()}, min {time_text(self.min_ms)})"
        )
        if bandwidth := self._bandwidth_text():
            text += f"; {_html.size_text(self._bytes)} of arguments at {bandwidth}"
        return text

    def _repr_html_(self) -> str:
        facts = {
            "median": time_text(self.median_ms),
            "min": time_text(self.min_ms),
            "from": self._runs_text(),
        }
        if bandwidth := self._bandwidth_text():
            facts |= {"arguments": _html.size_text(self._bytes), "their bandwidth": bandwidth}
        return _html.table(self._kernel, list(facts), [list(facts.values())])
