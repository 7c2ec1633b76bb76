// Small, dense-on-the-device transfers, which go on the caller's stream with no other thread.
#pragma once

#include "core/lane.h"

#define CW_SMALL_TRANSFER (64 * CW_KIB)

// In both, the access is the device side.
// Returns once the host memory has been read.
int cw_bounce_upload(const cw_shipment *shipment, cw_access access, cw_stream *stream);
int cw_bounce_download(const cw_shipment *shipment, cw_access access, cw_stream *stream);

// A download in steps, for a caller that has something to do while the bytes are on their way.
typedef struct {
    char *bytes;
    size_t size;
    cw_bounce *bounce;
    cw_mark *mark;
    bool is_flagged, has_arrived;
} cw_fetch;

// If this succeeds, the fetch must be ended.
int cw_fetch_start(cw_fetch *fetch, cw_access access, cw_stream *stream);
// Whether the bytes arrive within a few microseconds. Does not block.
bool cw_fetch_watch(cw_fetch *fetch);
int cw_fetch_wait(cw_fetch *fetch);
// Does not block.
void cw_fetch_end(const cw_fetch *fetch);

// Releases the context's buffers, but for those still being written. Needs it entered.
void cw_bounce_trim(cw_context *context);
