// free(): giving memory back while views of it still exist.
#pragma once

#include "core/memory/allocation.h"

// Frees all or none. They are one or more, in one context. Their records stay, and refuse all use.
int cw_allocations_free(cw_allocation *const *allocations, size_t count);
