// Stream. Each of the core's streams has at most one.
#pragma once

#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    cw_stream *stream;
    PyObject *owner;                 // the other library's object that keeps a wrapped stream alive
    PyObject *failures;              // a list of what its callbacks raised, or NULL
    struct cw_py_recorder *recorder; // the one that is recording it, borrowed, or NULL
    PyObject *weak_references;
} cw_py_stream;

extern PyTypeObject cw_py_stream_type;

cw_py_stream *cw_py_stream_wrap(cw_stream *stream);
// Takes over the reference that the core gave, or raises if it gave none.
cw_py_stream *cw_py_stream_adopt(cw_stream *stream);
// The handles of default streams mean those of `fallback`.
cw_py_stream *cw_py_stream_from_handle(CUstream handle, cw_context *fallback);
cw_py_stream *cw_py_stream_from_integer(PyObject *number, cw_context *fallback);
// From a Stream, or any object with __cuda_stream__.
cw_py_stream *cw_py_stream_from(PyObject *object, cw_context *fallback);

// Keeps the raised exception for the next synchronize.
void cw_py_stream_keep_failure(cw_py_stream *self);
// Raises the first that was kept, and prints any others.
int cw_py_stream_raise_failures(cw_py_stream *self);
void cw_py_stream_print_failures(cw_py_stream *self);
