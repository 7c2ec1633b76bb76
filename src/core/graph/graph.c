#include "core/graph/graph.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/cleanup.h"
#include "core/graph/copies_lock.h"

static atomic_uint_fast64_t ids;

uint64_t cw_graph_next_id(void) {
    return ++ids;
}

static int compare_handles(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const cw_node *)left)->handle;
    uintptr_t b = (uintptr_t)((const cw_node *)right)->handle;
    return (a > b) - (a < b);
}

void cw_graph_close_child(cw_graph *child) {
    if (child)
        cw_graph_close(child);
    cw_graph_release(child);
}

static void destroy_node(cw_node *node) {
    cw_graph_close_child(node->child);
    cw_node_params_release(node->params);
    if (node->persistence)
        cw_resource_release(&node->persistence->resource);
    free(node);
}

static void leave_alone(void *node) {
    (void)node;
}

void cw_graph_forget_accesses(cw_graph *graph) {
    cw_access_map_clear(&graph->access_map);
    graph->noted = 0;
}

void cw_graph_close(cw_graph *graph) {
    cw_executable_destroy(graph->executable);
    graph->executable = NULL;
    if (!graph->parent)
        cw_copies_destroy_graph(graph->context, graph->handle);
    cw_copies_destroy_graph(graph->context, graph->exported);
    graph->handle = graph->exported = NULL;
    tdestroy(graph->by_handle, leave_alone);
    graph->by_handle = NULL;
    for (size_t i = 0; i < graph->nodes.count; i++)
        destroy_node(CW_NODES(&graph->nodes)[i]);
    free(graph->nodes.items);
    graph->nodes = (cw_vector){0};
    cw_graph_forget_accesses(graph);
}

static void tear_down(cw_task *task) {
    cw_graph *graph = CW_CONTAINER(task, cw_graph, teardown);
    cw_entry entry;
    bool entered = graph->handle && cw_context_enter(graph->context, &entry) == 0;
    cw_graph_close(graph);
    if (entered)
        cw_context_leave(&entry);
    cw_context_release(graph->context);
    free(graph);
}

void cw_graph_release(cw_graph *graph) {
    if (graph && --graph->refs == 0)
        cw_cleanup_run(&graph->teardown);
}

cw_graph *cw_graph_new(cw_context *context, CUgraph handle) {
    cw_graph *graph = malloc(sizeof *graph);
    if (!graph) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    *graph = (cw_graph){.refs = 1,
                        .teardown.run = tear_down,
                        .context = cw_context_retain(context),
                        .id = cw_graph_next_id(),
                        .root = graph,
                        .lock = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, CW_RANK_GRAPH},
                        .handle = handle};
    return graph;
}

cw_graph *cw_graph_create(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_graph *graph = cw_graph_new(context, NULL);
    if (graph && CW_CREATE(cuGraphCreate, &graph->handle, 0)) {
        cw_graph_release(graph);
        graph = NULL;
    }
    cw_context_leave(&entry);
    return graph;
}

int cw_graph_lock_any(cw_graph *graph, cw_entry *entry) {
    if (cw_context_enter(graph->context, entry))
        return -1;
    if (cw_lock_take_unless_held(&graph->root->lock))
        return 0;
    cw_context_leave(entry);
    return CW_FAIL(CW_ERROR_STATE, "a graph was used by a signal handler or a finalizer, in the "
                                   "middle of another of its methods");
}

static int check_usable(cw_graph *graph) {
    if (!graph->handle)
        return CW_FAIL(CW_ERROR_VALUE,
                       graph->parent ? "this child graph is gone: its node has been removed or "
                                       "updated, or its parent closed"
                                     : "this graph is closed, by close() or by a failed capture");
    return graph->root->capture ? cw_capture_check(graph->root->capture) : 0;
}

int cw_graph_lock(cw_graph *graph, cw_entry *entry) {
    if (cw_graph_lock_any(graph, entry))
        return -1;
    int status = check_usable(graph);
    if (status)
        cw_graph_unlock(graph, entry);
    return status;
}

void cw_graph_unlock(cw_graph *graph, const cw_entry *entry) {
    cw_lock_release(&graph->root->lock);
    cw_context_leave(entry);
}

