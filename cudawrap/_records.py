"""Small frozen records that the core returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MemoryInfo:
    """A device's bytes as the driver sees them.

    Attributes:
        free: What no process uses.
        total: The size of its memory.
    """

    free: int
    total: int


@dataclass(frozen=True)
class MemoryStats:
    """cudawrap's own device memory, in bytes.

    Attributes:
        in_use: What arrays take on the device.
        cached: What is kept for reuse, until `trim()` or a shortage releases it.
        spilled: What arrays take on the host, having been moved there.
        peak: The largest `in_use` so far.
    """

    in_use: int
    cached: int
    spilled: int
    peak: int


@dataclass(frozen=True)
class KernelAttributes:
    """What a kernel takes on a device.

    Attributes:
        num_regs: The registers of each thread.
        shared_size_bytes: The static shared memory of each block.
        const_size_bytes: Its constant memory.
        local_size_bytes: The local memory of each thread.
        max_threads_per_block: The largest block that it can be launched with.
        ptx_version: The architecture of its PTX, as `10 * major + minor`.
        binary_version: That of its machine code.
    """

    num_regs: int
    shared_size_bytes: int
    const_size_bytes: int
    local_size_bytes: int
    max_threads_per_block: int
    ptx_version: int
    binary_version: int
