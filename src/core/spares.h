// Dropped allocations that keep their memory and their uses, to serve a request of the same size on
// the same stream with no driver call.
#pragma once

#include "core/types.h"

// Guarded by the context's lock.
typedef struct {
    cw_link allocations; // oldest first
    size_t count, bytes;
} cw_spares;

// These two never block, and so may hold the GIL. If they decline, cw_pool_allocate and
// cw_allocation_release do the job.
cw_allocation *cw_spares_try_take(cw_stream *stream, size_t size);
bool cw_spares_try_keep(cw_allocation *allocation);

// These need the context locked.
cw_allocation *cw_spares_take(cw_stream *stream, size_t size);
// Whether it keeps the allocation, which has no references. That may leave too many.
bool cw_spares_keep(cw_allocation *allocation);
bool cw_spares_are_too_many(const cw_spares *spares);

// These need it entered as well.
void cw_spares_discard_excess(cw_spares *spares);
void cw_spares_discard_all(cw_spares *spares);
