// From a constructor's arguments to an uninitialised array.
#pragma once

#include "py/array/array.h"
#include "py/device/stream.h"

// What a constructor was asked for. The objects are its arguments, and may be NULL or None.
typedef struct {
    PyObject *dtype, *order, *memory, *device, *stream;
    int pitched;
} cw_py_request;

// An uninitialised array shaped as `like`, whose strides may be NULL and matter only for the
// orders "K" and "A". `dtype` and `memory` are the defaults for what the request leaves out.
// Gives the stream that it was allocated on too, as a new reference.
cw_py_array *cw_py_array_create(const cw_layout *like, PyArray_Descr *dtype, cw_memory memory,
                                const cw_py_request *request, cw_py_stream **stream);
