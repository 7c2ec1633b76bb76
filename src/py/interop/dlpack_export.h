// Giving arrays to other libraries through DLPack.
#pragma once

#include "py/array/array.h"

PyObject *cw_py_array_dlpack(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_dlpack_device(cw_py_array *self, PyObject *ignored);
