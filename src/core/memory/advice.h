// Advice and prefetches on managed memory. The driver applies them to whole pages.
#pragma once

#include "core/base/types.h"

// A location is a device's ordinal, CU_DEVICE_CPU, or, where none is set, CU_DEVICE_INVALID.
typedef struct {
    int read_mostly, preferred_location, last_prefetch_location;
} cw_range_attributes;

int cw_managed_advise(cw_access range, CUmem_advise advice, int location);
int cw_managed_prefetch(cw_access range, int location, cw_stream *stream);
// Fills the rest of `accessed_by` with CU_DEVICE_INVALID.
int cw_managed_read_attributes(cw_access range, cw_range_attributes *attributes, int *accessed_by,
                               size_t count);
