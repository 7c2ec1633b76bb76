"""Running work on several threads at once."""

import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

THREADS = 4


def together(work, count=THREADS):
    """Runs work(i) on as many new threads, started at the same moment and outside all blocks."""
    barrier = threading.Barrier(count)

    def run(i):
        barrier.wait()
        return contextvars.Context().run(work, i)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))
