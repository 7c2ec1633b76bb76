#include "core/graph/replay.h"

#include <stdlib.h>

#include "core/graph/edges.h"
#include "core/graph/host_copy_nodes.h"
#include "core/graph/infer.h"
#include "core/order/operation.h"
#include "core/order/pending_transfer.h"

// Beyond this many separate reads, or writes, of one allocation, the last spans the rest.
#define MAX_SPANS 4

struct cw_replay {
    CUgraphExec executable; // NULL if the graph has changed
    CUgraph expanded;       // if it was instantiated from a clone with relays, that
    bool knows_nodes;       // it has not been updated from another graph
    bool is_surveyed;
    cw_vector accesses; // merged; those of host memory first, then each allocation's together
    size_t host_count;
    cw_vector owners;
    // The driver orders an executable's launches, and this orders those of the next after them.
    cw_stream_point *latest;
    bool is_new;
};

static void drop_executable(cw_replay *replay) {
    if (replay->executable)
        cw_cu.cuGraphExecDestroy(replay->executable);
    if (replay->expanded)
        cw_cu.cuGraphDestroy(replay->expanded);
    replay->executable = NULL;
    replay->expanded = NULL;
}

// The handle that the executable knows the node by.
static int find_original(const cw_replay *replay, const cw_node *node, CUgraphNode *handle) {
    *handle = node->handle;
    return replay->expanded
               ? CW_CALL(cuGraphNodeFindInClone, handle, node->handle, replay->expanded)
               : 0;
}

static int switch_node(const cw_replay *replay, const cw_node *node, bool enabled) {
    CUgraphNode handle = NULL;
    return find_original(replay, node, &handle)
               ? -1
               : CW_CALL(cuGraphNodeSetEnabled, replay->executable, handle, enabled);
}

void cw_replay_expire(cw_graph *graph) {
    if (graph->replay) {
        drop_executable(graph->replay);
        graph->replay->is_surveyed = false;
    }
}

void cw_replay_destroy(cw_graph *graph) {
    cw_replay *replay = graph->replay;
    if (!replay)
        return;
    drop_executable(replay);
    cw_point_release(replay->latest);
    free(replay->accesses.items);
    free(replay->owners.items);
    free(replay);
    graph->replay = NULL;
}

// An update can turn a disabled node into an empty one, which needs no disabling.
static bool can_be_disabled(CUgraphNodeType type) {
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           type == CU_GRAPH_NODE_TYPE_MEMSET;
}

int cw_replay_instantiate(cw_graph *graph) {
    if (!graph->replay && !(graph->replay = calloc(1, sizeof *graph->replay)))
        return CW_FAIL_NO_MEMORY();
    cw_replay *replay = graph->replay;
    if (replay->executable)
        return 0;
    cw_graph *expanded = NULL;
    if (cw_host_copy_nodes_insert(graph, &expanded))
        return -1;
    // Only the driver's part is kept, since the rest would hold arrays that updates replace.
    if (expanded) {
        replay->expanded = expanded->handle;
        expanded->handle = NULL;
        cw_graph_release(expanded);
    }
    CUgraphExec executable = NULL;
    int status = CW_CALL(cuGraphInstantiateWithFlags, &executable,
                         expanded ? replay->expanded : graph->handle, 0);
    replay->executable = status ? NULL : executable;
    replay->knows_nodes = replay->is_new = true;
    for (size_t i = 0; status == 0 && i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if (node->disabled && (!node->params || can_be_disabled(node->params->type)))
            status = switch_node(replay, node, false);
    }
    if (status)
        drop_executable(replay);
    return status;
}

static int compare_accesses(const void *left, const void *right) {
    const cw_access *a = left, *b = right;
    if (a->allocation != b->allocation)
        return (uintptr_t)a->allocation > (uintptr_t)b->allocation ? 1 : -1;
    if (a->span.writes != b->span.writes)
        return a->span.writes - b->span.writes;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

static void merge_accesses(cw_replay *replay) {
    cw_access *accesses = CW_ITEMS(&replay->accesses, cw_access), *last = NULL;
    size_t kept = 0, alike = 0;
    if (replay->accesses.count)
        qsort(accesses, replay->accesses.count, sizeof *accesses, compare_accesses);
    replay->host_count = 0;
    for (size_t i = 0; i < replay->accesses.count; i++) {
        cw_access access = accesses[i];
        if (access.span.begin == access.span.end)
            continue;
        if (!last || last->allocation != access.allocation ||
            last->span.writes != access.span.writes)
            alike = 0;
        if (alike &&
            (access.span.begin <= last->span.end || (access.allocation && alike == MAX_SPANS))) {
            last->span.end = CW_MAX(last->span.end, access.span.end);
            continue;
        }
        *(last = &accesses[kept++]) = access;
        alike++;
        replay->host_count += !access.allocation;
    }
    replay->accesses.count = kept;
}

static int gather_owners(const cw_graph *graph, cw_vector *owners) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if ((node->params && node->params->needs_owner &&
             cw_vector_append_pointer(owners, node->params->owner)) ||
            (node->child && gather_owners(node->child, owners)))
            return -1;
    }
    return 0;
}

static int survey(cw_graph *graph) {
    cw_replay *replay = graph->replay;
    replay->accesses.count = replay->owners.count = 0;
    if (cw_infer_check(graph) || gather_owners(graph, &replay->owners))
        return -1;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (cw_node_gather(CW_NODES(&graph->nodes)[i], &replay->accesses))
            return -1;
    merge_accesses(replay);
    replay->is_surveyed = true;
    return 0;
}

