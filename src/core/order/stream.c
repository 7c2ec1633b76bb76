#include "core/order/stream.h"

#include <limits.h>
#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/context.h"
#include "core/order/operation.h"
#include "core/order/pending_transfer.h"

#define UNKNOWN_ID ULLONG_MAX

// Not the context's lock, since a stream's last reference can go while that is held.
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint_fast64_t serials;

void cw_stream_init_legacy(cw_stream *stream, cw_context *context) {
    *stream = (cw_stream){.context = context,
                          .handle = CU_STREAM_LEGACY,
                          .kind = CW_STREAM_LEGACY,
                          .serial = ++serials};
}

static void tear_down(cw_task *task) {
    cw_stream *stream = CW_CONTAINER(task, cw_stream, teardown);
    pthread_mutex_lock(&lists_lock);
    cw_link_remove(&stream->link);
    pthread_mutex_unlock(&lists_lock);
    if (stream->kind == CW_STREAM_OWNED)
        cw_cu.cuStreamDestroy(stream->handle);
    cw_transfer_release(stream->failed_transfer);
    cw_context_release(stream->context);
    free(stream);
}

// Without an id, only one of cudawrap's own can be told from an earlier stream with its handle.
static cw_stream *find_listed(cw_context *context, CUstream handle, unsigned long long driver_id) {
    for (cw_link *link = context->streams.next; link != &context->streams; link = link->next) {
        cw_stream *stream = CW_CONTAINER(link, cw_stream, link);
        bool matches = driver_id == UNKNOWN_ID
                           ? stream->kind == CW_STREAM_OWNED && stream->handle == handle
                           : stream->driver_id == driver_id;
        if (matches && cw_refs_revive(&stream->refs))
            return stream;
    }
    return NULL;
}

// Asking for the id of a stream that is being captured would ruin the capture.
static int read_id(CUstream handle, unsigned long long *driver_id) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (CW_CALL(cuStreamIsCapturing, handle, &status))
        return -1;
    return status == CU_STREAM_CAPTURE_STATUS_NONE ? CW_CALL(cuStreamGetId, handle, driver_id) : 0;
}

// Needs the context entered.
static cw_stream *adopt(cw_context *context, CUstream handle, cw_stream_kind kind) {
    unsigned long long driver_id = UNKNOWN_ID;
    if (read_id(handle, &driver_id) || cw_points_start_recording(context))
        return NULL;
    pthread_mutex_lock(&lists_lock);
    cw_stream *stream = kind == CW_STREAM_FOREIGN ? find_listed(context, handle, driver_id) : NULL;
    if (!stream && (stream = malloc(sizeof *stream))) {
        *stream = (cw_stream){.refs = 1,
                              .context = cw_context_retain(context),
                              .handle = handle,
                              .kind = kind,
                              .driver_id = driver_id,
                              .serial = ++serials,
                              .teardown.run = tear_down};
        cw_link_append(&context->streams, &stream->link);
    }
    pthread_mutex_unlock(&lists_lock);
    if (!stream)
        (void)CW_FAIL_NO_MEMORY();
    return stream;
}

cw_stream *cw_stream_create(cw_context *context, int priority) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_stream *stream = NULL;
    CUstream handle = NULL;
    if (CW_CALL(cuStreamCreateWithPriority, &handle, CU_STREAM_NON_BLOCKING, priority) == 0) {
        stream = adopt(context, handle, CW_STREAM_OWNED);
        if (!stream)
            cw_cu.cuStreamDestroy(handle);
    }
    cw_context_leave(&entry);
    return stream;
}

cw_stream *cw_stream_wrap(CUstream handle, cw_context *fallback) {
    if (!handle || handle == CU_STREAM_LEGACY)
        return cw_stream_retain(&fallback->legacy);
    cw_entry entry;
    if (cw_context_enter(fallback, &entry))
        return NULL;
    CUcontext owner = NULL;
    int status = CW_CALL(cuStreamGetCtx, handle, &owner);
    cw_context_leave(&entry);
    cw_context *context = status ? NULL : cw_context_find(owner);
    if (!context)
        return NULL;
    cw_stream *stream = NULL;
    if (cw_context_enter(context, &entry) == 0) {
        stream = adopt(context, handle, CW_STREAM_FOREIGN);
        cw_context_leave(&entry);
    }
    cw_context_release(context);
    return stream;
}

