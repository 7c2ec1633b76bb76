// A context's limits: the sizes of stacks, of the heap, of printf's buffer and so on.
#pragma once

#include "core/base/types.h"

int cw_limit_get(cw_context *context, int limit, size_t *value);
// Waits for the device.
int cw_limit_set(cw_context *context, int limit, size_t value);
