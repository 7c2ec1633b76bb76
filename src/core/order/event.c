#include "core/order/event.h"

#include <stdlib.h>

#include "core/base/cleanup.h"
#include "core/base/wait.h"
#include "core/order/operation.h"
#include "core/order/printing.h"
#include "core/order/room.h"
#include "core/order/stream.h"

static void tear_down(cw_task *task) {
    cw_event *event = CW_CONTAINER(task, cw_event, teardown);
    if (event->handle)
        cw_cu.cuEventDestroy(event->handle);
    cw_context_release(event->context);
    free(event);
}

cw_event *cw_event_create(cw_context *context, bool timing) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_event *event = malloc(sizeof *event);
    if (event)
        *event = (cw_event){cw_context_retain(context), NULL, {.run = tear_down}};
    if (event ? CW_WITH_ROOM(context, CW_LITTLE_ROOM,
                             CW_CREATE(cuEventCreate, &event->handle,
                                       timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING))
              : CW_FAIL_NO_MEMORY()) {
        cw_event_destroy(event);
        event = NULL;
    }
    cw_context_leave(&entry);
    return event;
}

void cw_event_destroy(cw_event *event) {
    if (event)
        cw_cleanup_run(&event->teardown);
}

int cw_event_record(cw_event *event, cw_stream *stream) {
    cw_op op = {.stream = stream};
    if (cw_op_begin(&op))
        return -1;
    return cw_op_end(&op, CW_CALL(cuEventRecord, event->handle, stream->handle));
}

int cw_event_precede(cw_event *event, cw_stream *stream) {
    cw_op op = {.stream = stream, .defers = true};
    if (cw_op_begin(&op))
        return -1;
    // The event may be one of a capture, which the stream then joins.
    bool may_join = stream->context->captures && !op.capturing && stream->kind == CW_STREAM_OWNED;
    return cw_op_end(&op, may_join && cw_stream_mark_before_capture(stream)
                              ? -1
                              : CW_CALL(cuStreamWaitEvent, stream->handle, event->handle, 0));
}

static int poll(void *subject) {
    cw_event *event = subject;
    cw_entry entry;
    if (cw_context_enter(event->context, &entry))
        return -1;
    int state = cw_wait_query_result(cw_cu.cuEventQuery(event->handle), "cuEventQuery");
    cw_context_leave(&entry);
    if (state)
        cw_printing_flush(event->context);
    return state;
}

int cw_event_poll(cw_event *event) {
    return poll(event);
}

int cw_event_wait(cw_event *event) {
    return cw_wait_until(poll, event);
}

int cw_event_elapsed_ms(cw_event *start, cw_event *end, float *ms) {
    cw_entry entry;
    if (cw_event_wait(start) || cw_event_wait(end) || cw_context_enter(end->context, &entry))
        return -1;
    int status = CW_CALL(cuEventElapsedTime, ms, start->handle, end->handle);
    cw_context_leave(&entry);
    return status;
}
