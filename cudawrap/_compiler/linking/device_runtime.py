"""The library behind launches and runtime calls in device code, libcudadevrt.a."""

import re
from pathlib import Path

from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._errors import CompileError

NAME = "libcudadevrt.a"
_MISSED = re.compile(r"Undefined reference to '(?:__)?cuda[A-Z]")
_OWN_SYMBOL = re.compile(r"__nv_static_\w*cuda_device_runtime_cu_|cudartError")


def is_missed(link_log: str) -> bool:
    return bool(_MISSED.search(link_log))


def owns(symbol: str) -> bool:
    return bool(_OWN_SYMBOL.match(symbol))


def archive() -> Source:
    """It lies beside the runtime's headers, in wheels and toolkits alike."""
    root = Path(libraries.locate("cudart").path).parent
    for pattern in (f"lib*/{NAME}", f"lib/*/{NAME}"):
        for path in root.glob(pattern):
            return Source(str(path), "archive", path.read_bytes())
    raise CompileError(
        f"device code calls the CUDA runtime, but {root} has no {NAME}. Pass its Path as one more "
        "source, or install cudawrap's extra `cu13` or `cu12`."
    )


def with_current_names(ptx: Source) -> Source:
    """CUDA's header turns `cudaLaunchDevice` into `__cudaCDP2LaunchDevice`; IR has no header.

    The plain names link too, but are those of an older runtime, which sm_90 cannot load.
    """
    header = Path(libraries.locate("cudart").path, "cuda_device_runtime_api.h").read_bytes()
    declared = re.findall(rb"(?m)^\.extern \.func[^;]*?\bcuda(\w+)", ptx.data)
    renamed = {*declared} & {*re.findall(rb"__cudaCDP2(\w+)", header)}

    def rename(found: re.Match[bytes]) -> bytes:
        return b"__cudaCDP2" + found[1] if found[1] in renamed else found[0]

    return ptx._replace(data=re.sub(rb"(?<![\w$])cuda(\w+)", rename, ptx.data))
