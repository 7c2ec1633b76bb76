// Dropped allocations that keep their memory and their uses, to serve a request of the same size on
// the same stream with no driver call.
#pragma once

#include "core/memory/pool.h"

// These two never block, and so may hold the GIL. If they decline, cw_device_memory_allocate and
// cw_allocation_release do the job.
cw_allocation *cw_reuse_cache_try_take(cw_stream *stream, size_t size);
bool cw_reuse_cache_try_keep(cw_allocation *allocation);

// These need the context locked.
cw_allocation *cw_reuse_cache_take(cw_stream *stream, size_t size);
// Whether it keeps the allocation, which has no references. That may leave too many.
bool cw_reuse_cache_keep(cw_allocation *allocation);
bool cw_reuse_cache_is_over_limit(const cw_dropped_list *reuse_cache);

// These need it entered as well.
void cw_reuse_cache_discard_excess(cw_dropped_list *reuse_cache);
void cw_reuse_cache_discard_all(cw_dropped_list *reuse_cache);