static int compare_id(const void *id, const void *item) {
    uint64_t a = *(const uint64_t *)id, b = (*(cw_node *const *)item)->id;
    return (a > b) - (a < b);
}

static cw_node **slot_of(const cw_graph *graph, uint64_t id) {
    if (!graph->nodes.count)
        return NULL;
    return (cw_node **)bsearch(&id, graph->nodes.items, graph->nodes.count, sizeof(cw_node *),
                               compare_id);
}

cw_node *cw_graph_find_id(const cw_graph *graph, uint64_t id) {
    cw_node **slot = slot_of(graph, id);
    return slot ? *slot : NULL;
}

size_t cw_graph_position(const cw_graph *graph, const cw_node *node) {
    return (size_t)(slot_of(graph, node->id) - CW_NODES(&graph->nodes));
}

cw_node *cw_graph_find_handle(const cw_graph *graph, CUgraphNode handle) {
    cw_node **found =
        (cw_node **)tfind(&(cw_node){.handle = handle}, &graph->by_handle, compare_handles);
    return found ? *found : NULL;
}

int cw_graph_index_node(cw_graph *graph, cw_node *node) {
    return tsearch(node, &graph->by_handle, compare_handles) ? 0 : CW_FAIL_NO_MEMORY();
}

void cw_graph_unindex_node(cw_graph *graph, const cw_node *node) {
    tdelete(node, &graph->by_handle, compare_handles);
}

void cw_graph_take_place(cw_graph *graph, cw_node *node, const cw_node *successor) {
    cw_graph_unindex_node(graph, node);
    node->handle = successor->handle;
    node->child = successor->child;
    *(cw_node **)tfind(successor, &graph->by_handle, compare_handles) = node;
}

void cw_graph_delist(cw_graph *graph, cw_node *node) {
    cw_node **slot = slot_of(graph, node->id), **end = CW_NODES(&graph->nodes) + graph->nodes.count;
    memmove((void *)slot, (void *)(slot + 1), (size_t)(end - slot - 1) * sizeof(cw_node *));
    graph->nodes.count--;
    cw_graph_unindex_node(graph, node);
    destroy_node(node);
}

