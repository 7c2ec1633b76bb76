// Copies in a graph to and from ordinary host memory.
//
// The driver reads such memory when the graph is launched, and not when its node's turn comes. So
// the node copies a pinned buffer instead, and a host node, which only the executable has, moves
// the bytes between that and the ordinary memory.
#pragma once

#include "core/graph/graph.h"

// A buffer for the host view, whose allocation the caller releases. `strides` is room for its own.
int cw_host_copy_buffer_create(cw_view *buffer, int64_t strides[CW_MAX_DIMS], const cw_view *host,
                               bool fortran, cw_context *context);

// Gives a clone with those host nodes after its others, or NULL if the graph needs none.
// Needs the graph locked.
int cw_host_copy_nodes_insert(const cw_graph *graph, cw_graph **expanded);
