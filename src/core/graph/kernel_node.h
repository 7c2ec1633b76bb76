// Kernel nodes, of users' kernels and of the built-in ones.
#pragma once

#include "core/graph/node_params.h"
#include "core/launch/launch_params.h"

// Gives an empty node if there is nothing to do.
int cw_node_draft_kernel(cw_node_draft *draft, const cw_launch *launch);
// Makes it a launch of the call that is in its `builtin`.
void cw_node_draft_use_builtin(cw_node_draft *draft);
