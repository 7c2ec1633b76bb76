// __cuda_array_interface__, version 3.
#pragma once

#include "py/interop/foreign.h"

PyObject *cw_py_array_cuda_interface(cw_py_array *self, void *closure);

// Reads an exporter's dictionary. On success the caller owns the dtype. `stream` is NULL if the
// dictionary names none.
int cw_py_cuda_interface_parse(PyObject *interface, cw_py_foreign *foreign, CUstream *stream);
