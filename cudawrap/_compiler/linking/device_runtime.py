"""The library behind launches and runtime calls in device code, libcudadevrt.a."""

import re
from collections.abc import Iterable
from pathlib import Path

from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._errors import CompileError

_NAME = "libcudadevrt.a"
_MISSED = re.compile(r"Undefined reference to '(?:__)?cuda[A-Z]")
_OWN_SYMBOL = re.compile(r"__nv_static_\w*cuda_device_runtime_cu_|cudartError")


def is_missed(link_log: str, linked: Iterable[Source]) -> bool:
    return bool(_MISSED.search(link_log)) and not any(each.name.endswith(_NAME) for each in linked)


def owns(symbol: str) -> bool:
    return bool(_OWN_SYMBOL.match(symbol))


def archive() -> Source:
    """It lies beside the runtime's headers, in wheels and toolkits alike."""
    root = Path(libraries.locate("cudart").path).parent
    for pattern in (f"lib*/{_NAME}", f"lib/*/{_NAME}"):
        for path in root.glob(pattern):
            return Source(str(path), "archive", path.read_bytes())
    raise CompileError(
        f"device code calls the CUDA runtime, but {root} has no {_NAME}. Pass its Path as one more "
        "source, or install cudawrap's extra `cu13` or `cu12`."
    )
