// Pairs of pinned buffers, used alternately so that the CPU fills one while DMA drains the other.
#pragma once

#include "core/staging/copy_plan.h"

#define CW_DOUBLE_BUFFERS 18
#define CW_LARGEST_CHUNK (2 * CW_MIB)

// A copy cut into chunks, which any number of threads take from one counter.
typedef struct {
    const cw_copy_plan *plan;
    size_t first_bytes, chunk_bytes; // they grow from the one size to the other
    bool streams;
    bool uses_memcpy; // for a packed upload, in place of the loop that prefetches
    atomic_size_t next_byte;
    atomic_bool stopped;
} cw_chunks;

// A double buffer's stream and events in one context.
typedef struct cw_buffer_stream {
    CUstream stream;
    CUevent drained[2];
} cw_buffer_stream;

// The index of a free double buffer, `preferred` if possible, or -1. Does not block.
int cw_double_buffer_take(int preferred);
void cw_double_buffer_put_back(int index);

// Both return once what they moved has arrived, and need the context entered.
// Moves chunks until none is left.
int cw_double_buffer_copy(int index, cw_chunks *chunks);
// Moves a copy whose host side is packed and pinned, with no buffer in between.
int cw_double_buffer_copy_direct(int index, const cw_copy_plan *plan);

// Releases the memory of the double buffers that are free.
void cw_double_buffers_trim(void);
// Both need the context entered.
int cw_buffer_stream_create(cw_buffer_stream *buffer_stream);
void cw_buffer_stream_destroy(cw_buffer_stream *buffer_stream);
