// Waiting on the host for the work that an access conflicts with.
#pragma once

#include "core/base/types.h"

// Covers transfers too.
int cw_access_wait(cw_access access);
// Whether no work on it is unfinished. Transfers don't count. Needs the context entered and locked.
bool cw_resource_is_idle(cw_resource *resource);
