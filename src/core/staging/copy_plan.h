// How the bytes of one transfer lie on either side.
#pragma once

#include "core/base/layout.h"

// A copy between host and device memory whose dependencies have all finished.
typedef struct {
    cw_context *context;
    bool upload;
    bool device_is_host; // pinned or spilled, so the CPU does both halves
    int swap;            // the width of the groups of bytes to reverse, or 0
    CUdeviceptr device;  // the first elements
    char *host;
    cw_pairing device_side, host_side; // each paired with the packed bytes
} cw_copy_plan;
