#include "core/graph/expansion.h"

#include "core/graph/copies_lock.h"
#include "core/graph/early_starts.h"
#include "core/graph/host_copy_nodes.h"
#include "core/graph/infer.h"
#include "core/graph/node_partitions.h"
#include "core/graph/rebuild.h"
#include "core/order/room.h"

static bool needs_expanding(const cw_node *node) {
    return cw_node_params_have_host_copy(node->params) || cw_node_is_rebuilt(node) ||
           cw_node_starts_early(node);
}

static int try_expanding(const cw_graph *graph, CUcontext partition, cw_graph **expanded) {
    cw_graph *clone = cw_graph_clone(graph);
    if (!clone || cw_early_starts_allow(clone, graph) || cw_host_copy_nodes_insert(clone, graph) ||
        cw_node_partitions_assign(clone, graph, partition) || cw_graph_rebuild(clone)) {
        cw_graph_release(clone);
        return -1;
    }
    *expanded = clone;
    return 0;
}

int cw_graph_expand(const cw_graph *graph, CUcontext partition, cw_graph **expanded) {
    *expanded = NULL;
    if (!partition && !cw_graph_has_node(graph, needs_expanding))
        return 0;
    return CW_WITH_ROOM(graph->context, CW_LITTLE_ROOM, try_expanding(graph, partition, expanded));
}

int cw_graph_expand_to_handle(const cw_graph *graph, CUcontext partition, CUgraph *expanded) {
    cw_graph *clone = NULL;
    int status = cw_graph_expand(graph, partition, &clone);
    *expanded = clone ? clone->handle : NULL;
    if (clone)
        clone->handle = NULL;
    cw_graph_release(clone);
    return status;
}

int cw_graph_export(cw_graph *graph, CUgraph *handle) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    if (cw_infer_check(graph))
        return -1;
    if (!graph->exported || graph->exported_after != graph->root->changes) {
        cw_copies_destroy_graph(graph->context, graph->exported);
        graph->exported_after = graph->root->changes;
        if (cw_graph_expand_to_handle(graph, NULL, &graph->exported))
            return -1;
    }
    *handle = graph->exported ? graph->exported : graph->handle;
    return 0;
}
