#include "core/graph/host_copy_nodes.h"

#include <stdlib.h>

#include "core/graph/edges.h"
#include "core/graph/edit.h"
#include "core/graph/host_copy_buffer.h"
#include "core/graph/plain_nodes.h"

// Stands in for a disabled node's, so that the executable keeps its shape.
static void do_nothing(void *start) {
    (void)start;
}

// Puts a host node between the node and its neighbours on one side.
static int interpose(cw_graph *graph, cw_node *node, cw_side side, CUhostFn function,
                     const cw_allocation *buffer) {
    cw_vector neighbours = {0}, own = {0};
    cw_vector *before = side == CW_DEPENDENCIES ? &neighbours : &own;
    cw_vector *after = side == CW_DEPENDENCIES ? &own : &neighbours;
    cw_node_draft draft = {.host = {function, (void *)(uintptr_t)buffer->resource.address}};
    cw_node *added = NULL;
    int status = cw_node_draft_init(&draft, &cw_host_node_kind, NULL, 0) ||
                 cw_edges_neighbours(graph, node, side, &neighbours) ||
                 cw_vector_append_pointer(&own, node) ||
                 !(added = cw_graph_add(graph, &draft, before, false, 0));
    if (added)
        draft.params->name = "part of a copy of a NumPy array";
    for (size_t i = 0; status == 0 && i < after->count; i++)
        status = CW_CALL(cuGraphAddDependencies, graph->handle, &added->handle,
                         &CW_NODES(after)[i]->handle, NULL, 1);
    cw_node_params_release(draft.params);
    free(neighbours.items);
    free(own.items);
    return status ? -1 : 0;
}

static int expand(cw_graph *clone, const cw_graph *original) {
    for (size_t i = 0; i < original->nodes.count; i++) {
        const cw_node *model = CW_NODES(&original->nodes)[i];
        cw_node *node = CW_NODES(&clone->nodes)[i];
        const cw_node_params *params = node->params;
        if ((node->child && expand(node->child, model->child)) ||
            (params && params->source_buffer &&
             interpose(clone, node, CW_DEPENDENCIES,
                       model->disabled ? do_nothing : cw_host_copy_buffer_fill,
                       params->source_buffer)) ||
            (params && params->target_buffer &&
             interpose(clone, node, CW_DEPENDENTS,
                       model->disabled ? do_nothing : cw_host_copy_buffer_drain,
                       params->target_buffer)))
            return -1;
    }
    return 0;
}

static bool has_host_copies(const cw_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if (cw_node_params_have_host_copy(node->params) ||
            (node->child && has_host_copies(node->child)))
            return true;
    }
    return false;
}

int cw_host_copy_nodes_insert(const cw_graph *graph, cw_graph **expanded) {
    *expanded = NULL;
    if (!has_host_copies(graph))
        return 0;
    cw_graph *clone = cw_graph_clone(graph);
    if (!clone || expand(clone, graph)) {
        cw_graph_release(clone);
        return -1;
    }
    *expanded = clone;
    return 0;
}
