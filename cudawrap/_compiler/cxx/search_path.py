"""Where an #include is looked for: the user's folders, our stand-ins, then the toolkit's."""

import importlib
import os
from collections.abc import Sequence

from cudawrap._compiler.child import libraries
from cudawrap._compiler.cxx import includes

STAND_INS = os.path.join(os.path.dirname(__file__), "headers")


def user_folders(flags: Sequence[str], folder: str) -> list[str]:
    return [os.path.join(folder, path) for path in includes.folder_flags(flags)[0]]


def split_off_toolkits(flags: Sequence[str], folder: str) -> tuple[list[str], list[str]]:
    """The flags without the folders of a CUDA toolkit, and those folders.

    Their headers are not the user's own: they are not edited, and our stand-ins come first.
    """
    folders, others = includes.folder_flags(flags)
    signs = ("cuda_runtime.h", "cuda/std/version")
    toolkits = [
        path
        for path in folders
        if any(os.path.isfile(os.path.join(folder, path, sign)) for sign in signs)
    ]
    return [*others, *(f"-I{path}" for path in folders if path not in toolkits)], toolkits


def holds(folders: Sequence[str], name: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for folder in folders)


def curand_folders() -> list[str]:
    """cuRAND has a wheel of its own, which in CUDA 12 has a folder of its own."""
    if holds(libraries.header_folders(), "curand_kernel.h"):
        return []
    found = importlib.import_module("cuda.pathfinder").find_nvidia_header_directory("curand")
    return [found] if found else []
