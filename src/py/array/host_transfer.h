// Transfers between an Array or a Columns and a NumPy array that is known to match it. One that
// blocks may also have a dtype that cw_py_conversion_exists takes.
#pragma once

#include "py/array/leaves.h"
#include "py/array/move.h"

// Gives a method's result: the Transfer, the downloaded array or None.
PyObject *cw_py_move_operand(cw_py_operand self, PyArrayObject *host, cw_direction direction,
                             PyObject *given_stream, bool blocks);
// Downloads into a new array. `stream` is the argument, or NULL.
PyObject *cw_py_download_new(PyObject *object, PyObject *stream, bool blocks);
// Uploads a host array of the same shape, which may be the array's own memory.
int cw_py_array_upload(cw_py_array *self, PyArrayObject *host, cw_stream *stream);
