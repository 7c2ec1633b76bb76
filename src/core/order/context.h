// A CUDA context with all that cudawrap keeps for it. Primary contexts live for good.
#pragma once

#include "core/launch/builtin.h"
#include "core/memory/pool.h"
#include "core/order/stream.h"
#include "core/order/stream_point.h"
#include "core/staging/double_buffer.h"

struct cw_context {
    atomic_size_t refs;
    CUcontext handle;
    CUdevice device;
    int ordinal;
    bool primary;
    cw_link link;
    cw_task teardown;

    // Makes check, enqueue and record one step. Taken without the GIL; never held while waiting.
    pthread_mutex_t lock;
    // While only the legacy stream exists, work needs no points. `handover` stands for all of that.
    bool records_points;
    cw_stream_point *early_work_end;
    cw_pool pool;
    cw_small_buffer *small_buffers;
    char *scratch; // pageable, for small uploads

    cw_stream legacy;
    cw_link streams;
    cw_point_cache point_cache;
    cw_builtins builtins;
    cw_buffer_stream buffer_streams[CW_DOUBLE_BUFFERS];
    void *wrapper; // the Python object, if there is one; guarded by the GIL
};

// What entering a context changed in the calling thread.
typedef struct {
    CUcontext previous;
    bool restores, relaxed;
    CUstreamCaptureMode capture_mode;
} cw_entry;

cw_context *cw_context_primary(int ordinal);
// NULL if it has not been made yet. Does not block.
cw_context *cw_context_primary_if_started(int ordinal);
cw_context *cw_context_create(int ordinal);
// The context with this handle, retained. It must be a primary one, or one of cudawrap's.
cw_context *cw_context_find(CUcontext handle);

// Neither blocks.
static inline cw_context *cw_context_retain(cw_context *context) {
    if (!context->primary)
        context->refs++;
    return context;
}
void cw_context_release(cw_context *context);

// Makes the context current until cw_context_leave.
int cw_context_enter(cw_context *context, cw_entry *entry);
// Its two halves. The first is enough for launches and for recording and awaiting events; without
// the second, an allocation, a query or a wait would ruin any capture in the process.
int cw_context_switch(cw_context *context, cw_entry *entry);
void cw_context_relax(cw_entry *entry);
void cw_context_leave(const cw_entry *entry);

// Call before a second stream is used. Needs the context entered.
int cw_points_start_recording(cw_context *context);
// Enters the context and waits for the point, which may be NULL.
int cw_point_wait_in(cw_context *context, cw_stream_point *point);
