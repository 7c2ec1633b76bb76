"""Times the installed cudawrap beside an older build of it, in one process.

Two copies of each build take turns. The difference between a build's own copies is the noise.
"""

import argparse
import compileall
import contextlib
import gc
import importlib
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from compared_work import PARTS

import cudawrap

LEAST_ROUNDS = 15


def take_modules():
    names = [name for name in sys.modules if name.partition(".")[0] == "cudawrap"]
    return {name: sys.modules.pop(name) for name in names}


class Build:
    """A copy of the package, since the loader gives each file of the extension its own state."""

    def __init__(self, package, folder):
        shutil.copytree(package, folder / "cudawrap")
        compileall.compile_dir(folder, quiet=1)
        self.modules = {}
        with mock.patch.object(sys, "path", [str(folder), *sys.path]), self:
            self.cw = importlib.import_module("cudawrap")

    # The package imports most of itself late and by name, so its modules must then be in place.
    def __enter__(self):
        self.displaced = take_modules()
        sys.modules.update(self.modules)

    def __exit__(self, *error):
        self.modules = take_modules()
        sys.modules.update(self.displaced)


def timed_rounds(builds, row, seconds):
    """Each round's times, in the order of the builds."""
    blocks, works = [row(build.cw) for build in builds], []
    for build, block in zip(builds, blocks, strict=True):
        with build:
            works.append(block.__enter__())
            works[-1]()
    rounds, chance, end = [], random.Random(0), time.monotonic() + seconds
    while len(rounds) < LEAST_ROUNDS or time.monotonic() < end:
        rounds.append([0.0] * len(builds))
        # Shuffled, since a turn is quicker or slower for what ran just before it.
        for which in chance.sample(range(len(builds)), len(builds)):
            with builds[which]:
                rounds[-1][which] = works[which]()
    for build, block in zip(builds, blocks, strict=True):
        with build:
            block.__exit__(None, None, None)
    gc.collect()
    return rounds


def summary(rounds):
    old = statistics.median((a + b) / 2 for a, b, _, _ in rounds)
    ratio = statistics.median((c + d) / (a + b) for a, b, c, d in rounds)
    old_noise = statistics.median(b / a for a, b, _, _ in rounds) - 1
    new_noise = statistics.median(d / c for _, _, c, d in rounds) - 1
    return f"{old * 1e6:,.2f} µs | {ratio:.3f}× | {old_noise:+.1%}, {new_noise:+.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("older", type=Path, help="the folder that the older build is installed in")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--seconds", type=float, default=2, help="the least time for each row")
    options = parser.parse_args()
    older, installed = options.older / "cudawrap", Path(cudawrap.__file__).parent
    if not any(older.glob("_core.*.so")):
        parser.error(f"{options.older} holds no built cudawrap")

    # A collection walks the objects of all the builds, and would be charged to one.
    gc.disable()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(mock.patch.dict(os.environ, CUDAWRAP_CACHE_DIR=str(folder / "cache")))
        packages = [older, older, installed, installed]
        builds = [Build(package, folder / str(i)) for i, package in enumerate(packages)]
        print("| work | older | time beside that | noise of each | rounds |\n|---|---|---|---|---|")
        for part in options.only:
            for title, row in PARTS[part].items():
                rounds = timed_rounds(builds, row, options.seconds)
                print(f"| {title} | {summary(rounds)} | {len(rounds)} |", flush=True)


if __name__ == "__main__":
    main()
