// A capture that is under way, and what the driver says of it.
#pragma once

#include "core/base/vector.h"
#include "core/order/event.h"

typedef struct {
    cuuint64_t id;
    cw_vector streams; // owned; the origin is first
    cw_event *start, *join;
    bool ruined; // by cudawrap itself
} cw_capture;

// What the driver knows of a stream's capture.
typedef struct {
    CUstreamCaptureStatus status;
    cuuint64_t id;
    CUgraph graph;
    const CUgraphNode *tail; // what its next node follows
    const CUgraphEdgeData *data;
    size_t tail_count;
} cw_capture_progress;

int cw_capture_read_progress(const cw_stream *stream, cw_capture_progress *now);
cw_stream *cw_capture_origin(const cw_capture *capture);
// Fails if it has been ruined, after which its graph's handles must not be used.
int cw_capture_check(const cw_capture *capture);
