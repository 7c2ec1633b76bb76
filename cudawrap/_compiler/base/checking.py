"""Decides whether a module gets checks."""

import os
from collections.abc import Sequence

from cudawrap._compiler.base.options import IF_POSSIBLE
from cudawrap._compiler.base.sources import Source
from cudawrap._errors import CompileError

MARKER = "__cudawrap_checked"  # a variable that checked code is recognised by
_KINDS_WITH_PTX = ("cuda", "nvvm", "bitcode", "ptx")


def wants_checks(given: bool | str | None, sources: Sequence[Source]) -> bool | str:
    """`given` is the option `check`, which the environment only supplies a default for."""
    for source in sources:
        if source.kind in ("ptx", "cubin") and MARKER.encode() in source.data:
            raise CompileError(
                f"{source.name} comes from a module with checks, which only that module can "
                "launch. Pickle the module, or take the code from one compiled with check=False."
            )
    if given is None:
        given = os.environ.get("CUDAWRAP_CHECK", "") not in ("", "0") and IF_POSSIBLE
    binary = next((source for source in sources if source.kind not in _KINDS_WITH_PTX), None)
    if binary and given and given != IF_POSSIBLE:
        raise CompileError(
            f"check=True adds its checks to PTX, but {binary.name} is a compiled {binary.kind}; "
            "pass its source or its PTX instead"
        )
    return not binary and given
