// get() of a small, row-major Array into a new result: the way by which single values come down
// too.
#pragma once

#include "py/array/array.h"

bool cw_py_is_small_download(PyObject *object);
// `given_stream` is the argument, or NULL.
PyObject *cw_py_download_small(const cw_py_array *self, PyObject *given_stream);
