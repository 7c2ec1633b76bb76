"""The sources that need no compiler: which part of each to link, and whether it suits the GPU."""

from collections.abc import Sequence

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.formats import binaries, ptx, targets
from cudawrap._errors import CompileError


def targets_of(source: Source) -> list[Arch]:
    """What it holds code for; nothing for C++ and IR."""
    if source.kind == "ptx":
        return [ptx.target(source.text)]
    if source.kind == "cubin":
        return [binaries.read_cubin(source.name, source.data).arch]
    return binaries.fatbin_archs(source) if source.kind in ("fatbin", "archive", "object") else []


def ready_made(sources: Sequence[Source], arch: Arch) -> list[Source]:
    """Those sources, as the linker takes them."""
    units = []
    for source in sources:
        if source.kind == "fatbin":
            units.append(binaries.choose_from_fatbin(source, arch.number, alone=len(sources) == 1))
        elif source.kind in ("archive", "object"):
            binaries.check_host_binary(source, arch.number)
            units.append(source)
        elif source.kind in ("ptx", "cubin"):
            units.append(source)
    return units


def is_finished_cubin(units: Sequence[Source], arch: Arch) -> bool:
    """Raises if a cubin among the units cannot be used."""
    for unit in units:
        if unit.kind != "cubin":
            continue
        cubin = binaries.read_cubin(unit.name, unit.data)
        if not targets.runs_on(cubin.arch, arch.number):
            raise CompileError(
                f"{unit.name} is machine code for sm_{cubin.arch}, which does not run on "
                f"sm_{arch}; pass its source or its PTX instead"
            )
        if cubin.is_linked and len(units) > 1:
            raise CompileError(
                f"{unit.name} is a finished cubin, which cannot be linked with other sources; "
                "build it with nvcc -rdc=true"
            )
        if cubin.is_linked:
            return True
    return False
