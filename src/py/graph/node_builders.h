// The table of the kinds of node.
#pragma once

#include "py/graph/node_draft.h"

// Ends with NULL.
extern const cw_py_node_builder *const cw_py_node_builders[];

// The one for Graph's method of this name.
const cw_py_node_builder *cw_py_node_builder_find(const char *method);
