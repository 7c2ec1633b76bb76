"""Loaded into every Python under AddressSanitizer: a fork first waits until other threads sleep.

GCC's runtime does not lock its allocator around a fork, as glibc does, so the child hangs if
another thread was inside it.
"""

import _thread
import os
import time

PATIENCE_SECONDS = 2


def is_asleep(thread):
    try:
        with open(f"/proc/self/task/{thread}/stat", "rb") as numbers:
            return numbers.read().rpartition(b")")[2].split()[0] == b"S"
    except OSError:  # it has ended
        return True


def wait_for_other_threads():
    own, end = str(_thread.get_native_id()), time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < end:
        time.sleep(0.005)  # first, since a thread that waits for the GIL sleeps too
        if all(is_asleep(thread) for thread in os.listdir("/proc/self/task") if thread != own):
            return


os.register_at_fork(before=wait_for_other_threads)
