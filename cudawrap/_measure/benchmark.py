"""`Launch.benchmark`."""

from typing import Any

from cudawrap import _core
from cudawrap._measure.call import Call
from cudawrap._measure.sampler import Sampler
from cudawrap._measure.saved_values import SavedValues
from cudawrap._measure.timing import Timing

WARM_UP_SECONDS = 0.025  # an idle GPU raises its clocks meanwhile
_SECONDS, _MOST_RUNS = 0.1, 200
_FEWEST_RUNS, _SECONDS_FOR_FEWEST = 5, 3.0


def benchmark(
    launch: _core.Launch, args: tuple[Any, ...], keywords: dict[str, Any] | None
) -> Timing:
    keywords = dict(keywords or {})
    cold = keywords.pop("cold", False)
    if cold not in (True, False):
        raise TypeError(f"cold must be True or False, not {cold!r}")
    call = Call(launch, args, keywords)
    with SavedValues(call.written.values(), call.stream) as saved:
        sampler = Sampler(call, saved.restore, bool(cold))
        sampler.warm_up(WARM_UP_SECONDS)
        sampler.sample(1, _FEWEST_RUNS, _SECONDS_FOR_FEWEST)
        sampler.sample(0, _MOST_RUNS, _SECONDS)
    return sampler.timing()
