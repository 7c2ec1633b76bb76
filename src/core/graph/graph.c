#include "core/graph/graph.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/runtime.h"
#include "core/graph/capture.h"
#include "core/graph/edges.h"
#include "core/graph/infer.h"
#include "core/graph/replay.h"

static atomic_uint_fast64_t ids;

static int compare_handles(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const cw_node *)left)->handle;
    uintptr_t b = (uintptr_t)((const cw_node *)right)->handle;
    return (a > b) - (a < b);
}

static void close_child(cw_graph *child) {
    if (child)
        cw_graph_close(child);
    cw_graph_release(child);
}

static void destroy_node(cw_node *node) {
    close_child(node->child);
    cw_node_params_release(node->params);
    free(node);
}

static void leave_alone(void *node) {
    (void)node;
}

void cw_graph_close(cw_graph *graph) {
    cw_replay_destroy(graph);
    if (graph->handle && !graph->parent)
        cw_cu.cuGraphDestroy(graph->handle);
    graph->handle = NULL;
    tdestroy(graph->by_handle, leave_alone);
    graph->by_handle = NULL;
    for (size_t i = 0; i < graph->nodes.count; i++)
        destroy_node(CW_NODES(&graph->nodes)[i]);
    free(graph->nodes.items);
    graph->nodes = (cw_vector){0};
    cw_infer_forget(graph);
}

static void tear_down(cw_task *task) {
    cw_graph *graph = CW_CONTAINER(task, cw_graph, teardown);
    cw_entry entry;
    bool entered = graph->handle && cw_context_enter(graph->context, &entry) == 0;
    cw_graph_close(graph);
    if (entered)
        cw_context_leave(&entry);
    cw_context_release(graph->context);
    pthread_mutex_destroy(&graph->lock);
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
                        .id = ++ids,
                        .root = graph,
                        .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
                        .handle = handle};
    return graph;
}

cw_graph *cw_graph_create(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_graph *graph = cw_graph_new(context, NULL);
    if (graph && CW_CALL(cuGraphCreate, &graph->handle, 0)) {
        cw_graph_release(graph);
        graph = NULL;
    }
    cw_context_leave(&entry);
    return graph;
}

