// free(): giving memory back while views of it still exist.
#pragma once

#include "core/memory/allocation.h"

// The record stays, and refuses all use.
int cw_allocation_free(cw_allocation *allocation);
// Whether that would be refused.
bool cw_allocation_is_claimed(cw_allocation *allocation);
