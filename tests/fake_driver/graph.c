// Building, editing and reading graphs.
#include "graph.h"

#include "race.h"

void fake_nodes_append(fake_nodes *nodes, fake_node *node) {
    if ((nodes->count & (nodes->count - 1)) == 0) {
        fake_node **items = fake_heap_allocate(2 * (nodes->count + 1) * sizeof(fake_node *));
        if (nodes->count)
            memcpy(items, nodes->items, nodes->count * sizeof(fake_node *));
        free(nodes->items);
        nodes->items = items;
    }
    nodes->items[nodes->count++] = node;
}

static size_t index_of(const fake_nodes *nodes, const fake_node *node) {
    size_t index = 0;
    while (index < nodes->count && nodes->items[index] != node)
        index++;
    return index;
}

bool fake_nodes_contain(const fake_nodes *nodes, const fake_node *node) {
    return index_of(nodes, node) < nodes->count;
}

static void remove_from(fake_nodes *nodes, const fake_node *node) {
    size_t index = index_of(nodes, node);
    nodes->count--;
    memmove(nodes->items + index, nodes->items + index + 1,
            (nodes->count - index) * sizeof(fake_node *));
}

CUresult fake_nodes_find(const fake_graph *graph, const CUgraphNode *handles, size_t count,
                         fake_nodes *nodes) {
    *nodes = (fake_nodes){0};
    for (size_t i = 0; i < count; i++) {
        fake_node *node = fake_object_find(handles[i], KIND_NODE);
        if (!node || node->graph != graph || fake_nodes_contain(nodes, node))
            return CUDA_ERROR_INVALID_VALUE;
        fake_nodes_append(nodes, node);
    }
    return CUDA_SUCCESS;
}

// The driver keeps lists of a graph's copies, and does not lock them.
static void access_copies(const fake_graph *graph, bool writes) {
    static uint64_t families[1 << 20];
    // A body's holder stands for it, and a launch keeps bodies of its own here.
    if (!graph->is_body)
        fake_race_access(NULL, &families[graph->family % (1 << 20)], sizeof *families, writes);
}

fake_graph *fake_graph_create(void) {
    static size_t created;
    fake_graph *graph = fake_heap_allocate(sizeof *graph);
    graph->family = created++;
    fake_object_add(&graph->object, KIND_GRAPH, NULL, NULL);
    return graph;
}

static void connect(fake_node *from, fake_node *to) {
    fake_nodes_append(&from->dependents, to);
    fake_nodes_append(&to->dependencies, from);
}

static void disconnect(fake_node *from, fake_node *to) {
    remove_from(&from->dependents, to);
    remove_from(&to->dependencies, from);
    if (fake_nodes_contain(&to->overlapped, from))
        remove_from(&to->overlapped, from);
}

fake_node *fake_graph_add(fake_graph *graph, fake_work work, const fake_nodes *after) {
    fake_node *node = fake_heap_allocate(sizeof *node);
    fake_object_add(&node->object, KIND_NODE, NULL, NULL);
    node->graph = graph;
    node->work = work;
    fake_nodes_append(&graph->nodes, node);
    for (size_t i = 0; i < after->count; i++)
        connect(after->items[i], node);
    return node;
}

fake_graph *fake_graph_clone(const fake_graph *original) {
    fake_graph *clone = fake_graph_create();
    clone->family = original->family;
    access_copies(original, true);
    for (size_t i = 0; i < original->nodes.count; i++) {
        fake_node *node = original->nodes.items[i];
        node->scratch = i;
        fake_graph_add(clone, fake_work_copy(&node->work), &(fake_nodes){0})->original =
            node->object.handle;
    }
    for (size_t i = 0; i < original->nodes.count; i++) {
        const fake_nodes *after = &original->nodes.items[i]->dependencies;
        for (size_t j = 0; j < after->count; j++)
            connect(clone->nodes.items[after->items[j]->scratch], clone->nodes.items[i]);
        const fake_nodes *early = &original->nodes.items[i]->overlapped;
        for (size_t j = 0; j < early->count; j++)
            fake_nodes_append(&clone->nodes.items[i]->overlapped,
                              clone->nodes.items[early->items[j]->scratch]);
    }
    return clone;
}

static void free_node(fake_node *node) {
    fake_object_remove(&node->object);
    fake_work_clear(&node->work);
    free(node->dependencies.items);
    free(node->dependents.items);
    free(node->overlapped.items);
    free(node->arguments);
    free(node);
}

void fake_graph_destroy(fake_graph *graph) {
    access_copies(graph, true);
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    fake_object_remove(&graph->object);
    free(graph->nodes.items);
    free(graph);
}

