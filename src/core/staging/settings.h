// How many threads share a staged copy, and in what chunks. Nothing here blocks.
#pragma once

#include "core/staging/double_buffer.h"

// Overrides for tests and for tuning; 0 leaves the choice to cudawrap.
typedef struct {
    atomic_size_t small_bytes; // at most CW_SMALL_TRANSFER; all that is larger counts as large
    atomic_size_t chunk_bytes; // a multiple of 16, at most CW_LARGEST_CHUNK
    atomic_int threads;
    atomic_int streams; // 1 for never, 2 for always
} cw_staging_overrides;

extern cw_staging_overrides cw_staging_tuning;

typedef struct {
    int threads; // the caller included
    int trial;   // which of the candidates for large uploads it is, or -1
} cw_staging_choice;

// How many threads one copy may use, the caller included, or -1.
int cw_staging_thread_limit(void);
// Fills in the sizes, and the way of copying, of chunks that have their plan.
int cw_staging_choose(cw_chunks *chunks, cw_staging_choice *choice);
// Notes how long the copy took, for later choices.
void cw_staging_learn(const cw_staging_choice *choice, size_t bytes, uint64_t ns);
