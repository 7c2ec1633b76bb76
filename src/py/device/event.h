// Event.
#pragma once

#include "core/order/event.h"
#include "py/device/stream.h"

typedef struct {
    PyObject_HEAD
    cw_event *event;
    bool timing, recorded;
    // If it was last recorded in a capture: the stream which that began on, and the event that
    // was recorded in its place, since the driver's are good for nothing else afterwards.
    cw_py_stream *captured_on;
    cw_event *stand_in;
} cw_py_event;

extern PyTypeObject cw_py_event_type;

cw_py_event *cw_py_event_create(cw_context *context, bool timing);
int cw_py_event_record(cw_py_event *self, cw_py_stream *given);
// Makes later work on the stream wait for the event.
int cw_py_event_precede(cw_py_event *self, cw_py_stream *given);
// Raises if it is only a point in a capture.
int cw_py_event_check_real(const cw_py_event *self);
