// Fill nodes.
#pragma once

#include "core/graph/node_params.h"
#include "core/memory/view.h"

// The item has at most CW_FILL_BYTES. Gives an empty node if there is nothing to do, and a kernel
// node for what a memset can't.
int cw_node_draft_fill(cw_node_draft *draft, const cw_view *dst, const void *item);