int cw_graph_lock_any(cw_graph *graph, cw_entry *entry) {
    if (cw_context_enter(graph->context, entry))
        return -1;
    if (pthread_mutex_lock(&graph->root->lock) == 0)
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
    return graph->root->capture ? cw_capture_check(graph->root) : 0;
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
    pthread_mutex_unlock(&graph->root->lock);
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

// Lists a copy of the node, which takes over its child and retains its work.
static cw_node *enlist(cw_graph *graph, const cw_node *value) {
    cw_node *node = malloc(sizeof *node);
    if (node)
        *node = *value;
    if (!node || cw_vector_reserve(&graph->nodes, graph->nodes.count + 1, sizeof(cw_node *)) ||
        !tsearch(node, &graph->by_handle, compare_handles)) {
        free(node);
        close_child(value->child);
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    cw_node_params_retain(node->params);
    return CW_NODES(&graph->nodes)[graph->nodes.count++] = node;
}

static int mirror_nodes(cw_graph *copy, const cw_graph *original);

// The record of a node's embedded graph, which is a copy of `original`, or else foreign.
static cw_graph *embed(cw_graph *parent, CUgraphNode node, const cw_graph *original) {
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
    close_child(child);
    return NULL;
}

static int mirror_nodes(cw_graph *copy, const cw_graph *original) {
    copy->has_back_edges = original->has_back_edges;
    copy->needs_check = original->needs_check;
    copy->edited = original->edited;
    for (size_t i = 0; i < original->nodes.count; i++) {
        const cw_node *node = CW_NODES(&original->nodes)[i];
        cw_node mirrored = {.id = node->id, .params = node->params, .inferred = node->inferred};
        if (CW_CALL(cuGraphNodeFindInClone, &mirrored.handle, node->handle, copy->handle) ||
            (node->child && !(mirrored.child = embed(copy, mirrored.handle, node->child))) ||
            !enlist(copy, &mirrored))
            return -1;
    }
    return 0;
}

cw_graph *cw_graph_clone(const cw_graph *graph) {
    cw_graph *clone = cw_graph_new(graph->context, NULL);
    if (!clone)
        return NULL;
    clone->source = graph->id;
    if (CW_CALL(cuGraphClone, &clone->handle, graph->handle) == 0 &&
        mirror_nodes(clone, graph) == 0)
        return clone;
    if (cw_error_last()->code == CUDA_ERROR_NOT_SUPPORTED)
        cw_error_append(" A graph in which another library recorded allocations or conditional "
                        "nodes can't be copied; run it with its own launch().");
    cw_graph_release(clone);
    return NULL;
}

static int adopt(cw_graph *graph, CUgraphNode handle) {
    cw_node node = {.id = ++ids, .handle = handle};
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    graph->has_back_edges = true;
    if (CW_CALL(cuGraphNodeGetType, handle, &type) ||
        (type == CU_GRAPH_NODE_TYPE_GRAPH && !(node.child = embed(graph, handle, NULL))))
        return -1;
    return enlist(graph, &node) ? 0 : -1;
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
        cw_infer_forget(graph);
    }
}

// Undoes the making of a node. During a capture the driver allows no removal.
static void withdraw(cw_graph *graph, CUgraphNode handle) {
    if (handle && graph->capture)
        cw_capture_ruin(graph);
    else if (handle)
        cw_cu.cuGraphDestroyNode(handle);
}

// Makes the driver's node, and gives `node` its handle and child.
static int place(cw_graph *graph, const cw_node_draft *draft, const cw_vector *after,
                 cw_node *node) {
    cw_vector handles = {0};
    node->handle = NULL;
    node->child = NULL;
    int status = cw_edges_handles(after, &handles) ||
                 cw_node_draft_add(draft, graph->context, graph->handle,
                                   CW_ITEMS(&handles, CUgraphNode), handles.count, &node->handle) ||
                 (draft->params->type == CU_GRAPH_NODE_TYPE_GRAPH &&
                  !(node->child = embed(graph, node->handle, draft->child)));
    if (status)
        withdraw(graph, node->handle);
    free(handles.items);
    return status ? -1 : 0;
}

cw_node *cw_graph_add(cw_graph *graph, const cw_node_draft *draft, cw_vector *after, bool infers,
                      uint64_t stream) {
    cw_node value = {.id = ++ids, .params = draft->params, .inferred = infers, .stream = stream};
    if (draft->params->type == CU_GRAPH_NODE_TYPE_GRAPH)
        value.child = (cw_graph *)draft->child;
    if (infers && cw_infer_dependencies(graph, &value, after))
        return NULL;
    cw_edges_drop_repeats(graph, after);
    if (place(graph, draft, after, &value))
        return NULL;
    cw_node *node = enlist(graph, &value);
    if (!node) {
        withdraw(graph, value.handle);
        return NULL;
    }
    cw_graph_note_edit(graph->parent, true);
    cw_replay_expire(graph->root);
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
    cw_node successor = {0};
    int status = cw_edges_neighbours(graph, node, CW_DEPENDENCIES, &after) ||
                 place(graph, draft, &after, &successor);
    free(after.items);
    if (status)
        return -1;
    cw_node **slot = (cw_node **)tsearch(&successor, &graph->by_handle, compare_handles);
    if ((!slot && CW_FAIL_NO_MEMORY()) || connect_dependents(graph, node, successor.handle) ||
        CW_CALL(cuGraphDestroyNode, node->handle)) {
        tdelete(&successor, &graph->by_handle, compare_handles);
        close_child(successor.child);
        withdraw(graph, successor.handle);
        return -1;
    }
    tdelete(node, &graph->by_handle, compare_handles);
    close_child(node->child);
    node->handle = successor.handle;
    node->child = successor.child;
    *(cw_node **)tfind(&successor, &graph->by_handle, compare_handles) = node;
    return 0;
}

static bool has_same_operands(const cw_node_params *a, const cw_node_params *b) {
    if (a->type == CU_GRAPH_NODE_TYPE_GRAPH || a->access_count != b->access_count)
        return false;
    for (size_t i = 0; i < a->access_count; i++) {
        cw_access x = a->accesses[i], y = b->accesses[i];
        if (x.allocation != y.allocation || x.span.begin != y.span.begin ||
            x.span.end != y.span.end || x.span.writes != y.span.writes)
            return false;
    }
    return true;
}

int cw_graph_update(cw_graph *graph, cw_node *node, const cw_node_draft *draft) {
    cw_node_params *old = node->params, *params = draft->params;
    bool in_place = old->type == params->type && !old->has_variant && !params->has_variant;
    if (in_place ? cw_node_draft_set(draft, node->handle) : replace(graph, node, draft))
        return -1;
    bool same_operands = has_same_operands(old, params);
    if (!same_operands)
        cw_graph_note_edit(graph, true);
    if (in_place && !graph->parent)
        cw_replay_update_node(graph, node, draft, same_operands && !old->needs_owner);
    else
        cw_replay_expire(graph->root);
    node->params = cw_node_params_retain(params);
    cw_node_params_release(old);
    return 0;
}

int cw_graph_remove(cw_graph *graph, cw_node *node) {
    if (CW_CALL(cuGraphDestroyNode, node->handle))
        return -1;
    cw_node **slot = slot_of(graph, node->id), **end = CW_NODES(&graph->nodes) + graph->nodes.count;
    memmove((void *)slot, (void *)(slot + 1), (size_t)(end - slot - 1) * sizeof(cw_node *));
    graph->nodes.count--;
    tdelete(node, &graph->by_handle, compare_handles);
    cw_graph_note_edit(graph, true);
    cw_replay_expire(graph->root);
    destroy_node(node);
    return 0;
}

int cw_node_gather(const cw_node *node, cw_vector *accesses) {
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
    bool is_users_kernel = params && params->type == CU_GRAPH_NODE_TYPE_KERNEL && !params->bytes;
    cw_node_name name;
    (void)snprintf(name.text, sizeof name.text, "node %zu (%s%.100s)",
                   cw_graph_position(graph, node), is_users_kernel ? "kernel " : "",
                   params ? params->name : "another library's");
    return name;
}
