// Allocations from the pool: the kind of resource that can be reused, and spilled.
#pragma once

#include "core/memory/allocation.h"

cw_allocation *cw_device_memory_allocate(cw_stream *stream, size_t size);
