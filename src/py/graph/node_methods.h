// Reading and changing one node of a graph.
#pragma once

#include "py/graph/node.h"

// Fills in the type, before it is readied.
void cw_py_node_complete_type(void);
// Changes the parameters that the dict, which may be NULL, names. Takes the graph's lock itself.
int cw_py_node_update(cw_py_node *self, PyObject *changes);
