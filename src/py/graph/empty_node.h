// add_empty.
#pragma once

#include "py/graph/node_draft.h"

extern const cw_py_node_builder cw_py_empty_builder;
