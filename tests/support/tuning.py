"""Forcing a route for transfers."""

from contextlib import contextmanager

from cudawrap import _core


@contextmanager
def tuned(**tuning):
    _core._tune_transfers(**tuning)
    try:
        yield
    finally:
        _core._tune_transfers()
