"""Checks and times the variants, one after another."""

from collections.abc import Callable

from cudawrap import _core
from cudawrap._errors import DriverError, OutOfMemoryError
from cudawrap._measure.benchmark import WARM_UP_SECONDS
from cudawrap._measure.call import REFUSALS, Call
from cudawrap._measure.compare import Tolerance
from cudawrap._measure.outputs import Reference
from cudawrap._measure.progress import progress
from cudawrap._measure.results import Trial, params_text
from cudawrap._measure.sampler import Sampler
from cudawrap._measure.saved_values import SavedValues
from cudawrap._measure.timing import Timing
from cudawrap._measure.variants import Variant

# A variant is given up if after so many runs its fastest is so many times the best median, and so
# many milliseconds more. A single run may have waited for another process's turn on the GPU.
_ROUNDS = ((1, 2.0, 10.0), (3, 1.5, 0.0005), (7, 1.15, 0.0005))
_SECONDS, _MOST_RUNS = 0.03, 50


def _can_go_on() -> bool:
    """A kernel's fault ends CUDA for the process."""
    try:
        _core.current_stream().synchronize()
    except DriverError:
        return False
    return True


class Trials:
    def __init__(self, bind: Callable[[_core.Launch], Call], tolerance: Tolerance) -> None:
        self._bind, self._tolerance = bind, tolerance
        self._reference: Reference | None = None
        self._best_ms = float("inf")
        self._first_error: Exception | None = None
        self.ran_out_of_memory = False

    def _time(self, sampler: Sampler) -> Timing:
        if not self._reference:
            sampler.warm_up(WARM_UP_SECONDS)
        for runs, factor, noise_ms in _ROUNDS:
            sampler.sample(runs)
            if sampler.timing().min_ms > factor * self._best_ms + noise_ms:
                return sampler.timing()
        sampler.sample(0, _MOST_RUNS, _SECONDS)
        self._best_ms = min(self._best_ms, sampler.timing().median_ms)
        return sampler.timing()

    def _check_and_time(self, variant: Variant, call: Call) -> Trial:
        with SavedValues(call.written.values(), call.stream) as saved:
            reference = self._reference or Reference(call, saved.restore, self._tolerance)
            if self._reference and (objection := reference.objection(call, saved.restore)):
                return Trial(variant.params, None, objection)
            timing = self._time(Sampler(call, saved.restore, cold=False))
        self._reference = reference
        return Trial(variant.params, timing, None)

    def _failed(self, variant: Variant, error: Exception) -> Trial:
        self._first_error = self._first_error or error
        self.ran_out_of_memory |= isinstance(error, OutOfMemoryError)
        return Trial(variant.params, None, f"{type(error).__name__}: {error}")

    def _try(self, variant: Variant) -> Trial:
        if isinstance(variant.launch, Exception):
            return self._failed(variant, variant.launch)
        try:
            return self._check_and_time(variant, self._bind(variant.launch))
        except REFUSALS as error:
            if isinstance(error, DriverError) and not _can_go_on():
                error.add_note(f"tune was running {params_text(variant.params)}")
                raise
            return self._failed(variant, error)

    def run(self, variants: list[Variant]) -> list[Trial]:
        """If no variant runs, the first one's error is raised."""
        trials = []
        with progress("timing", len(variants)) as step:
            for variant in variants:
                trials.append(self._try(variant))
                step()
        if self._first_error and not self._reference:
            self._first_error.add_note(
                f"None of the {len(variants)} combinations ran. This is the error of the first: "
                + params_text(variants[0].params)
            )
            raise self._first_error
        return trials
