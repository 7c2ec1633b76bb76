// Transfer: asynchronous moves on one stream, and the host memory that they use.
#pragma once

#include "core/transfer/transfer.h"
#include "py/device/stream.h"

typedef struct {
    PyObject_HEAD
    cw_py_stream *stream;
    PyObject *kept;     // alive until all parts are done
    PyObject *result;   // what result() gives
    cw_pending **parts; // they finish in order
    size_t part_count;
} cw_py_transfer;

extern PyTypeObject cw_py_transfer_type;

// With no parts yet. `kept` and `result` may be NULL.
cw_py_transfer *cw_py_transfer_new(cw_py_stream *stream, PyObject *kept, PyObject *result);
CW_APART int cw_py_transfer_start_part(cw_py_transfer *self, const cw_move *move);
// Adds a part that moves nothing, and is done once the stream's work so far is.
// The allocation is any in the stream's context.
int cw_py_transfer_follow_stream(cw_py_transfer *self, cw_allocation *allocation);
