"""The checked module of faulty.cu."""

import functools
from pathlib import Path

import cudawrap as cw

PATH = Path(__file__).with_name("faulty.cu")


@functools.cache
def module():
    return cw.compile(PATH, check=True)


def line_of(word):
    lines = PATH.read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if line.endswith(f"// {word}"))
