"""Chooses NVIDIA's CUDA 12 wheels for a CUDA 12 driver, where the search would take CUDA 13's."""

import os

from cudawrap import _core
from cudawrap._compiler.base.memo import memoized
from cudawrap._compiler.child.process import search_path
from cudawrap._errors import Error

_CUDA_12 = {
    "nvvm": "cuda_nvcc/nvvm/lib64/libnvvm.so",
    "libdevice": "cuda_nvcc/nvvm/libdevice/libdevice.10.bc",
    "nvrtc": "cuda_nvrtc/lib/libnvrtc.so.12",
    "nvJitLink": "nvjitlink/lib/libnvJitLink.so.12",
    "cudart": "cuda_runtime/include",
    "nvcc": "cuda_nvcc/include",
    "cccl": "cuda_cccl/include",
}


def _driver_is_for_cuda_12() -> bool:
    try:
        return _core.driver_version() // 1000 == 12
    except Error:
        return False


def _installed(name: str) -> str:
    paths = (os.path.join(folder, "nvidia", name) for folder in search_path())
    return next(filter(os.path.exists, paths), "")


@memoized
def preferred_path(part: str) -> str:
    """Empty if the usual search is to decide."""
    path = _installed(_CUDA_12[part])
    return path if path and _installed("cu13") and _driver_is_for_cuda_12() else ""
