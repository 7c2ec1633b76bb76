// Allocations of each kind of memory, and giving back what is kept for reuse.
#pragma once

#include "core/memory/allocation.h"

CW_APART cw_allocation *cw_memory_allocate(cw_memory memory, cw_stream *stream, size_t size);
// Releases the context's unused device memory, and all recycled and staging host memory.
int cw_memory_trim(cw_context *context);
// A lower limit takes effect at the next allocation.
int cw_memory_set_limit(cw_context *context, size_t limit, bool for_spills);
