#include "core/graph/rebuild.h"

#include <stdlib.h>

#include "core/graph/copies_lock.h"
#include "core/graph/edges.h"
#include "core/graph/node_copy.h"

// What stands for one node or graph in the target. Edges lead to the first, and from the last.
typedef struct {
    CUgraphNode first, last;
} ends;

static int fill(CUgraph target, const cw_graph *source, ends around);

bool cw_node_is_rebuilt(const cw_node *node) {
    return cw_node_is_conditional(node) || node->partition;
}

static bool needs_rebuilding(const cw_node *node) {
    return cw_node_is_rebuilt(node) ||
           (node->child && cw_graph_has_node(node->child, cw_node_is_rebuilt));
}

// A host loop would raise at a checked kernel's first failure, and this one might never end.
static int add_ends_on_failure(cw_condition_place *place, const cw_graph *body) {
    for (size_t i = 0; i < body->nodes.count; i++) {
        const cw_node *node = CW_NODES(&body->nodes)[i];
        const atomic_uint *failed = node->params ? node->params->failed : NULL;
        if ((failed && cw_condition_add_clearing(place, failed)) ||
            (node->child && add_ends_on_failure(place, node->child)))
            return -1;
    }
    return 0;
}

static int fill_body(cw_condition_place place, const cw_condition *condition,
                     const cw_graph *body) {
    if (condition->type != CU_GRAPH_COND_TYPE_WHILE)
        return fill(place.graph, body, (ends){0});
    if (cw_condition_add_test(&place, condition))
        return -1;
    CUgraphNode test = place.after;
    return add_ends_on_failure(&place, body) ? -1 : fill(place.graph, body, (ends){NULL, test});
}

static int add_conditional(CUgraph target, CUcontext context, const cw_node *node, ends *added) {
    const cw_graph *bodies = node->child;
    const cw_condition *condition = &node->params->condition;
    cw_condition_place place = {bodies->context, target, NULL, 0};
    if (CW_CREATE(cuGraphConditionalHandleCreate, &place.handle, target, context, 0, 0) ||
        cw_condition_add_test(&place, condition))
        return -1;
    added->first = place.after;
    CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    params.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
        place.handle, condition->type, (unsigned)bodies->nodes.count, NULL, context};
    if (CW_CREATE(cuGraphAddNode, &added->last, target, &added->first, NULL, 1, &params))
        return -1;
    for (size_t i = 0; i < bodies->nodes.count; i++) {
        place.graph = params.conditional.phGraph_out[i];
        place.after = NULL;
        if (fill_body(place, condition, CW_NODES(&bodies->nodes)[i]->child))
            return -1;
    }
    return 0;
}

static int add_dissolved(CUgraph target, const cw_graph *child, ends *added) {
    if (CW_CREATE(cuGraphAddEmptyNode, &added->first, target, NULL, 0) ||
        CW_CREATE(cuGraphAddEmptyNode, &added->last, target, NULL, 0))
        return -1;
    return fill(target, child, *added);
}

static int make_anew(CUgraph target, CUcontext context, const cw_graph *source, const cw_node *node,
                     ends *added) {
    if (cw_node_is_conditional(node))
        return add_conditional(target, context, node, added);
    if (node->child)
        return add_dissolved(target, node->child, added);
    int status = cw_node_copy(&added->first, target, context, source, node);
    added->last = added->first;
    return status;
}

static int add_node(CUgraph target, const cw_graph *source, const cw_node *node, ends *added) {
    *added = (ends){node->handle, node->handle};
    if (target == source->handle && !needs_rebuilding(node))
        return 0;
    if (!node->partition)
        return make_anew(target, source->context->handle, source, node, added);
    CUcontext before = NULL;
    if (CW_CALL(cuCtxGetCurrent, &before) || CW_CALL(cuCtxSetCurrent, node->partition))
        return -1;
    int status = make_anew(target, node->partition, source, node, added);
    return CW_CALL(cuCtxSetCurrent, before) ? -1 : status;
}

static int connect(CUgraph target, CUgraphNode from, CUgraphNode to, const CUgraphEdgeData *data) {
    return from && to ? CW_CALL(cuGraphAddDependencies, target, &from, &to, data, 1) : 0;
}

typedef struct {
    ends added;
    bool follows, is_followed;
} counterpart;

static int copy_edge(CUgraph target, const cw_graph *source, const cw_edge *edge,
                     counterpart *all) {
    counterpart *from = &all[cw_graph_position(source, edge->from)];
    counterpart *to = &all[cw_graph_position(source, edge->to)];
    from->is_followed = to->follows = true;
    bool exists = from->added.last == edge->from->handle && to->added.first == edge->to->handle;
    return exists ? 0 : connect(target, from->added.last, to->added.first, &edge->data);
}

// Adds the source's work between the two nodes, which may be NULL. If the target is the source's
// own graph, only what needs rebuilding is added.
static int fill(CUgraph target, const cw_graph *source, ends around) {
    size_t count = source->nodes.count;
    cw_vector edges = {0};
    counterpart *all = calloc(count + 1, sizeof *all);
    int status = all ? cw_edges_read(source, &edges) : CW_FAIL_NO_MEMORY();
    for (size_t i = 0; status == 0 && i < count; i++)
        status = add_node(target, source, CW_NODES(&source->nodes)[i], &all[i].added);
    for (size_t i = 0; status == 0 && i < edges.count; i++)
        status = copy_edge(target, source, &CW_ITEMS(&edges, cw_edge)[i], all);
    for (size_t i = 0; status == 0 && i < count; i++)
        status = (!all[i].follows && connect(target, around.first, all[i].added.first, NULL)) ||
                 (!all[i].is_followed && connect(target, all[i].added.last, around.last, NULL));
    free(edges.items);
    free(all);
    return status ? -1 : 0;
}

int cw_graph_rebuild(cw_graph *clone) {
    if (!cw_graph_has_node(clone, cw_node_is_rebuilt))
        return 0;
    int status = fill(clone->handle, clone, (ends){0});
    for (size_t i = 0; status == 0 && i < clone->nodes.count; i++) {
        const cw_node *node = CW_NODES(&clone->nodes)[i];
        if (needs_rebuilding(node))
            status = cw_copies_destroy_node(clone->context, node->handle);
    }
    return status;
}
