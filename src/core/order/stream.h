// Streams: cudawrap's own, other libraries', and each context's legacy default stream.
#pragma once

#include "core/base/task_queue.h"
#include "core/base/types.h"

typedef enum {
    CW_STREAM_LEGACY,
    CW_STREAM_OWNED,
    // Its owner may destroy it, so its handle is used only when a caller names the stream.
    CW_STREAM_FOREIGN,
} cw_stream_kind;

#define CW_WAITS_REMEMBERED 8

struct cw_stream {
    atomic_size_t refs;
    cw_context *context; // owned
    CUstream handle;
    cw_stream_kind kind;
    unsigned long long driver_id;
    uint64_t serial; // never reused
    cw_link link;    // in the context's list

    // Guarded by the context's lock.
    cw_graph *recorder; // while cudawrap is capturing it
    uint64_t points;
    struct {
        uint64_t serial, position;
    } waited[CW_WAITS_REMEMBERED]; // so that a repeated wait is skipped

    // Apart, since a callback may wait for a transfer that was issued after it.
    cw_queue transfers, callbacks;
    _Atomic(cw_transfer *) failed_transfer; // reported by the next operation
    cw_task teardown;
    void *wrapper; // the Python object, if there is one; guarded by the GIL
};

void cw_stream_init_legacy(cw_stream *stream, cw_context *context);
cw_stream *cw_stream_create(cw_context *context, int priority);
// The stream with this handle. The handles of default streams mean those of `fallback`.
cw_stream *cw_stream_wrap(CUstream handle, cw_context *fallback);
// Neither blocks.
cw_stream *cw_stream_retain(cw_stream *stream);
void cw_stream_release(cw_stream *stream);

// The context's streams, retained, in a NULL-terminated array to be freed.
cw_stream **cw_stream_list(cw_context *context);

// Makes later work on the stream wait for the point. Needs the context entered and locked.
int cw_point_precede(cw_stream *stream, cw_stream_point *point);
// Marks the stream's end, or gives NULL if it is idle. Needs the same.
int cw_point_record_if_busy(cw_stream *stream, cw_stream_point **end);
// Whether the stream is recording a graph: 1, 0 or -1. Needs the context entered.
int cw_stream_is_capturing(cw_stream *stream);

// Waits for the stream's transfers and callbacks, without touching its handle.
int cw_stream_wait_background(cw_stream *stream);
// These cover the stream's transfers and callbacks too.
int cw_stream_synchronize(cw_stream *stream);
int cw_stream_poll(cw_stream *stream);
