"""Which GPUs a target's code is for. The suffix `a` means one chip alone, and `f` one family."""

from collections.abc import Iterable

from cudawrap._compiler.base.options import Arch

_FIRST_WITH_SUFFIX = {"": 0, "a": 90, "f": 100}


def runs_on(built_for: Arch, gpu: int) -> bool:
    """Of machine code."""
    if built_for.suffix == "a":
        return built_for.number == gpu
    return built_for.number // 10 == gpu // 10 and built_for.number <= gpu


def assembles_for(written_for: Arch, gpu: int) -> bool:
    """Of PTX."""
    return runs_on(written_for, gpu) if written_for.suffix else written_for.number <= gpu


def moved_to(arch: Arch, gpu: int) -> Arch:
    """The target for another GPU, which keeps the suffix if that GPU has it."""
    return Arch(gpu, arch.suffix if gpu >= _FIRST_WITH_SUFFIX[arch.suffix] else "")


def widened_for(arch: Arch, inputs: Iterable[Arch]) -> Arch:
    """The same GPU, with the suffix that the inputs need. `a` includes what `f` has."""
    suffixes = {arch.suffix, *(each.suffix for each in inputs if runs_on(each, arch.number))}
    return Arch(arch.number, "a" if "a" in suffixes else "f" if "f" in suffixes else "")