static int queue(cw_replay *replay, cw_stream *stream) {
    if (replay->is_new && replay->latest && cw_point_precede(stream, replay->latest))
        return -1;
    if (CW_CALL(cuGraphLaunch, replay->executable, stream->handle))
        return -1;
    replay->is_new = false;
    return 0;
}

int cw_replay_launch(cw_graph *graph, cw_stream *stream) {
    if (cw_replay_instantiate(graph) || (!graph->replay->is_surveyed && survey(graph)))
        return -1;
    cw_replay *replay = graph->replay;
    cw_access *accesses = CW_ITEMS(&replay->accesses, cw_access);
    for (size_t i = 0; i < replay->accesses.count; i++) {
        const cw_allocation *allocation = accesses[i].allocation;
        if (!allocation && cw_pending_join(&(cw_footprint){.host = accesses[i].span}))
            return -1;
        // A module's globals may have been fetched since its kernels were added.
        if (allocation && allocation->size == SIZE_MAX)
            accesses[i].span.writes |= allocation->exported;
    }
    cw_op op = {.stream = stream,
                .accesses = accesses ? accesses + replay->host_count : NULL,
                .access_count = replay->accesses.count - replay->host_count,
                .is_grouped = true,
                .unrecordable = "the launch of an instantiated graph",
                .wants_point = true};
    if (cw_op_begin(&op) || cw_op_end(&op, queue(replay, stream)))
        return -1;
    cw_point_release(replay->latest);
    replay->latest = op.point;
    return replay->owners.count != 0;
}

const cw_vector *cw_replay_owners(const cw_graph *graph) {
    return &graph->replay->owners;
}

void cw_replay_wait(const cw_graph *graph) {
    cw_cu.cuEventSynchronize(graph->replay->latest->event);
}

void cw_replay_update_node(cw_graph *graph, const cw_node *node, const cw_node_draft *draft,
                           bool touches_the_same) {
    cw_replay *replay = graph->replay;
    if (!replay)
        return;
    replay->is_surveyed &= touches_the_same;
    CUgraphNode handle = NULL;
    if (replay->executable &&
        !(replay->knows_nodes && find_original(replay, node, &handle) == 0 &&
          cw_node_draft_set_in_executable(draft, graph->context, replay->executable, handle)))
        drop_executable(replay);
}

int cw_replay_set_enabled(cw_graph *graph, cw_node *node, bool enabled) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (CW_CALL(cuGraphNodeGetType, node->handle, &type))
        return -1;
    bool has_nothing_to_do =
        type == CU_GRAPH_NODE_TYPE_EMPTY && node->params && node->params->access_count;
    if (!can_be_disabled(type) && !has_nothing_to_do)
        return CW_FAIL(CW_ERROR_VALUE,
                       "only kernel, memcpy and memset nodes can be enabled or disabled, not %s",
                       cw_node_describe(graph, node).text);
    cw_replay *replay = graph->replay;
    if (!replay->knows_nodes || cw_node_params_have_host_copy(node->params))
        drop_executable(replay);
    if (replay->executable && !has_nothing_to_do && switch_node(replay, node, enabled))
        return -1;
    node->disabled = !enabled;
    return 0;
}

static void explain_refusal(const cw_graph *graph, const cw_graph *successor,
                            const cw_graph *offered, const CUgraphExecUpdateResultInfo *info) {
    static const char *const reasons[] = {
        [CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED] = "the topology changed",
        [CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED] = "a node's type changed",
        [CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED] = "a kernel changed",
        [CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED] =
            "parameters changed that it can't, such as a kind of memory or a 2-D shape",
        [CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED] = "it can't update such a node",
        [CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE] =
            "a kernel changed to one of another kind",
        [CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED] =
            "a kernel's attributes changed, such as being cooperative",
    };
    const char *reason =
        info->result < sizeof reasons / sizeof *reasons ? reasons[info->result] : NULL;
    const cw_node *node = cw_graph_find_handle(offered, info->errorNode);
    cw_error_append(" The driver refused the update: %s", reason ? reason : "it gave no reason");
    if (graph->nodes.count != successor->nodes.count)
        cw_error_append(", from %zu nodes to %zu", graph->nodes.count, successor->nodes.count);
    else if (node)
        cw_error_append(", at %s", cw_node_describe(offered, node).text);
    cw_error_append(". Instantiate the graph anew.");
}

int cw_replay_update_from(cw_graph *graph, cw_graph *successor) {
    cw_graph *expanded = NULL;
    if (cw_replay_instantiate(graph) || cw_host_copy_nodes_insert(successor, &expanded))
        return -1;
    const cw_graph *offered = expanded ? expanded : successor;
    CUgraphExecUpdateResultInfo info = {0};
    int status = CW_CALL(cuGraphExecUpdate, graph->replay->executable, offered->handle, &info);
    if (status && cw_error_last()->code == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        explain_refusal(graph, successor, offered, &info);
    cw_graph_release(expanded);
    // It may have been changed in part.
    if (status)
        drop_executable(graph->replay);
    // The driver goes by the order in which nodes and edges were made, which replacing a node
    // changes, and it counts the relays' nodes. Neither is the caller's doing.
    bool seems_reshaped = info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED ||
                          info.result == CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    if (status && !(seems_reshaped && cw_edges_match(graph, successor) == 1))
        return -1;
    cw_replay *replay = successor->replay = graph->replay;
    graph->replay = NULL;
    replay->knows_nodes = replay->is_surveyed = false;
    for (size_t i = 0; i < CW_MIN(graph->nodes.count, successor->nodes.count); i++) {
        // The driver does not say how it paired the nodes, so this goes by position.
        if (CW_NODES(&graph->nodes)[i]->disabled) {
            CW_NODES(&successor->nodes)[i]->disabled = true;
            drop_executable(replay);
        }
    }
    return 0;
}
