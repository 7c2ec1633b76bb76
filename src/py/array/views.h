// Views of an Array: basic indexes, transposing and reshaping.
#pragma once

#include "py/array/array.h"

// The view that a basic index or a field name selects. `is_element` tells whether NumPy would
// give a scalar.
cw_py_array *cw_py_array_select(cw_py_array *self, PyObject *key, bool *is_element);
// The key, checked, in a form for which NumPy gives a view and never an element.
PyObject *cw_py_view_index(PyArray_Descr *dtype, PyObject *key, bool *stays_array);

PyObject *cw_py_array_transpose(cw_py_array *self, PyObject *args);
PyObject *cw_py_array_reversed_axes(cw_py_array *self, void *closure);
PyObject *cw_py_array_reshape(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_view(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_readonly(cw_py_array *self, PyObject *ignored);
