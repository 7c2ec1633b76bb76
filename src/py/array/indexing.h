// An Array or a Columns as a sequence and a mapping.
#pragma once

#include "py/base/common.h"

Py_ssize_t cw_py_array_length(PyObject *self);
PyObject *cw_py_array_subscript(PyObject *self, PyObject *key);
int cw_py_array_assign_subscript(PyObject *self, PyObject *key, PyObject *value);
PyObject *cw_py_array_row(PyObject *self, Py_ssize_t index);
PyObject *cw_py_array_iterate(PyObject *self);
