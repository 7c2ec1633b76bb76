#include "core/order/stream_sync.h"

#include "core/order/operation.h"
#include "core/order/pending_transfer.h"
#include "core/order/printing.h"
#include "core/order/stream.h"
#include "core/order/stream_point.h"

int cw_stream_wait_background(cw_stream *stream) {
    if (cw_queue_wait(&stream->transfers) ||
        (!cw_queue_is_caller() && cw_queue_wait(&stream->callbacks)))
        return -1;
    return cw_stream_report_failure(stream);
}

int cw_stream_synchronize(cw_stream *stream) {
    cw_op op = {.stream = stream,
                .unrecordable = "waiting for the stream",
                .defers = true,
                .wants_point = true};
    if (cw_op_begin(&op))
        return -1;
    cw_stream_point *end = NULL;
    uint64_t uploads = stream->uploads;
    int status = cw_point_record_if_busy(stream, &end);
    cw_op_abandon(&op);
    if (status == 0)
        status = cw_point_wait_in(stream->context, end);
    if (status == 0)
        atomic_store_explicit(&stream->finished_uploads, uploads, memory_order_release);
    cw_point_release(end);
    cw_printing_flush(stream->context);
    return status ? -1 : cw_stream_wait_background(stream);
}

int cw_stream_poll(cw_stream *stream) {
    cw_op op = {.stream = stream, .unrecordable = "querying the stream", .defers = true};
    if (cw_op_begin(&op))
        return -1;
    int state = cw_stream_query(stream);
    cw_op_abandon(&op);
    if (state != 1)
        return state;
    cw_printing_flush(stream->context);
    return !cw_pending_on_stream(stream) &&
           (cw_queue_is_caller() || cw_queue_is_idle(&stream->callbacks));
}
