// A lane is two pinned buffers, used in turn so that the CPU fills one while DMA drains the other.
#pragma once

#include "core/base/layout.h"

#define CW_DOUBLE_BUFFERS 18
#define CW_LARGEST_CHUNK (2 * CW_MIB)

// A copy between host and device memory whose dependencies have all finished.
typedef struct {
    cw_context *context;
    bool upload;
    bool device_is_host; // pinned or spilled, so the CPU does both halves
    int swap;            // the width of the groups of bytes to reverse, or 0
    CUdeviceptr device;  // the first elements
    char *host;
    cw_pairing device_side, host_side; // each paired with the packed bytes
} cw_copy_plan;

// A shipment cut into chunks, which any number of lanes take from one counter.
typedef struct {
    const cw_copy_plan *plan;
    size_t chunk_bytes;
    bool streams;
    atomic_size_t next_byte;
    atomic_bool stopped;
} cw_chunks;

// A lane's stream and events in one context.
typedef struct {
    CUstream stream;
    CUevent drained[2];
} cw_buffer_stream;

// The index of a free lane, `preferred` if possible, or -1. Does not block.
int cw_double_buffer_take(int preferred);
void cw_double_buffer_put_back(int index);

// Both return once what they moved has arrived, and need the context entered.
// Moves chunks until none is left.
int cw_double_buffer_copy(int index, cw_chunks *chunks);
// Moves a dense shipment whose host side is pinned, with no buffer in between.
int cw_double_buffer_copy_direct(int index, const cw_copy_plan *plan);

// Releases the buffers of the lanes that are free.
void cw_double_buffers_trim(void);
void cw_buffer_stream_destroy(cw_buffer_stream *buffer_stream);