static int compare_originals(const void *handle, const void *item) {
    uintptr_t a = (uintptr_t)handle, b = (*(fake_node *const *)item)->original;
    // Nodes that were added after the cloning come last.
    return b ? (a > b) - (a < b) : -1;
}

fake_node *fake_graph_find_clone(const fake_graph *graph, CUgraphNode original) {
    access_copies(graph, false);
    if (!fake_object_find(original, KIND_NODE) || !graph->nodes.count)
        return NULL;
    fake_node **found = bsearch(original, graph->nodes.items, graph->nodes.count,
                                sizeof(fake_node *), compare_originals);
    return found ? *found : NULL;
}

FAKE_FUNCTION(cuGraphCreate, 10000, NEEDS_CONTEXT, (CUgraph * handle, unsigned flags),
              (handle, flags)) {
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    *handle = (CUgraph)fake_graph_create()->object.handle;
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuGraphDestroy, 10000, NEEDS_HEALTH, (CUgraph handle), (handle)) {
    fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph->embedded || graph->capturing)
        return fake_violation_report(CUDA_ERROR_INVALID_VALUE, "a borrowed graph was destroyed");
    fake_graph_destroy(graph);
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuGraphClone, 10000, NEEDS_HEALTH, (CUgraph * clone, CUgraph handle),
              (clone, handle)) {
    const fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    if (graph && fake_graph_has_conditional(graph))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (graph)
        *clone = (CUgraph)fake_graph_clone(graph)->object.handle;
    return graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FAKE_FUNCTION(cuGraphNodeFindInClone, 10000, NEEDS_HEALTH,
              (CUgraphNode * found, CUgraphNode original, CUgraph clone),
              (found, original, clone)) {
    const fake_graph *graph = fake_object_find(clone, KIND_GRAPH);
    const fake_node *node = graph ? fake_graph_find_clone(graph, original) : NULL;
    if (node)
        *found = (CUgraphNode)node->object.handle;
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_node_add(CUgraphNode *handle, CUgraph to, const CUgraphNode *after, size_t count,
                       fake_work *work, CUresult status) {
    if (status)
        return status;
    fake_graph *graph = fake_object_find(to, KIND_GRAPH);
    fake_nodes nodes = {0};
    status = graph ? fake_nodes_find(graph, after, count, &nodes) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        fake_work_clear(work);
    else
        *handle = (CUgraphNode)fake_graph_add(graph, *work, &nodes)->object.handle;
    free(nodes.items);
    return status;
}

#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count

FAKE_FUNCTION(cuGraphAddKernelNode, 12000, NEEDS_CONTEXT,
              (PLACE, const CUDA_KERNEL_NODE_PARAMS *params), (node, graph, after, count, params)) {
    fake_work work;
    return fake_node_add(node, graph, after, count, &work, fake_work_of_kernel(&work, params));
}

FAKE_FUNCTION(cuGraphAddMemcpyNode, 10000, NEEDS_CONTEXT,
              (PLACE, const CUDA_MEMCPY3D *params, CUcontext context),
              (node, graph, after, count, params, context)) {
    fake_work work;
    if (!fake_object_find(context, KIND_CONTEXT))
        return CUDA_ERROR_INVALID_CONTEXT;
    return fake_node_add(node, graph, after, count, &work, fake_work_of_copy(&work, params));
}

FAKE_FUNCTION(cuGraphAddMemsetNode, 10000, NEEDS_CONTEXT,
              (PLACE, const CUDA_MEMSET_NODE_PARAMS *params, CUcontext context),
              (node, graph, after, count, params, context)) {
    fake_work work;
    if (!fake_object_find(context, KIND_CONTEXT))
        return CUDA_ERROR_INVALID_CONTEXT;
    return fake_node_add(node, graph, after, count, &work, fake_work_of_fill(&work, params));
}

FAKE_FUNCTION(cuGraphAddHostNode, 10000, NEEDS_CONTEXT,
              (PLACE, const CUDA_HOST_NODE_PARAMS *params), (node, graph, after, count, params)) {
    fake_work work;
    return fake_node_add(node, graph, after, count, &work, fake_work_of_host(&work, params));
}

FAKE_FUNCTION(cuGraphAddChildGraphNode, 10000, NEEDS_CONTEXT, (PLACE, CUgraph handle),
              (node, graph, after, count, handle)) {
    fake_graph *child = fake_object_find(handle, KIND_GRAPH);
    if (!child || handle == graph)
        return CUDA_ERROR_INVALID_VALUE;
    const fake_graph *parent = fake_object_find(graph, KIND_GRAPH);
    if (fake_graph_has_conditional(child) || (parent && parent->is_body))
        return CUDA_ERROR_NOT_SUPPORTED;
    fake_work work = fake_work_copy(&(fake_work){.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = child});
    return fake_node_add(node, graph, after, count, &work, CUDA_SUCCESS);
}

FAKE_FUNCTION(cuGraphAddEmptyNode, 10000, NEEDS_CONTEXT, (PLACE), (node, graph, after, count)) {
    return fake_node_add(node, graph, after, count, &(fake_work){.type = CU_GRAPH_NODE_TYPE_EMPTY},
                         CUDA_SUCCESS);
}

static CUresult add_event_node(PLACE, CUgraphNodeType type, CUevent event) {
    return fake_node_add(node, graph, after, count, &(fake_work){.type = type, .event = event},
                         fake_object_find(event, KIND_EVENT) ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_VALUE);
}

FAKE_FUNCTION(cuGraphAddEventRecordNode, 11010, NEEDS_CONTEXT, (PLACE, CUevent event),
              (node, graph, after, count, event)) {
    return add_event_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event);
}

FAKE_FUNCTION(cuGraphAddEventWaitNode, 11010, NEEDS_CONTEXT, (PLACE, CUevent event),
              (node, graph, after, count, event)) {
    return add_event_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_WAIT_EVENT, event);
}

