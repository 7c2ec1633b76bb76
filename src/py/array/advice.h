// Array.advise, Array.prefetch and Array.range_attributes.
#pragma once

#include "py/array/array.h"

PyObject *cw_py_array_advise(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_prefetch(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_range_attributes(cw_py_array *self, PyObject *ignored);
