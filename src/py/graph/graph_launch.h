// Launching a graph, and keeping its nodes' Python objects alive until the launch has ended.
#pragma once

#include "py/device/stream.h"
#include "py/graph/graph.h"

// `given` is the stream argument, or NULL.
PyObject *cw_py_graph_launch_on(cw_py_graph *self, PyObject *given);
int cw_py_graph_run(cw_py_graph *self, cw_py_stream *stream);
