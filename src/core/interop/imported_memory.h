// Finds an allocation again by its address, so that all arrays over the same bytes share one record
// of uses. Nothing here blocks, and the context's lock may be held.
#pragma once

#include "core/memory/allocation.h"

// For cudawrap's own memory, while it can't move. Listing twice is harmless.
int cw_addresses_list(cw_allocation *allocation);
void cw_addresses_unlist(cw_allocation *allocation);
// The listed allocation of cudawrap's own that holds the address, retained, or NULL.
cw_allocation *cw_addresses_find(CUdeviceptr address);

// The one record, retained, of a whole range that the driver gave to another library. It owns no
// memory: leases keep that alive.
cw_allocation *cw_addresses_share(cw_context *context, cw_memory memory, CUdeviceptr start,
                                  size_t size);
