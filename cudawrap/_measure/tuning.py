"""`tune`."""

import contextlib
import functools
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cudawrap import _core
from cudawrap._measure import stored_trials
from cudawrap._measure.call import REFUSALS, Call
from cudawrap._measure.compare import Tolerance
from cudawrap._measure.results import Tuning, ranked
from cudawrap._measure.trials import Trials
from cudawrap._measure.variants import Variant, combinations, make_variants


def _binder(args: object) -> Callable[[_core.Launch], Call]:
    if isinstance(args, Mapping) and all(isinstance(name, str) for name in args):
        return functools.partial(Call, args=(), keywords=dict(args))
    if isinstance(args, tuple | list):
        return functools.partial(Call, args=tuple(args), keywords={})
    raise TypeError(
        "args must be the kernel's arguments as a tuple, such as (x,), or as a dict of keywords, "
        f"not {type(args).__name__}"
    )


def _tolerance(**given: float) -> Tolerance:
    for name, value in given.items():
        if not isinstance(value, numbers.Real) or not value >= 0:
            raise ValueError(f"{name} must be a number that is not negative, not {value!r}")
    return Tolerance(**{name: float(value) for name, value in given.items()})


def _first_call(variants: list[Variant], bind: Callable[[_core.Launch], Call]) -> Call | None:
    for _, launch in variants:
        with contextlib.suppress(*REFUSALS):  # its trial will say why
            if isinstance(launch, _core.Launch):
                return bind(launch)
    return None


def tune(
    make_launch: Callable[..., _core.Launch],
    space: Mapping[str, Iterable[Any]],
    args: Sequence[Any] | Mapping[str, Any],
    *,
    rtol: float = 1e-5,
    atol: float = 0,
    cache: bool = True,
) -> Tuning:
    """Finds the fastest `make_launch(**params)` on `args`, over all combinations of `space`.

    `space` is a dict of lists, and `make_launch` is called from several threads at once. The
    reference is the first combination that runs; one that fails, or whose output is not the
    reference's within `rtol` and `atol`, can't win. The arguments keep their values.

    The result has the winner's `launch` and `params`, and `trials`, each with `params`, `timing`
    and `error`. It is kept on disk, so that the same tuning later times nothing.
    """
    if not callable(make_launch) or isinstance(make_launch, _core.Launch | _core.Kernel):
        raise TypeError(
            "make_launch must be a function, such as lambda b: kernel.forall(n, block=b)"
        )
    bind, tolerance = _binder(args), _tolerance(rtol=rtol, atol=atol)
    variants = make_variants(make_launch, combinations(space))
    call = _first_call(variants, bind) if cache else None
    key = call and stored_trials.key_of(variants, args, call, tolerance)
    del call  # with its copies of NumPy arguments
    trials = stored = stored_trials.load(key, variants) if key else None
    if not trials:
        runner = Trials(bind, tolerance)
        trials = runner.run(variants)
        if key and not runner.ran_out_of_memory:
            stored_trials.store(key, trials)
    params, launch = variants[ranked(trials)[0]]
    assert isinstance(launch, _core.Launch)
    return Tuning(launch, params, trials, bool(stored))


tune.__module__ = "cudawrap"
