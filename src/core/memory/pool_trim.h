// Giving the pool's unused memory back to the driver.
#pragma once

#include "core/base/types.h"

// Waits for all work in the context, other libraries' too, and for its transfers and callbacks. So
// it frees the memory that was waiting for that.
int cw_memory_synchronize(cw_context *context);
// While another thread captures, that one leaves out other libraries' streams, and this one fails.
int cw_memory_synchronize_strictly(cw_context *context);
// Frees what is cached for reuse, and gives the driver what is free by now. Needs the context
// entered.
int cw_pool_shrink(cw_context *context);
// Gives it all unused memory.
int cw_pool_trim(cw_context *context);
