// Mirror: a NumPy array and its twin on the device.
#pragma once

#include "py/array/array.h"

typedef struct {
    PyObject_HEAD
    PyObject *host;
    cw_py_array *array;
} cw_py_mirror;

extern PyTypeObject cw_py_mirror_type;
extern PyMethodDef cw_py_mirror_functions[];
