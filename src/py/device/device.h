// Device and Context.
#pragma once

#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    int ordinal;
} cw_py_device;

typedef struct {
    PyObject_HEAD
    cw_context *context;
    PyObject *default_stream; // keeps what its callbacks raised; made on first use
} cw_py_context;

extern PyTypeObject cw_py_device_type, cw_py_context_type;
extern PyMethodDef cw_py_device_functions[];

// Starts the driver if need be.
int cw_py_init_driver(void);
// The one Device with this ordinal.
PyObject *cw_py_device_at(int ordinal);
// The ordinal of a Device, a Context or an integer, checked; or -1.
int cw_py_ordinal_of(PyObject *device);
// Starts it if need be.
cw_context *cw_py_primary_context(int ordinal);
// The one Context object of this context.
PyObject *cw_py_context_wrap(cw_context *context);
// Waits for the context, and raises what its streams' callbacks raised.
PyObject *cw_py_synchronize(cw_context *context);
