#include "core/order/context_sync.h"

#include <sched.h>
#include <stdlib.h>

#include "core/base/wait.h"
#include "core/order/context.h"
#include "core/order/stream.h"
#include "core/order/stream_list.h"
#include "core/order/stream_sync.h"

// Most captures are over by then. One that is not may be waiting for this very thread.
#define CAPTURE_PATIENCE_NS 200000000

// Other libraries' streams can't be polled, so another thread blocks, and is left to it on Ctrl-C.
typedef struct {
    cw_queue queue;
    cw_task task;
    atomic_int refs;
    cw_context *context; // owned
    int status;
    cw_error error;
} idle_wait;

bool cw_context_has_capture(cw_context *context) {
    cw_lock_take(&context->lock);
    int captures = context->captures;
    cw_lock_release(&context->lock);
    return captures != 0;
}

static int refuse_during_capture(cw_context *context) {
    if (!cw_context_has_capture(context))
        return 0;
    return CW_FAIL(CW_ERROR_STATE,
                   "waiting for the whole device can't be recorded in a graph, and one of its "
                   "streams is being captured, maybe by another thread. Wait for single streams "
                   "instead, or do it before or after the capture.");
}

static void block_until_idle(cw_task *task) {
    idle_wait *wait = CW_CONTAINER(task, idle_wait, task);
    cw_entry entry;
    wait->status = cw_context_enter(wait->context, &entry);
    if (wait->status == 0) {
        wait->status = refuse_during_capture(wait->context)
                           ? 1
                           : cw_driver_check(cw_cu.cuCtxSynchronize(), "cuCtxSynchronize");
        cw_context_leave(&entry);
    }
    if (wait->status)
        wait->error = *cw_error_last();
    cw_context_release(wait->context);
}

static void release_wait(cw_task *task) {
    idle_wait *wait = CW_CONTAINER(task, idle_wait, task);
    if (--wait->refs == 0)
        free(wait);
}

int cw_context_wait_idle(cw_context *context) {
    idle_wait *wait = malloc(sizeof *wait);
    if (!wait)
        return CW_FAIL_NO_MEMORY();
    *wait = (idle_wait){.queue.expendable = true,
                        .task = {.run = block_until_idle, .dispose = release_wait},
                        .refs = 2,
                        .context = cw_context_retain(context)};
    if (cw_queue_push(&wait->queue, &wait->task)) {
        cw_context_release(context);
        free(wait);
        return -1;
    }
    // The other thread may need this very core, and is usually done at once.
    sched_yield();
    int status = cw_queue_wait(&wait->queue);
    if (status == 0 && (status = wait->status))
        *cw_error_last() = wait->error;
    release_wait(&wait->task);
    return status;
}

static bool is_capturing_any(cw_context *context, cw_stream **streams) {
    bool found = false;
    cw_lock_take(&context->lock);
    for (cw_stream **each = streams; *each; each++)
        found |= (*each)->recorder && pthread_equal((*each)->capturing_thread, pthread_self());
    cw_lock_release(&context->lock);
    return found;
}

typedef struct {
    cw_context *context;
    uint64_t deadline;
} capture_wait;

static int has_waited_enough(void *subject) {
    const capture_wait *wait = subject;
    return !cw_context_has_capture(wait->context) || cw_clock_ns() > wait->deadline;
}

static int poll_event(void *event) {
    return cw_wait_query_result(cw_cu.cuEventQuery(event), "cuEventQuery");
}

// What a capture records does not run, so only the work from before it is waited for.
static int wait_for_own(cw_stream *stream) {
    cw_context *context = stream->context;
    cw_lock_take(&context->lock);
    int state = context->captures && stream->before_capture ? cw_stream_is_capturing(stream) : 0;
    cw_lock_release(&context->lock);
    if (state == 0)
        return cw_stream_synchronize(stream);
    return state < 0 || cw_wait_until(poll_event, stream->before_capture)
               ? -1
               : cw_stream_wait_background(stream);
}

int cw_context_wait_for_streams(cw_context *context) {
    cw_stream **streams = cw_stream_list(context);
    if (!streams)
        return -1;
    int status = is_capturing_any(context, streams) ? refuse_during_capture(context) : 0;
    if (status == 0)
        status = cw_wait_until(has_waited_enough,
                               &(capture_wait){context, cw_clock_ns() + CAPTURE_PATIENCE_NS});
    for (cw_stream **each = streams; *each; each++) {
        cw_stream *stream = *each;
        if (status == 0)
            status = stream->kind == CW_STREAM_FOREIGN ? cw_stream_wait_background(stream)
                                                       : wait_for_own(stream);
        cw_stream_release(stream);
    }
    free((void *)streams);
    return status;
}
