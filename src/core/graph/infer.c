#include "core/graph/infer.h"

#include <stdlib.h>

#include "core/graph/edges.h"

// A barrier writes all addresses, and each node reads this one, which no operand has.
static const cw_span everything = {0, SIZE_MAX, true}, common_ground = {0, 1, false};

// Addresses, so that two imports of the same memory conflict.
static cw_span addresses_of(cw_access access) {
    const cw_resource *resource = access.resource;
    if (!resource || access.span.begin == access.span.end)
        return access.span;
    if (resource->address)
        return (cw_span){resource->address + access.span.begin, resource->address + access.span.end,
                         access.span.writes};
    // What is no memory, such as a module, has its record's address stand for it. Kernels that were
    // added before a variable was fetched count as reading it, so a view of one counts as written.
    bool is_part = access.span.end != SIZE_MAX;
    return (cw_span){(uintptr_t)resource, (uintptr_t)resource + 1, access.span.writes || is_part};
}

// Whether it may do things that its operands don't show.
static bool is_opaque(const cw_node *node) {
    if (!node->params ||
        (node->params->is_barrier && node->params->kind->type != CU_GRAPH_NODE_TYPE_EMPTY))
        return true;
    for (size_t i = 0; node->child && i < node->child->nodes.count; i++)
        if (is_opaque(CW_NODES(&node->child->nodes)[i]))
            return true;
    return false;
}

// In a capture it is streams that order such nodes.
static bool is_barrier(const cw_graph *graph, const cw_node *node) {
    if (graph->capture || (node->params && !node->inferred))
        return false;
    return !node->params || node->params->is_barrier || is_opaque(node);
}

// Fills the list with the spans of the node's operands.
static int list_operands(const cw_node *node, cw_vector *spans) {
    cw_vector accesses = {0};
    spans->count = 0;
    int status = cw_node_gather(node, &accesses);
    for (size_t i = 0; status == 0 && i < accesses.count; i++) {
        cw_span span = addresses_of(CW_ITEMS(&accesses, cw_access)[i]);
        status = cw_vector_append(spans, &span, sizeof span);
    }
    free(accesses.items);
    return status;
}

static int list_spans(const cw_graph *graph, const cw_node *node, cw_vector *spans) {
    if (is_barrier(graph, node))
        return cw_vector_append(spans, &everything, sizeof everything);
    return list_operands(node, spans)
               ? -1
               : cw_vector_append(spans, &common_ground, sizeof common_ground);
}

static int find_all(const cw_access_map *access_map, const cw_vector *spans, cw_vector *nodes) {
    for (size_t i = 0; i < spans->count; i++)
        if (cw_access_map_find(access_map, CW_ITEMS(spans, cw_span)[i], nodes))
            return -1;
    return 0;
}

static int add_all(cw_access_map *access_map, const cw_vector *spans, cw_node *node, bool follows) {
    for (size_t i = 0; i < spans->count; i++)
        if (cw_access_map_add(access_map, CW_ITEMS(spans, cw_span)[i], node, follows))
            return -1;
    return 0;
}

// Whether the node is known to follow all older ones that it conflicts with.
static bool is_intact(const cw_graph *graph, const cw_node *node) {
    return node->inferred && node->id > graph->edited;
}

static int note_next(cw_graph *graph) {
    cw_node *node = CW_NODES(&graph->nodes)[graph->noted++];
    cw_vector spans = {0};
    int status = list_spans(graph, node, &spans) ||
                 add_all(&graph->access_map, &spans, node, is_intact(graph, node));
    if (status)
        cw_graph_forget_accesses(graph);
    free(spans.items);
    return status ? -1 : 0;
}

static int catch_up(cw_graph *graph) {
    while (graph->noted < graph->nodes.count)
        if (note_next(graph))
            return -1;
    return 0;
}

// Leaves out the nodes that are easily seen to come before another one, or before `node` anyway.
static int thin_out(cw_graph *graph, const cw_node *node, cw_vector *found) {
    cw_edges_drop_repeats(graph, found);
    cw_node **nodes = CW_NODES(found);
    uint64_t newest_intact = 0;
    for (size_t i = 0; i < found->count; i++)
        if (is_intact(graph, nodes[i]))
            newest_intact = CW_MAX(newest_intact, nodes[i]->id);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (!(nodes[i]->id < newest_intact && is_barrier(graph, nodes[i])) &&
            !(node->stream && nodes[i]->stream == node->stream))
            nodes[kept++] = nodes[i];
    found->count = kept;

    cw_vector earlier = {0};
    int status = 0;
    // Another library's edges may let its node start, and even end, early.
    for (size_t i = 0; status == 0 && found->count > 1 && i < found->count; i++)
        if (nodes[i]->params)
            status = cw_edges_neighbours(graph, nodes[i], CW_DEPENDENCIES, &earlier);
    cw_edges_drop_repeats(graph, &earlier);
    free(earlier.items);
    kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (nodes[i]->visit != graph->visits)
            nodes[kept++] = nodes[i];
    found->count = kept;
    return status;
}

