"""How much of a multiprocessor a kernel's blocks fill, and what keeps them from filling more."""

from typing import NamedTuple

from cudawrap import _core
from cudawrap._attributes import DeviceAttribute

_WARP = 32
# Registers go to a warp in eights for each thread, from one of four banks.
_REGISTER_STEP, _REGISTER_BANKS = 8 * _WARP, 4
_SHARED_STEP = 128


class Occupancy(NamedTuple):
    threads: int
    blocks: int  # on one multiprocessor at once
    share: float  # of the warps that a multiprocessor can hold
    limit: str


def _steps(amount: int, step: int) -> int:
    return max(-(-amount // step), 1)


def occupancy(kernel: _core.Kernel, threads: int) -> Occupancy:
    """The driver counts the blocks. It does not say why, so each resource is counted here."""
    attribute, used = _core.current_device().attribute, kernel.attributes
    blocks, warps = kernel.occupancy(threads), _steps(threads, _WARP)
    most_warps = attribute(DeviceAttribute.MAX_THREADS_PER_MULTIPROCESSOR) // _WARP
    bank = attribute(DeviceAttribute.MAX_REGISTERS_PER_MULTIPROCESSOR) // _REGISTER_BANKS
    warps_in_bank = bank // _REGISTER_STEP // _steps(used.num_regs * _WARP, _REGISTER_STEP)
    shared = used.shared_size_bytes + attribute(DeviceAttribute.RESERVED_SHARED_MEMORY_PER_BLOCK)
    all_shared = attribute(DeviceAttribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
    allowed = {
        "registers": warps_in_bank * _REGISTER_BANKS // warps,
        "shared memory": all_shared // _SHARED_STEP // _steps(shared, _SHARED_STEP),
        "the number of blocks": attribute(DeviceAttribute.MAX_BLOCKS_PER_MULTIPROCESSOR),
    }
    if blocks == most_warps // warps:
        limit = "nothing" if blocks * warps == most_warps else "the block size"
    else:
        limit = " and ".join(name for name, most in allowed.items() if most <= blocks)
    return Occupancy(threads, blocks, blocks * warps / most_warps, limit or "barriers or the like")


def by_block_size(kernel: _core.Kernel) -> list[Occupancy]:
    """For the powers of two that the kernel can be launched with, and for its largest block."""
    most = kernel.attributes.max_threads_per_block
    sizes = [_WARP << power for power in range(5) if _WARP << power < most]
    return [occupancy(kernel, threads) for threads in (*sizes, most)]
