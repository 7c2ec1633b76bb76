"""A progress bar for a terminal or a notebook, and silence anywhere else."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import TextIO


def _watched_file() -> TextIO | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return sys.stdout  # a notebook shows standard error as a warning
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None


@contextlib.contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[], object]]:
    """Gives the function that counts one step."""
    if file := _watched_file():
        tqdm = importlib.import_module("tqdm").tqdm  # it has no types
        with tqdm(desc=title, total=total, unit="variant", file=file, leave=False) as bar:
            yield bar.update
    else:
        yield lambda: None
