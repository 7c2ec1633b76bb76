// The threads that do one copy together, each through a double buffer.
#pragma once

#include "core/staging/copy_plan.h"

// Overrides for tests and for tuning; 0 leaves the choice to cudawrap.
typedef struct {
    atomic_size_t small_bytes; // at most CW_SMALL_TRANSFER
    atomic_size_t chunk_bytes; // a multiple of 16, at most CW_LARGEST_CHUNK
    atomic_int threads;
    atomic_int streams; // 1 for never, 2 for always
} cw_staging_overrides;

extern cw_staging_overrides cw_staging_tuning;

// Returns once all has arrived. Needs the context entered.
int cw_staging_run(const cw_copy_plan *plan);
// Whether DMA can do the whole copy by itself. Does not block.
bool cw_staging_is_direct(const cw_copy_plan *plan);
// How many threads one copy may use, the caller included, or -1. Does not block.
int cw_staging_thread_limit(void);
