// GraphExec: a private clone of a graph, and that clone's executable. So it needs nothing of the
// original, and where the driver can't change a node in place it can be instantiated anew.
#pragma once

#include "py/graph/graph.h"

extern PyTypeObject cw_py_graph_exec_type;

PyObject *cw_py_graph_exec_new(cw_py_graph *graph, PyObject *ignored);
