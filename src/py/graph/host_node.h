// Host nodes, and keeping the Python objects of a launch alive until it has ended.
#pragma once

#include "core/base/vector.h"
#include "py/device/stream.h"

// Fills in the driver's parameters, and gives the object that they point to.
PyObject *cw_py_host_node_new(PyObject *function, CUDA_HOST_NODE_PARAMS *params);
// Keeps these works' owners until the stream's work so far has ended, and then hands the stream
// what their host functions raised.
int cw_py_keep_until_done(cw_py_stream *stream, const cw_vector *owners);
