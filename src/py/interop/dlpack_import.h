// Taking other libraries' arrays through DLPack.
#pragma once

#include "py/array/array.h"
#include "py/interop/dlpack.h"

// Calls __dlpack_device__.
int cw_py_dlpack_locate(PyObject *exporter, cw_dl_device *device);
// Calls __dlpack__, which makes the stream wait for the producer. The stream may be NULL.
PyObject *cw_py_dlpack_request(PyObject *exporter, const cw_stream *stream);
// `announced` is the device type that the exporter gave beforehand, or 0.
cw_py_array *cw_py_dlpack_consume(PyObject *capsule, int announced, bool may_write,
                                  cw_context *here);
// Whether the exporter says that it made a copy. Takes anything, and NULL.
bool cw_py_dlpack_is_copy(PyObject *capsule);
