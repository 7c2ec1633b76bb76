// Arrays as the CPU sees them: the buffer protocol and __array__.
#pragma once

#include "py/array/array.h"

extern PyBufferProcs cw_py_array_as_buffer;

PyObject *cw_py_array_to_numpy(cw_py_array *self, PyObject *args, PyObject *kwargs);
// Marks managed or pinned memory as exported, and waits until the CPU may touch it.
int cw_py_array_open_to_cpu(cw_py_array *self);
