// Moving one allocation to the host or back, and the host's budget for that.
#pragma once

#include "core/memory/allocation.h"

// The host bytes that the pool's spills may still take, once `leaving` bytes have left the host.
// Needs the context locked.
size_t cw_evict_host_room(const cw_context *context, size_t leaving);
// Frees a spilled allocation's copy on the host. Needs the context locked.
void cw_evict_discard_copy(cw_allocation *allocation);

// These need the pool's spill lock, and the context entered and not locked.
// Spills the least recently used allocation that fits in `host_room`, an idle one by preference.
// Gives 1 if that freed some device memory or may have, 0 if there is nothing to spill, or -1.
int cw_evict_one(cw_context *context, size_t host_room);
// Copies a spilled allocation, which has been given an address, to the device.
int cw_evict_undo(cw_allocation *allocation);
