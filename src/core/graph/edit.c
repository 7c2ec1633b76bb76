#include "core/graph/edit.h"

#include <stdlib.h>

#include "core/graph/body_rules.h"
#include "core/graph/copies_lock.h"
#include "core/graph/edges.h"
#include "core/graph/infer.h"
#include "core/graph/kernel_node.h"
#include "core/order/room.h"
#include "core/order/stream.h"

// Undoes the making of a node. During a capture the driver allows no removal.
static void withdraw(cw_graph *graph, CUgraphNode handle) {
    if (handle && graph->capture)
        graph->capture->ruined = true;
    else if (handle)
        (void)CW_WITH_COPIES_LOCKED(graph->context, cw_cu.cuGraphDestroyNode(handle));
}

static int add_with_room(const cw_graph *graph, const cw_node_draft *draft, const cw_vector *after,
                         CUgraphNode *node) {
    cw_node_place place = {graph->context->handle, graph->handle, CW_ITEMS(after, CUgraphNode),
                           after->count};
    cw_room room = CW_LITTLE_ROOM;
    int status = 0;
    do
        status = draft->params->kind->add(draft, &place, node);
    while (status && !*node && cw_room_make(graph->context, &room));
    return status;
}

// Makes the driver's node, and gives `node` its handle and child.
static int place(cw_graph *graph, const cw_node_draft *draft, const cw_vector *after,
                 cw_node *node) {
    cw_vector handles = {0};
    node->handle = NULL;
    node->child = NULL;
    int status = cw_edges_handles(after, &handles) ||
                 add_with_room(graph, draft, &handles, &node->handle) ||
                 (draft->params->kind->type == CU_GRAPH_NODE_TYPE_KERNEL &&
                  cw_kernel_node_set_window(node->handle, node->persistence)) ||
                 (draft->params->kind->type == CU_GRAPH_NODE_TYPE_GRAPH &&
                  !(node->child = cw_graph_embed(graph, node->handle, draft->child)));
    if (status)
        withdraw(graph, node->handle);
    free(handles.items);
    return status ? -1 : 0;
}

static cw_node *add(cw_graph *graph, const cw_node_draft *draft, cw_vector *after, cw_node value) {
    if (draft->params->kind->type == CU_GRAPH_NODE_TYPE_GRAPH)
        value.child = (cw_graph *)draft->child;
    if (value.inferred && cw_infer_dependencies(graph, &value, after))
        return NULL;
    cw_edges_drop_repeats(graph, after);
    if (place(graph, draft, after, &value))
        return NULL;
    cw_node *node = cw_graph_enlist(graph, &value);
    if (!node) {
        withdraw(graph, value.handle);
        return NULL;
    }
    cw_graph_note_edit(graph->parent, true);
    cw_graph_expire(graph);
    return node;
}

cw_node *cw_graph_add(cw_graph *graph, const cw_node_draft *draft, cw_vector *after, bool infers,
                      cw_stream *stream) {
    if (cw_body_check_draft(graph, draft))
        return NULL;
    cw_node value = {.id = cw_graph_next_id(),
                     .params = draft->params,
                     .inferred = infers,
                     .stream = stream ? stream->serial : 0};
    CUgraphNodeType type = draft->params->kind->type;
    if (stream && type == CU_GRAPH_NODE_TYPE_KERNEL)
        value.persistence = cw_persistence_of(stream);
    if (stream && (type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_GRAPH))
        value.partition = stream->partition;
    cw_node *node = add(graph, draft, after, value);
    if (value.persistence)
        cw_resource_release(&value.persistence->resource);
    return node;
}

static int connect_dependents(cw_graph *graph, const cw_node *old, CUgraphNode successor) {
    cw_vector dependents = {0};
    int status = cw_edges_neighbours(graph, old, CW_DEPENDENTS, &dependents);
    for (size_t i = 0; status == 0 && i < dependents.count; i++)
        status = CW_CALL(cuGraphAddDependencies, graph->handle, &successor,
                         &CW_NODES(&dependents)[i]->handle, NULL, 1);
    free(dependents.items);
    return status;
}

// Puts a new node of the driver's in the place of the old one.
static int replace(cw_graph *graph, cw_node *node, const cw_node_draft *draft) {
    cw_vector after = {0};
    cw_node successor = {.persistence = node->persistence};
    int status = cw_edges_neighbours(graph, node, CW_DEPENDENCIES, &after) ||
                 place(graph, draft, &after, &successor);
    free(after.items);
    if (status)
        return -1;
    if (cw_graph_index_node(graph, &successor) ||
        connect_dependents(graph, node, successor.handle) ||
        cw_copies_destroy_node(graph->context, node->handle)) {
        cw_graph_unindex_node(graph, &successor);
        cw_graph_close_child(successor.child);
        withdraw(graph, successor.handle);
        return -1;
    }
    cw_graph_close_child(node->child);
    cw_graph_take_place(graph, node, &successor);
    return 0;
}

static bool has_same_operands(const cw_node_params *a, const cw_node_params *b) {
    if (a->kind->type == CU_GRAPH_NODE_TYPE_GRAPH || a->access_count != b->access_count)
        return false;
    for (size_t i = 0; i < a->access_count; i++) {
        cw_access x = a->accesses[i], y = b->accesses[i];
        if (x.resource != y.resource || x.span.begin != y.span.begin || x.span.end != y.span.end ||
            x.span.writes != y.span.writes)
            return false;
    }
    return true;
}

// Whether a conditional node is given the very bodies that it has, which then stay in place.
static bool keeps_bodies(const cw_node *node, const cw_node_draft *draft) {
    if (!cw_node_is_conditional(node) || node->child->nodes.count != draft->child->nodes.count)
        return false;
    for (size_t i = 0; i < node->child->nodes.count; i++)
        if (CW_NODES(&draft->child->nodes)[i]->child->source !=
            CW_NODES(&node->child->nodes)[i]->child->id)
            return false;
    return true;
}

int cw_graph_update(cw_graph *graph, cw_node *node, const cw_node_draft *draft) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    cw_node_params *old = node->params, *params = draft->params;
    bool in_place = old->kind == params->kind && !old->has_variant && !params->has_variant &&
                    old->geometry.options == params->geometry.options;
    if (cw_body_check_draft(graph, draft) ||
        (in_place ? params->kind->set && params->kind->set(draft, node->handle)
                  : !keeps_bodies(node, draft) && replace(graph, node, draft)))
        return -1;
    graph->root->changes++;
    bool same_operands = has_same_operands(old, params);
    if (!same_operands)
        cw_graph_note_edit(graph, true);
    // On a partition, the executable has another node in its place.
    bool is_partitioned =
        node->partition || (graph->executable && graph->executable->partitioned_for);
    if (in_place && !graph->parent && !is_partitioned)
        cw_executable_update_node(graph->executable, node->handle, draft,
                                  same_operands && !old->needs_owner);
    else
        cw_graph_expire(graph);
    node->params = cw_node_params_retain(params);
    cw_node_params_release(old);
    return 0;
}

int cw_graph_remove(cw_graph *graph, cw_node *node) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    if (cw_copies_destroy_node(graph->context, node->handle))
        return -1;
    cw_graph_note_edit(graph, true);
    cw_graph_expire(graph);
    cw_graph_delist(graph, node);
    return 0;
}