static int compare_ids(const void *left, const void *right) {
    uint64_t a = (*(cw_node *const *)left)->id, b = (*(cw_node *const *)right)->id;
    return (a > b) - (a < b);
}

int cw_infer_dependencies(cw_graph *graph, const cw_node *node, cw_vector *after) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    cw_vector spans = {0}, found = {0};
    int status = catch_up(graph) || list_spans(graph, node, &spans) ||
                 find_all(&graph->access_map, &spans, &found) || thin_out(graph, node, &found);
    for (size_t i = 0; status == 0 && i < found.count; i++)
        status = cw_vector_append_pointer(after, CW_NODES(&found)[i]);
    // The driver pairs two graphs' nodes by the order of their edges, so addresses mustn't set it.
    if (after->count > 1)
        qsort(after->items, after->count, sizeof(cw_node *), compare_ids);
    free(spans.items);
    free(found.items);
    return status ? -1 : 0;
}

typedef struct {
    cw_graph *graph;
    cw_access_map access_map;
    cw_vector spans, found;
    // By position: the latest node shown to follow that one, where the next search can stop.
    const cw_node **followers;
} survey;

static int refuse_unordered(const cw_graph *graph, const cw_node *older, const cw_node *newer) {
    return CW_FAIL(CW_ERROR_VALUE,
                   "%s and %s%s use the same memory, and at least one writes it, but an update or "
                   "a removal has left them unordered; order them with add_dependencies()",
                   cw_node_describe(graph, older).text, cw_node_describe(graph, newer).text,
                   graph->parent ? " of a child graph" : "");
}

// Whether the node follows all that it conflicts with: 1, 0, or -1 if it may run beside one.
static int follows_conflicts(survey *state, cw_node *node) {
    cw_graph *graph = state->graph;
    state->found.count = 0;
    if (find_all(&state->access_map, &state->spans, &state->found))
        return -1;
    cw_edges_drop_repeats(graph, &state->found);
    int follows = 1;
    for (size_t i = 0; i < state->found.count; i++) {
        cw_node *older = CW_NODES(&state->found)[i];
        const cw_node **follower = &state->followers[cw_graph_position(graph, older)];
        int ordered = cw_edges_lead(graph, older, node, *follower);
        if (ordered == 1) {
            *follower = node;
        } else if (ordered == 0) {
            follows = 0;
            ordered = cw_edges_lead(graph, node, older, NULL);
        }
        if (ordered != 1)
            return ordered < 0 ? -1 : refuse_unordered(graph, older, node);
    }
    return follows;
}

// Gives 1 if it took the shortcut of comparing each node with only the latest writers, and then
// met a node that comes before an older one, for which that proves nothing.
static int check_own_nodes(cw_graph *graph, bool takes_shortcut) {
    survey state = {graph, .followers =
                               (const cw_node **)calloc(graph->nodes.count + 1, sizeof(cw_node *))};
    int status = state.followers ? 0 : CW_FAIL_NO_MEMORY();
    for (size_t i = 0; status == 0 && i < graph->nodes.count; i++) {
        cw_node *node = CW_NODES(&graph->nodes)[i];
        int follows = list_operands(node, &state.spans);
        if (follows == 0 && node->inferred)
            follows = follows_conflicts(&state, node);
        if (follows == 0 && node->inferred && takes_shortcut)
            status = 1;
        else
            status = follows < 0 ? -1
                                 : add_all(&state.access_map, &state.spans, node,
                                           follows && takes_shortcut);
    }
    cw_access_map_clear(&state.access_map);
    free(state.spans.items);
    free(state.found.items);
    free((void *)state.followers);
    return status;
}

int cw_infer_check(cw_graph *graph) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        cw_graph *child = CW_NODES(&graph->nodes)[i]->child;
        if (child && cw_infer_check(child))
            return -1;
    }
    int state = graph->needs_check ? check_own_nodes(graph, true) : 0;
    if (state < 0 || (state == 1 && check_own_nodes(graph, false)))
        return -1;
    graph->needs_check = false;
    return 0;
}
