// Context.
#pragma once

#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    cw_context *context;
    PyObject *default_stream; // keeps what its callbacks raised; made on first use
} cw_py_context;

extern PyTypeObject cw_py_context_type;

// The ordinal of a Device, a Context or an integer, checked; or -1.
int cw_py_ordinal_of(PyObject *device);
// The one Context object of this context.
PyObject *cw_py_context_wrap(cw_context *context);
// Waits for the context, and raises what its streams' callbacks raised.
PyObject *cw_py_synchronize(cw_context *context);
