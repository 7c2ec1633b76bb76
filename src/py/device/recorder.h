// What work on a stream goes to inside a capture's block, in place of the driver.
#pragma once

#include "py/device/stream.h"

// The start of the object that records.
typedef struct cw_py_recorder {
    PyObject_HEAD
    cw_py_stream *origin; // the stream that it began on, borrowed; NULL outside its block
    // The stream that it records in place of this one, as a new reference.
    cw_py_stream *(*redirect)(struct cw_py_recorder *self, cw_py_stream *stream);
    // Does cw_py_record's work, and borrows `params`.
    PyObject *(*add)(cw_py_stream *stream, const char *method, PyObject *params);
} cw_py_recorder;

// How many are at work in the process, so that nothing else pays for them. Guarded by the GIL.
extern int cw_py_recorders;

int cw_py_recorder_init(void);
// The recorder of the innermost block, or None, in this thread or task.
PyObject *cw_py_recorder_get_innermost(void);
int cw_py_recorder_set_innermost(PyObject *recorder);

CW_APART cw_py_stream *cw_py_recorder_redirect(cw_py_stream *stream);

// The stream that work meant for this one goes to. Inside a capture's block that is a stream which
// the capture records. Takes over the reference, which may be NULL.
static inline cw_py_stream *cw_py_recorder_claim(cw_py_stream *stream) {
    return stream && cw_py_recorders ? cw_py_recorder_redirect(stream) : stream;
}

// Adds the node that Graph's method of this name would make of the dict, and gives the Node. Takes
// over the reference to `params`, which may be NULL.
PyObject *cw_py_record(cw_py_stream *stream, const char *method, PyObject *params);
// The same for a caller that needs only the status.
int cw_py_record_only(cw_py_stream *stream, const char *method, PyObject *params);

// Raises inside a capture's block, about something that a graph could not replay.
int cw_py_refuse_while_recording(const char *what);
