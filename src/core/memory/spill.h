// Making room on a full device, by moving idle allocations to the host, and bringing them back.
// All of these need the context entered and not locked.
#pragma once

#include "core/memory/allocation.h"

// Gives a new allocation memory that is ready on every stream. Unless `may_wait_for_context`,
// only cudawrap's own work is waited for.
int cw_spill_place(cw_allocation *allocation, bool may_wait_for_context);
// Makes all of the operands resident together. On success the caller has the pool's spill lock.
int cw_spill_restore(cw_context *context, const cw_access *accesses, size_t count);
