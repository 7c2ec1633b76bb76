// Kernel nodes with operands in ordinary host memory, which are copied around them at each replay.
#pragma once

#include "core/graph/node_params.h"
#include "core/launch/launch_params.h"
#include "core/memory/view.h"

typedef struct {
    cw_view host;   // with no allocation, and its address as the offset; not empty
    cw_view device; // C-contiguous, of the same shape, and among the launch's operands
    bool writes;
} cw_host_operand;

// As cw_node_draft_kernel.
int cw_node_draft_kernel_with_copies(cw_node_draft *draft, const cw_launch *launch,
                                     const cw_host_operand *operands, size_t count);
