// Changes the type of numbers while they are packed or unpacked. Nothing here blocks.
#pragma once

#include "core/casts/casts.h"
#include "core/host/pack.h"

typedef struct {
    cw_cast casts[2]; // in the direction of the transfer; a second follows floats or doubles
    size_t host_itemsize, device_itemsize;
    atomic_int *raised; // gets the FE_ flags of all threads, unless it is NULL
} cw_conversion;

// As cw_pack and cw_unpack, for host numbers whose groups of `swap` bytes are reversed. The
// conversion may be NULL. If it is not, the packing's side counts the host's bytes, and all else
// the device's.
void cw_convert_pack(const cw_packing *packing, int swap, const cw_conversion *conversion);
// This may change the buffer.
void cw_convert_unpack(const cw_packing *packing, int swap, const cw_conversion *conversion);
