// The nodes that carry ordinary host memory to and from copy and kernel nodes. Only an executable
// has them.
#pragma once

#include "core/graph/graph.h"

// Gives a clone with those nodes after its others, or NULL if the graph needs none.
// Needs the graph locked.
int cw_host_copy_nodes_insert(const cw_graph *graph, cw_graph **expanded);
