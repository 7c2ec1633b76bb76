// Edges from what nodes read and write, and the check that edits have not undone them.
// All of this needs the graph locked.
#pragma once

#include "core/graph/graph.h"

// Adds to the list what a node that is not in the graph yet must follow.
int cw_infer_dependencies(cw_graph *graph, const cw_node *node, cw_vector *after);

// Fails if an inferred node, here or in a child, conflicts with an older one and is not ordered.
int cw_infer_check(cw_graph *graph);
