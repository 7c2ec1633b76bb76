#include "core/graph/capture_state.h"

#include "core/order/stream.h"

int cw_capture_read_progress(const cw_stream *stream, cw_capture_progress *now) {
    *now = (cw_capture_progress){0};
    return CW_CALL(cuStreamGetCaptureInfo, stream->handle, &now->status, &now->id, &now->graph,
                   &now->tail, &now->data, &now->tail_count);
}

cw_stream *cw_capture_origin(const cw_capture *capture) {
    return CW_ITEMS(&capture->streams, cw_stream *)[0];
}

static int fail_ruined(void) {
    return CW_FAIL(CW_ERROR_STATE,
                   "this capture has been ruined by a call that can't be recorded, such as "
                   "another library waiting for the stream or the device; its graph is lost");
}

int cw_capture_check(const cw_capture *capture) {
    cw_capture_progress now;
    if (cw_capture_read_progress(cw_capture_origin(capture), &now))
        return -1;
    return capture->ruined || now.status != CU_STREAM_CAPTURE_STATUS_ACTIVE ? fail_ruined() : 0;
}
