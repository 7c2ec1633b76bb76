// Small, dense-on-the-device transfers, which go on the caller's stream with no other thread.
#pragma once

#include "core/staging/copy_plan.h"
#include "core/staging/scratch.h"

#define CW_SMALL_TRANSFER (64 * CW_KIB)

typedef struct cw_small_buffer cw_small_buffer;

// A context's. Guarded by its lock.
typedef struct cw_small_buffers {
    cw_small_buffer *first; // pinned
    cw_scratch scratch;
} cw_small_buffers;

// Begins the operation, and takes a pinned buffer of this size for it. An upload can do without
// one.
int cw_small_buffer_begin(cw_op *op, size_t size, bool is_upload, cw_small_buffer **taken);
// Neither blocks. The second takes over the point, which may be NULL.
char *cw_small_buffer_bytes(const cw_small_buffer *small);
void cw_small_buffer_put_back(cw_small_buffer *small, cw_stream_point *busy_until);

// In both, the access is the device side.
// Returns once the host memory has been read.
int cw_small_upload(const cw_copy_plan *plan, cw_access access, cw_stream *stream);
int cw_small_download(const cw_copy_plan *plan, cw_access access, cw_stream *stream);

// A download in steps, for a caller that has something to do while the bytes are on their way.
typedef struct {
    char *bytes;
    size_t size;
    cw_small_buffer *small;
    cw_stream_point *point;
    uint64_t uploads; // the stream's, before it
    bool is_flagged, has_arrived;
} cw_download;

// If this succeeds, the fetch must be ended.
int cw_download_start(cw_download *download, cw_access access, cw_stream *stream);
// Whether the bytes arrive within a few microseconds. Does not block.
bool cw_download_watch(cw_download *download);
int cw_download_wait(cw_download *download);
// Does not block.
void cw_download_end(const cw_download *download);

// Releases the context's buffers, but for those still being written. Needs it entered.
void cw_small_buffers_trim(cw_context *context);
