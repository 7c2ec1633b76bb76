"""What a checked kernel needs when the extension loads it on a device."""

import contextlib
import struct

from cudawrap import _core
from cudawrap._attributes import Limit
from cudawrap._compiler.check.protocol import Checks
from cudawrap._errors import Error
from cudawrap._kernel import Kernel

# Checked functions have larger frames, and must still recurse as deeply as they did.
_STACK_FACTOR, _LARGEST_STACK = 4, 64 << 10
_enlarged_stacks: dict[_core.Device, int] = {}


def _enlarge_stack(device: _core.Device) -> None:
    size = device.limit(Limit.STACK_SIZE)
    if size != _enlarged_stacks.get(device) and size < _LARGEST_STACK:
        device.set_limit(Limit.STACK_SIZE, min(_STACK_FACTOR * size, _LARGEST_STACK))
        _enlarged_stacks[device] = device.limit(Limit.STACK_SIZE)


def plan_for(kernel: Kernel, ordinal: int) -> tuple[Checks, bytes, bytes]:
    """The checks of the build for that device, and the kernel's slots and limits as C has them."""
    image, _, symbol = kernel._origin
    device = _core.Device(ordinal)
    build = image.build_for(device.compute_capability)
    if symbol in build.unbounded_stack:
        with contextlib.suppress(Error):  # as in a capture; the kernel may do with what there is
            _enlarge_stack(device)
    checks = Checks(*build.checks)
    slots, limits = checks.kernels[symbol]
    return (
        checks,
        b"".join(struct.pack("2I", *slot) for slot in slots),
        b"".join(struct.pack("4I", *limit) for limit in limits),
    )
