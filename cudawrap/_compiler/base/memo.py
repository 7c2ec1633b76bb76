"""`functools.cache`, typed as the function that it wraps, so that calls are still checked."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def memoized(function: Function) -> Function:
    return cast(Function, functools.cache(function))
