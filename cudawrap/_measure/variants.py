"""Makes a launch for each combination of a space, in parallel."""

import contextvars
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from cudawrap import _core
from cudawrap._measure.progress import progress
from cudawrap._module import compiles_instances_apart

MAX_COMBINATIONS = 100_000


class Variant(NamedTuple):
    params: dict[str, Any]
    launch: _core.Launch | Exception


def _values(name: object, given: object) -> list[Any]:
    if not isinstance(name, str):
        raise TypeError(f"the keys of space are the names of keywords, not {name!r}")
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"space[{name!r}] must be a list of values, such as [{given!r}]")
    if values := list(itertools.islice(given, MAX_COMBINATIONS + 1)):
        return values
    raise ValueError(f"space[{name!r}] is empty, so there is nothing to try")


def combinations(space: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(space, Mapping):
        raise TypeError(f"space must be a dict of lists, not {type(space).__name__}")
    lists = [_values(name, given) for name, given in space.items()]
    if math.prod(map(len, lists)) > MAX_COMBINATIONS:
        raise ValueError(
            f"space has more than the {MAX_COMBINATIONS:,} combinations that tune tries"
        )
    return [dict(zip(space, values, strict=True)) for values in itertools.product(*lists)]


def _make(make_launch: Callable[..., object], params: dict[str, Any]) -> Variant:
    compiles_instances_apart.set(True)
    try:
        launch = make_launch(**params)
        if not isinstance(launch, _core.Launch):
            raise TypeError(
                "make_launch must return a Launch, such as kernel[grid, block] or "
                f"kernel.forall(n), not {type(launch).__name__}"
            )
    except Exception as error:
        return Variant(params, error)
    return Variant(params, launch)


def make_variants(
    make_launch: Callable[..., object], all_params: list[dict[str, Any]]
) -> list[Variant]:
    """Each thread is inside the caller's `with` blocks, and so compiles for the same device."""
    # As many as a transfer may use, which is a container's share of the CPUs, up to 16.
    pool = ThreadPoolExecutor(max(_core._copy_threads(), 2), "cudawrap-tune")
    variants = []
    try:
        with progress("compiling", len(all_params)) as step:
            for future in [
                pool.submit(contextvars.copy_context().run, _make, make_launch, params)
                for params in all_params
            ]:
                variants.append(future.result())
                step()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C waits for no compile
    return variants
