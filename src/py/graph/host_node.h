// add_host: a node that calls Python, or a function pointer.
#pragma once

#include "py/graph/node_draft.h"

extern const cw_py_node_builder cw_py_host_builder;
