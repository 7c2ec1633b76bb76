// capture(), and recording work on the streams that it covers.
#pragma once

#include "py/graph/node_builders.h"

extern PyTypeObject cw_py_capture_type;
// How many are under way in the process, so that nothing else pays for them. Guarded by the GIL.
extern int cw_py_captures;

CW_APART cw_py_stream *cw_py_capture_redirect(cw_py_stream *stream);

// The stream that work meant for this one goes to. Inside a capture's block that is a stream which
// the capture records. Takes over the reference, which may be NULL.
static inline cw_py_stream *cw_py_capture_claim(cw_py_stream *stream) {
    return stream && cw_py_captures ? cw_py_capture_redirect(stream) : stream;
}

// These need a stream that is being captured.
// Gives the Node. Takes over the reference to `params`, which may be NULL.
PyObject *cw_py_capture_add(cw_py_stream *stream, cw_node_kind kind, PyObject *params);
// The stream that the capture began on, borrowed.
cw_py_stream *cw_py_capture_origin(const cw_py_stream *stream);

// Raises inside a capture's block, about something that a graph could not replay.
int cw_py_capture_refuse(const char *what);

// As cw_copy_view and cw_fill_view, but these raise, and in a capture they make nodes with params.
// `src` is a view of `source`, or if that is NULL, of pool memory.
int cw_py_copy_view(cw_py_array *dst, const cw_view *src, const cw_py_array *source,
                    cw_stream *stream);
int cw_py_fill_view(cw_py_array *dst, void *item, cw_stream *stream);