cw_stream *cw_stream_retain(cw_stream *stream) {
    if (stream->kind == CW_STREAM_LEGACY)
        cw_context_retain(stream->context);
    else
        atomic_fetch_add_explicit(&stream->refs, 1, memory_order_relaxed);
    return stream;
}

void cw_stream_release(cw_stream *stream) {
    if (!stream)
        return;
    if (stream->kind == CW_STREAM_LEGACY)
        cw_context_release(stream->context);
    else if (atomic_fetch_sub(&stream->refs, 1) == 1)
        cw_cleanup_run(&stream->teardown);
}

cw_stream **cw_stream_list(cw_context *context) {
    pthread_mutex_lock(&lists_lock);
    size_t count = 1;
    for (cw_link *link = context->streams.next; link != &context->streams; link = link->next)
        count++;
    cw_stream **streams = calloc(count + 1, sizeof(cw_stream *)), **end = streams;
    if (streams) {
        *end++ = cw_stream_retain(&context->legacy);
        for (cw_link *link = context->streams.next; link != &context->streams; link = link->next) {
            cw_stream *stream = CW_CONTAINER(link, cw_stream, link);
            if (cw_refs_revive(&stream->refs))
                *end++ = stream;
        }
    } else {
        (void)CW_FAIL_NO_MEMORY();
    }
    pthread_mutex_unlock(&lists_lock);
    return streams;
}

int cw_point_precede(cw_stream *stream, cw_stream_point *point) {
    if (point->reached)
        return 0;
    // This handle names another stream in each thread, so nothing is known of its past.
    if (stream->handle == CU_STREAM_PER_THREAD || point->stream->handle == CU_STREAM_PER_THREAD)
        return CW_CALL(cuStreamWaitEvent, stream->handle, point->event, 0);

    uint64_t serial = point->stream->serial;
    size_t slot = serial % CW_WAITS_REMEMBERED;
    if (point->stream == stream ||
        (stream->waited[slot].serial == serial && stream->waited[slot].position >= point->position))
        return 0;
    if (CW_CALL(cuStreamWaitEvent, stream->handle, point->event, 0))
        return -1;
    stream->waited[slot].serial = serial;
    stream->waited[slot].position = point->position;
    return 0;
}

int cw_stream_is_capturing(cw_stream *stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream->kind != CW_STREAM_LEGACY && CW_CALL(cuStreamIsCapturing, stream->handle, &status))
        return -1;
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static int query(cw_stream *stream) {
    return cw_wait_query_result(cw_cu.cuStreamQuery(stream->handle), "cuStreamQuery");
}

int cw_point_record_if_busy(cw_stream *stream, cw_stream_point **end) {
    int state = query(stream);
    *end = state == 0 ? cw_point_record(stream) : NULL;
    return state == 1 || *end ? 0 : -1;
}

int cw_stream_wait_background(cw_stream *stream) {
    if (cw_queue_wait(&stream->transfers) ||
        (!cw_queue_is_caller() && cw_queue_wait(&stream->callbacks)))
        return -1;
    return cw_pending_report_failure(stream);
}

int cw_stream_synchronize(cw_stream *stream) {
    cw_op op = {.stream = stream, .unrecordable = "waiting for the stream", .defers = true};
    if (cw_op_begin(&op))
        return -1;
    cw_stream_point *end = NULL;
    int status = cw_point_record_if_busy(stream, &end);
    cw_op_abandon(&op);
    if (status == 0)
        status = cw_point_wait_in(stream->context, end);
    cw_point_release(end);
    return status ? -1 : cw_stream_wait_background(stream);
}

int cw_stream_poll(cw_stream *stream) {
    cw_op op = {.stream = stream, .unrecordable = "querying the stream", .defers = true};
    if (cw_op_begin(&op))
        return -1;
    int state = query(stream);
    cw_op_abandon(&op);
    if (state != 1)
        return state;
    return !cw_pending_on_stream(stream) &&
           (cw_queue_is_caller() || cw_queue_is_idle(&stream->callbacks));
}
