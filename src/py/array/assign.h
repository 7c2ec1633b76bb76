// Writing to an Array or a Columns as NumPy's assignment does: converting and broadcasting.
#pragma once

#include "py/array/array.h"

// object[...] = value; `given_stream` is the argument, or NULL.
int cw_py_assign(PyObject *object, PyObject *value, PyObject *given_stream);

int cw_py_array_assign_subscript(PyObject *self, PyObject *key, PyObject *value);
PyObject *cw_py_array_fill(PyObject *self, PyObject *args, PyObject *kwargs);
