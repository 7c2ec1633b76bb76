// add_memcpy.
#pragma once

#include "py/graph/node_draft.h"

extern const cw_py_node_builder cw_py_memcpy_builder;
