// Views: indexing an Array or a Columns, and transposing and reshaping an Array.
#pragma once

#include "py/array/array.h"

// The view that a basic index or a field name selects. `is_element` tells whether NumPy would
// give a scalar.
cw_py_array *cw_py_array_select(cw_py_array *self, PyObject *key, bool *is_element);
// The same for an Array or a Columns.
PyObject *cw_py_select(PyObject *self, PyObject *key, bool *is_element);
// The key, checked, in a form for which NumPy gives a view and never an element.
PyObject *cw_py_view_index(PyArray_Descr *dtype, PyObject *key, bool *stays_array);

Py_ssize_t cw_py_array_length(PyObject *self);
PyObject *cw_py_array_subscript(PyObject *self, PyObject *key);
PyObject *cw_py_array_row(PyObject *self, Py_ssize_t index);
PyObject *cw_py_array_iterate(PyObject *self);

PyObject *cw_py_array_transpose(cw_py_array *self, PyObject *args);
PyObject *cw_py_array_reversed_axes(cw_py_array *self, void *closure);
PyObject *cw_py_array_reshape(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_view(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_readonly(cw_py_array *self, PyObject *ignored);
