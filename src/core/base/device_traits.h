// What sets some GPUs and hosts apart, read once for each context.
#pragma once

#include "core/base/types.h"

typedef struct {
    bool has_pools;
    // Whether memory of the caller's can be pinned, and then has the same address on the GPU.
    bool registers_host_memory;
    bool is_integrated;      // its memory is the host's
    size_t resident_threads; // the driver keeps a stack for each, however small a grid is
} cw_device_traits;

int cw_device_traits_read(cw_device_traits *traits, CUdevice device);
