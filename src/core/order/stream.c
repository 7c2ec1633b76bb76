#include "core/order/stream.h"

#include "core/base/cleanup.h"
#include "core/base/wait.h"
#include "core/order/context.h"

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

int cw_stream_is_capturing(cw_stream *stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream->kind != CW_STREAM_LEGACY && CW_CALL(cuStreamIsCapturing, stream->handle, &status))
        return -1;
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

int cw_stream_mark_before_capture(cw_stream *stream) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    stream->capturing_thread = pthread_self();
    if (!stream->before_capture &&
        CW_CREATE(cuEventCreate, &stream->before_capture, CU_EVENT_DISABLE_TIMING))
        return -1;
    return CW_CALL(cuEventRecord, stream->before_capture, stream->handle);
}

int cw_stream_query(cw_stream *stream) {
    return cw_wait_query_result(cw_cu.cuStreamQuery(stream->handle), "cuStreamQuery");
}

int cw_stream_fail_capture_ended(void) {
    return CW_FAIL(CW_ERROR_STATE, "another thread ended the capture of this stream");
}

int cw_stream_refuse_in_capture(const char *what) {
    return CW_FAIL(CW_ERROR_STATE,
                   "%s can't be recorded in a graph, and this stream is being captured. Do it "
                   "before or after the capture.",
                   what);
}

int cw_stream_report_failure(cw_stream *stream) {
    cw_outcome *failed = atomic_exchange(&stream->failed_transfer, NULL);
    int status = cw_outcome_report_once(failed, "on the stream");
    cw_outcome_release(failed);
    return status;
}
