// Uploads many NumPy arrays into one Array, as one transfer and with no joined copy on the host.
#pragma once

#include "py/array/array.h"

// The tuple's arrays, each in row-major order, fill `self` in its row-major order.
int cw_py_pieces_upload(cw_py_array *self, PyObject *arrays, cw_stream *stream);
// If `object` is a list or a tuple of plain NumPy arrays of one shape, which NumPy would stack
// into `dtype` without promoting them, gives them as a tuple. Else NULL, with no exception.
// A `dtype` of NULL stands for theirs.
PyObject *cw_py_pieces_to_stack(PyObject *object, PyArray_Descr *dtype);

extern PyMethodDef cw_py_pieces_functions[];
