// Shortening a long list of accesses.
#pragma once

#include "core/base/types.h"

// Sorts them by resource, those without one first, and joins spans, so that a few cover what all
// did. Gives how many are left. Does not block.
CW_APART size_t cw_accesses_merge(cw_access *accesses, size_t count);
