// strided(view): the caller's word that a kernel knows the view's strides.
#pragma once

#include "py/array/array.h"

typedef struct {
    PyObject_HEAD
    cw_py_array *array;
} cw_py_strided;

extern PyTypeObject cw_py_strided_type;
extern PyMethodDef cw_py_strided_functions[];