cw_node *cw_graph_enlist(cw_graph *graph, const cw_node *value) {
    cw_node *node = malloc(sizeof *node);
    if (node)
        *node = *value;
    if (!node || cw_vector_reserve(&graph->nodes, graph->nodes.count + 1, sizeof(cw_node *)) ||
        cw_graph_index_node(graph, node)) {
        free(node);
        cw_graph_close_child(value->child);
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    cw_node_params_retain(node->params);
    if (node->persistence)
        cw_resource_retain(&node->persistence->resource);
    return CW_NODES(&graph->nodes)[graph->nodes.count++] = node;
}

static int mirror_nodes(cw_graph *copy, const cw_graph *original);

cw_graph *cw_graph_embed(cw_graph *parent, CUgraphNode node, const cw_graph *original) {
    CUgraph handle = NULL;
    cw_graph *child = CW_CALL(cuGraphChildGraphNodeGetGraph, node, &handle)
                          ? NULL
                          : cw_graph_new(parent->context, handle);
    if (!child)
        return NULL;
    child->parent = parent;
    child->root = parent->root;
    child->source = original ? original->source : 0;
    if ((original ? mirror_nodes(child, original) : cw_graph_adopt_nodes(child, 0)) == 0)
        return child;
    cw_graph_close_child(child);
    return NULL;
}

static int mirror_nodes(cw_graph *copy, const cw_graph *original) {
    copy->has_back_edges = original->has_back_edges;
    copy->needs_check = original->needs_check;
    copy->holds_bodies = original->holds_bodies;
    copy->edited = original->edited;
    for (size_t i = 0; i < original->nodes.count; i++) {
        const cw_node *node = CW_NODES(&original->nodes)[i];
        cw_node mirrored = {.id = node->id,
                            .params = node->params,
                            .inferred = node->inferred,
                            .stream = node->stream,
                            .persistence = node->persistence,
                            .partition = node->partition};
        if (CW_WITH_COPIES_LOCKED(copy->context, CW_CALL(cuGraphNodeFindInClone, &mirrored.handle,
                                                         node->handle, copy->handle)) ||
            (node->child &&
             !(mirrored.child = cw_graph_embed(copy, mirrored.handle, node->child))) ||
            !cw_graph_enlist(copy, &mirrored))
            return -1;
    }
    return 0;
}

cw_graph *cw_graph_clone(const cw_graph *graph) {
    cw_graph *clone = cw_graph_new(graph->context, NULL);
    if (!clone)
        return NULL;
    clone->source = graph->id;
    if (CW_WITH_COPIES_LOCKED(graph->context,
                              CW_CREATE(cuGraphClone, &clone->handle, graph->handle)) == 0 &&
        mirror_nodes(clone, graph) == 0)
        return clone;
    if (cw_error_last()->code == CUDA_ERROR_NOT_SUPPORTED)
        cw_error_append(" A graph in which another library recorded allocations or conditional "
                        "nodes can't be copied; run it with its own launch().");
    cw_graph_release(clone);
    return NULL;
}

static int adopt(cw_graph *graph, CUgraphNode handle) {
    cw_node node = {.id = cw_graph_next_id(), .handle = handle};
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    graph->has_back_edges = true;
    if (CW_CALL(cuGraphNodeGetType, handle, &type) ||
        (type == CU_GRAPH_NODE_TYPE_GRAPH && !(node.child = cw_graph_embed(graph, handle, NULL))))
        return -1;
    return cw_graph_enlist(graph, &node) ? 0 : -1;
}

int cw_graph_adopt_nodes(cw_graph *graph, size_t first) {
    size_t count = 0;
    if (CW_CALL(cuGraphGetNodes, graph->handle, NULL, &count))
        return -1;
    if (count <= graph->nodes.count)
        return 0;
    CUgraphNode *handles = (CUgraphNode *)calloc(count, sizeof(CUgraphNode));
    int status =
        handles ? CW_CALL(cuGraphGetNodes, graph->handle, handles, &count) : CW_FAIL_NO_MEMORY();
    for (size_t i = 0; status == 0 && i < count && graph->nodes.count < count; i++) {
        CUgraphNode handle = handles[(first + i) % count];
        if (!cw_graph_find_handle(graph, handle))
            status = adopt(graph, handle);
    }
    free((void *)handles);
    return status;
}

void cw_graph_note_edit(cw_graph *graph, bool may_unorder) {
    for (; graph; graph = graph->parent) {
        graph->needs_check |= may_unorder;
        graph->edited = ids;
        cw_graph_forget_accesses(graph);
    }
}

void cw_graph_expire(cw_graph *graph) {
    graph->root->changes++;
    cw_executable_expire(graph->root->executable);
}

bool cw_node_is_conditional(const cw_node *node) {
    return node->params && node->params->condition.size;
}

bool cw_graph_has_node(const cw_graph *graph, bool (*matches)(const cw_node *node)) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if (matches(node) || (node->child && cw_graph_has_node(node->child, matches)))
            return true;
    }
    return false;
}

int cw_node_read_type(const cw_node *node, CUgraphNodeType *type) {
    if (!node->params)
        return CW_CALL(cuGraphNodeGetType, node->handle, type);
    *type =
        cw_node_is_conditional(node) ? CU_GRAPH_NODE_TYPE_CONDITIONAL : node->params->kind->type;
    return 0;
}

int cw_node_gather(const cw_node *node, cw_vector *accesses) {
    if (node->persistence) {
        cw_access use = cw_access_all(&node->persistence->resource, false);
        if (cw_vector_append(accesses, &use, sizeof use))
            return -1;
    }
    for (size_t i = 0; node->params && i < node->params->access_count; i++)
        if (cw_vector_append(accesses, &node->params->accesses[i], sizeof(cw_access)))
            return -1;
    for (size_t i = 0; node->child && i < node->child->nodes.count; i++)
        if (cw_node_gather(CW_NODES(&node->child->nodes)[i], accesses))
            return -1;
    return 0;
}

cw_node_name cw_node_describe(const cw_graph *graph, const cw_node *node) {
    const cw_node_params *params = node->params;
    bool is_users_kernel =
        params && params->kind->type == CU_GRAPH_NODE_TYPE_KERNEL && !params->bytes;
    cw_node_name name;
    (void)snprintf(name.text, sizeof name.text, "node %zu (%s%.100s)",
                   cw_graph_position(graph, node), is_users_kernel ? "kernel " : "",
                   params ? params->name : "another library's");
    return name;
}
