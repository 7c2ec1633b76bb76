// get and set, and their asynchronous forms, for Array and Columns.
#pragma once

#include "core/base/layout.h"
#include "py/base/common.h"

// Raises unless the other side's shape and dtype match. `call` names the method.
int cw_py_check_match(const cw_layout *own, PyArray_Descr *own_dtype, const cw_layout *other,
                      PyArray_Descr *other_dtype, const char *call);

// The methods, with their arguments parsed. `out` and `stream` may be NULL.
PyObject *cw_py_download(PyObject *object, PyObject *out, PyObject *stream, bool blocks);
PyObject *cw_py_upload(PyObject *object, PyObject *x, PyObject *stream, bool blocks);

PyObject *cw_py_array_get(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_set(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_get_async(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_set_async(PyObject *self, PyObject *args, PyObject *kwargs);
