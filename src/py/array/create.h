// New arrays: to_device, empty and its kin, and Array.copy.
#pragma once

#include "py/array/array.h"
#include "py/device/stream.h"

extern PyMethodDef cw_py_create_functions[];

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
cw_py_array *cw_py_to_device(PyObject *x, const cw_py_request *request);

PyObject *cw_py_array_copy(cw_py_array *self, PyObject *args, PyObject *kwargs);
// For the copy module.
PyObject *cw_py_array_clone(cw_py_array *self, PyObject *ignored);
