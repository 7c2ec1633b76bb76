"""`Device.properties`."""

from dataclasses import dataclass, fields
from typing import Any

from cudawrap._attributes import ComputeMode, DeviceAttribute
from cudawrap._core import Device


@dataclass(frozen=True)
class DeviceProperties:
    """A device's common attributes. Sizes are in bytes, clock rates in kHz, bus width in bits.

    A field that is not described here is the `DeviceAttribute` of the same name.

    Attributes:
        name: The product name.
        compute_capability: The major and minor version of its architecture.
        total_memory: The size of its memory.
        max_block_dim: The most threads of a block along x, y and z.
        max_grid_dim: The most blocks of a grid along x, y and z.
        maximum_texture1d: The greatest width of a 1-D texture.
        maximum_texture2d: The greatest width and height of a 2-D texture.
        maximum_texture3d: The greatest width, height and depth of a 3-D texture.
    """

    name: str
    compute_capability: tuple[int, int]
    total_memory: int
    total_constant_memory: int
    max_shared_memory_per_block: int
    max_shared_memory_per_block_optin: int
    max_registers_per_block: int
    warp_size: int
    max_threads_per_block: int
    max_threads_per_multiprocessor: int
    max_block_dim: tuple[int, int, int]
    max_grid_dim: tuple[int, int, int]
    clock_rate: int
    multiprocessor_count: int
    max_pitch: int
    texture_alignment: int
    compute_mode: ComputeMode
    gpu_overlap: bool
    kernel_exec_timeout: bool
    integrated: bool
    can_map_host_memory: bool
    concurrent_kernels: bool
    ecc_enabled: bool
    maximum_texture1d: int
    maximum_texture2d: tuple[int, int]
    maximum_texture3d: tuple[int, int, int]
    async_engine_count: int
    l2_cache_size: int
    global_memory_bus_width: int
    memory_clock_rate: int
    pci_bus_id: int
    pci_device_id: int
    pci_domain_id: int
    tcc_driver: bool
    unified_addressing: bool
    stream_priorities_supported: bool
    global_l1_cache_supported: bool
    local_l1_cache_supported: bool
    managed_memory: bool
    concurrent_managed_access: bool
    multi_gpu_board: bool
    multi_gpu_board_group_id: int


# Fields that the driver has as one attribute for each axis.
_AXES = {
    "max_block_dim": ("X", "Y", "Z"),
    "max_grid_dim": ("X", "Y", "Z"),
    "maximum_texture1d": ("WIDTH",),
    "maximum_texture2d": ("WIDTH", "HEIGHT"),
    "maximum_texture3d": ("WIDTH", "HEIGHT", "DEPTH"),
}


def _read(device: Device, name: str, kind: Any) -> Any:
    if hasattr(Device, name):
        return getattr(device, name)
    if name not in _AXES:
        return kind(device.attribute(DeviceAttribute[name.upper()]))
    sides = [device.attribute(DeviceAttribute[f"{name.upper()}_{axis}"]) for axis in _AXES[name]]
    return sides[0] if kind is int else tuple(sides)


def read_properties(device: Device) -> DeviceProperties:
    return DeviceProperties(
        *(_read(device, field.name, field.type) for field in fields(DeviceProperties))
    )
