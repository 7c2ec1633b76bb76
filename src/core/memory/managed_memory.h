// Managed memory. It is never sub-allocated, because advice covers whole pages.
#pragma once

#include "core/memory/allocation.h"

cw_allocation *cw_managed_memory_allocate(cw_context *context, size_t size);
