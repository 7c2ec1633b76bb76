// Arrays' pinned memory.
#pragma once

#include "core/memory/allocation.h"

cw_allocation *cw_pinned_memory_allocate(cw_context *context, size_t size);
