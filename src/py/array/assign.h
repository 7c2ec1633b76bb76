// Writing to an Array or a Columns as NumPy's assignment does: converting and broadcasting.
#pragma once

#include "py/base/common.h"

// object[...] = value; `given_stream` is the argument, or NULL.
int cw_py_assign(PyObject *object, PyObject *value, PyObject *given_stream);

PyObject *cw_py_array_fill(PyObject *self, PyObject *args, PyObject *kwargs);