FAKE_FUNCTION(cuGraphDestroyNode, 10000, NEEDS_HEALTH, (CUgraphNode handle), (handle)) {
    fake_node *node = fake_object_find(handle, KIND_NODE);
    if (!node)
        return CUDA_ERROR_INVALID_VALUE;
    if (node->graph->capturing)
        return fake_violation_report(CUDA_ERROR_INVALID_VALUE, "a node was removed in a capture");
    while (node->dependencies.count)
        disconnect(node->dependencies.items[0], node);
    while (node->dependents.count)
        disconnect(node, node->dependents.items[0]);
    access_copies(node->graph, true);
    remove_from(&node->graph->nodes, node);
    free_node(node);
    return CUDA_SUCCESS;
}

fake_node *fake_node_find(CUgraphNode handle, CUgraphNodeType type) {
    fake_node *node = fake_object_find(handle, KIND_NODE);
    return node && node->work.type == type ? node : NULL;
}

static CUresult set(CUgraphNode handle, fake_work *work, CUresult status) {
    if (status)
        return status;
    fake_node *node = fake_node_find(handle, work->type);
    if (node)
        fake_work_replace(&node->work, *work);
    else
        fake_work_clear(work);
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FAKE_FUNCTION(cuGraphKernelNodeSetParams, 12000, NEEDS_CONTEXT,
              (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params), (node, params)) {
    fake_work work;
    return set(node, &work, fake_work_of_kernel(&work, params));
}

FAKE_FUNCTION(cuGraphMemcpyNodeSetParams, 10000, NEEDS_CONTEXT,
              (CUgraphNode node, const CUDA_MEMCPY3D *params), (node, params)) {
    fake_work work;
    return set(node, &work, fake_work_of_copy(&work, params));
}

FAKE_FUNCTION(cuGraphMemsetNodeSetParams, 10000, NEEDS_CONTEXT,
              (CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *params), (node, params)) {
    fake_work work;
    return set(node, &work, fake_work_of_fill(&work, params));
}

FAKE_FUNCTION(cuGraphHostNodeSetParams, 10000, NEEDS_CONTEXT,
              (CUgraphNode node, const CUDA_HOST_NODE_PARAMS *params), (node, params)) {
    fake_work work;
    return set(node, &work, fake_work_of_host(&work, params));
}

FAKE_FUNCTION(cuGraphChildGraphNodeGetGraph, 10000, NEEDS_HEALTH,
              (CUgraphNode handle, CUgraph *child), (handle, child)) {
    const fake_node *node = fake_node_find(handle, CU_GRAPH_NODE_TYPE_GRAPH);
    if (node)
        *child = (CUgraph)node->work.child->object.handle;
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FAKE_FUNCTION(cuGraphNodeGetType, 10000, NEEDS_HEALTH, (CUgraphNode handle, CUgraphNodeType *type),
              (handle, type)) {
    const fake_node *node = fake_object_find(handle, KIND_NODE);
    if (node)
        *type = node->work.type;
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUgraphEdgeData data_of(const fake_node *from, const fake_node *to) {
    if (!fake_nodes_contain(&to->overlapped, from))
        return (CUgraphEdgeData){0};
    return (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                             .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
}

// Without `handles` it only counts. The caller fills in the data.
static CUresult report(const fake_nodes *nodes, CUgraphNode *handles, CUgraphEdgeData *data,
                       size_t *count) {
    if (!nodes || (data && !handles) || (handles && !*count))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; handles && i < *count; i++)
        handles[i] = i < nodes->count ? (CUgraphNode)nodes->items[i]->object.handle : NULL;
    if (data)
        memset(data, 0, *count * sizeof *data);
    *count = handles ? MIN(*count, nodes->count) : nodes->count;
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuGraphGetNodes, 10000, NEEDS_HEALTH,
              (CUgraph handle, CUgraphNode *nodes, size_t *count), (handle, nodes, count)) {
    const fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    return report(graph ? &graph->nodes : NULL, nodes, NULL, count);
}

FAKE_FUNCTION(cuGraphGetRootNodes, 10000, NEEDS_HEALTH,
              (CUgraph handle, CUgraphNode *nodes, size_t *count), (handle, nodes, count)) {
    const fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    fake_nodes roots = {0};
    for (size_t i = 0; graph && i < graph->nodes.count; i++)
        if (!graph->nodes.items[i]->dependencies.count)
            fake_nodes_append(&roots, graph->nodes.items[i]);
    CUresult status = report(graph ? &roots : NULL, nodes, NULL, count);
    free(roots.items);
    return status;
}

FAKE_FUNCTION(cuGraphGetEdges, 12030, NEEDS_HEALTH,
              (CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
               size_t *count),
              (handle, from, to, data, count)) {
    const fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    if (!graph || !from != !to)
        return CUDA_ERROR_INVALID_VALUE;
    fake_nodes starts = {0}, ends = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        fake_node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->dependencies.count; j++) {
            fake_nodes_append(&starts, node->dependencies.items[j]);
            fake_nodes_append(&ends, node);
        }
    }
    report(&starts, from, NULL, &(size_t){*count});
    CUresult status = report(&ends, to, data, count);
    for (size_t i = 0; !status && data && i < MIN(*count, starts.count); i++)
        data[i] = data_of(starts.items[i], ends.items[i]);
    free(starts.items);
    free(ends.items);
    return status;
}

FAKE_FUNCTION(cuGraphNodeGetDependencies, 12030, NEEDS_HEALTH,
              (CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count),
              (handle, nodes, data, count)) {
    const fake_node *node = fake_object_find(handle, KIND_NODE);
    CUresult status = report(node ? &node->dependencies : NULL, nodes, data, count);
    for (size_t i = 0; node && !status && data && i < MIN(*count, node->dependencies.count); i++)
        data[i] = data_of(node->dependencies.items[i], node);
    return status;
}

FAKE_FUNCTION(cuGraphNodeGetDependentNodes, 12030, NEEDS_HEALTH,
              (CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count),
              (handle, nodes, data, count)) {
    const fake_node *node = fake_object_find(handle, KIND_NODE);
    CUresult status = report(node ? &node->dependents : NULL, nodes, data, count);
    for (size_t i = 0; !status && data && i < MIN(*count, node->dependents.count); i++)
        data[i] = data_of(node, node->dependents.items[i]);
    return status;
}

// A cycle is noticed only when the graph is instantiated.
static CUresult change_edges(CUgraph handle, const CUgraphNode *starts, const CUgraphNode *ends,
                             const CUgraphEdgeData *data, size_t count, bool adds) {
    const fake_graph *graph = fake_object_find(handle, KIND_GRAPH);
    for (size_t i = 0; i < count; i++) {
        fake_node *from = fake_object_find(starts[i], KIND_NODE);
        fake_node *to = fake_object_find(ends[i], KIND_NODE);
        if (!from || !to || from == to || from->graph != graph || to->graph != graph ||
            fake_nodes_contain(&to->dependencies, from) == adds)
            return CUDA_ERROR_INVALID_VALUE;
        bool overlaps = data && data[i].type;
        if (adds ? overlaps && (from->work.type != CU_GRAPH_NODE_TYPE_KERNEL ||
                                to->work.type != CU_GRAPH_NODE_TYPE_KERNEL)
                 : overlaps != data_of(from, to).type)
            return CUDA_ERROR_INVALID_VALUE;
        (adds ? connect : disconnect)(from, to);
        if (adds && overlaps)
            fake_nodes_append(&to->overlapped, from);
    }
    return graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FAKE_FUNCTION(cuGraphAddDependencies, 12030, NEEDS_HEALTH,
              (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
               const CUgraphEdgeData *data, size_t count),
              (graph, from, to, data, count)) {
    return change_edges(graph, from, to, data, count, true);
}

FAKE_FUNCTION(cuGraphRemoveDependencies, 12030, NEEDS_HEALTH,
              (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
               const CUgraphEdgeData *data, size_t count),
              (graph, from, to, data, count)) {
    return change_edges(graph, from, to, data, count, false);
}
