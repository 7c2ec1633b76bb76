// Graph's constructor and methods.
#pragma once

#include "py/base/common.h"

// Fills in the type, before it is readied.
int cw_py_graph_complete_type(void);
