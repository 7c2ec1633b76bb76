// Events that users record and wait for.
#pragma once

#include "core/base/task_queue.h"

typedef struct {
    cw_context *context; // owned
    CUevent handle;
    cw_task teardown;
} cw_event;

cw_event *cw_event_create(cw_context *context, bool timing);
void cw_event_destroy(cw_event *event);

// The stream is in the event's context.
int cw_event_record(cw_event *event, cw_stream *stream);
// Makes later work on the stream, in any context, wait for the event.
int cw_event_precede(cw_event *event, cw_stream *stream);
int cw_event_poll(cw_event *event);
int cw_event_wait(cw_event *event);
// Waits for both.
int cw_event_elapsed_ms(cw_event *start, cw_event *end, float *ms);
