"""The two kernels that a benchmark runs besides the user's. The driver itself compiles them."""

import numpy as np

from cudawrap import _core
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.interface import parameters

_SECTOR, _BLOCK = 32, 256  # the bytes that one load brings into L2; threads
_PTX = """
.version 8.4
.target sm_70
.address_size 64

// Takes 100 microseconds or more.
.visible .entry cudawrap_delay()
{
    .reg .u64 %end, %now;
    .reg .pred %early;
    mov.u64 %end, %clock64;
    add.u64 %end, %end, 250000;
wait:
    mov.u64 %now, %clock64;
    setp.lt.u64 %early, %now, %end;
    @%early bra wait;
    ret;
}

// Each thread loads one byte of a sector.
.visible .entry cudawrap_touch(.param .u64 data, .param .u64 size)
{
    .reg .u32 %thread, %block, %byte;
    .reg .u64 %offset, %limit, %address;
    .reg .pred %past;
    mov.u32 %thread, %tid.x;
    mov.u32 %block, %ctaid.x;
    mad.lo.u32 %thread, %block, 256, %thread;
    mul.wide.u32 %offset, %thread, 32;
    ld.param.u64 %limit, [size];
    setp.ge.u64 %past, %offset, %limit;
    @%past ret;
    ld.param.u64 %address, [data];
    add.u64 %address, %address, %offset;
    ld.volatile.global.u8 %byte, [%address];
    ret;
}
"""

_library = _core.Library(lambda compute_capability: _PTX.encode())


def _kernel(function: ptx.Function) -> _core.Kernel:
    sized = parameters.from_sizes([slot.size for slot in function.parameters])
    declared = tuple(parameters.from_ptx(function, sized))
    return _core.Kernel(_library, function.name, function.name, declared)


delay, _touch = map(_kernel, ptx.functions(_PTX))


def touch(array: _core.Array, stream: _core.Stream) -> None:
    """Brings an array that has no gaps into L2."""
    launch = _touch.forall(-(-array.nbytes // _SECTOR), block=_BLOCK, stream=stream)
    launch(_core.strided(array.readonly()), np.uint64(array.nbytes))
