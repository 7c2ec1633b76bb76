"""Decides whether a module gets checks."""

import os
from collections.abc import Sequence

from cudawrap._compiler.base.sources import Source
from cudawrap._errors import CompileError

MARKER = "__cudawrap_checked"  # a variable that checked code is recognised by


def wants_checks(given: bool | None, sources: Sequence[Source]) -> bool:
    """`given` is the option `check`, which the environment only supplies a default for."""
    for source in sources:
        if source.kind in ("ptx", "cubin") and MARKER.encode() in source.data:
            raise CompileError(
                f"{source.name} comes from a module with checks, which only that module can "
                "launch. Pickle the module, or take the code from one compiled with check=False."
            )
    binary = next((source for source in sources if source.kind in ("cubin", "fatbin")), None)
    if given and binary:
        raise CompileError(
            f"check=True adds its checks to PTX, but {binary.name} is a {binary.kind}; pass its "
            "source or its PTX instead"
        )
    if given is None:
        return not binary and os.environ.get("CUDAWRAP_CHECK", "") not in ("", "0")
    return given
