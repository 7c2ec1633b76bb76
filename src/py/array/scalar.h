// An Array as a Python value: one element can be read, and operators are refused.
#pragma once

#include "py/array/array.h"

extern PyNumberMethods cw_py_array_as_number;

// The NumPy scalar of a 0-d Array or Columns.
PyObject *cw_py_read_element(PyObject *self);
PyObject *cw_py_array_item(cw_py_array *self, PyObject *ignored);
PyObject *cw_py_array_complex(cw_py_array *self, PyObject *ignored);
PyObject *cw_py_array_compare(PyObject *self, PyObject *other, int operation);
