"""What the tests share. Scripts that tests run in a subprocess can import it too."""

import os
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CC = shlex.split(os.environ.get("CC", "cc"))
KERNELS = Path(__file__).with_name("kernels.cu")


def compile_kernels():
    import cudawrap

    return cudawrap.compile(KERNELS)
