#include "core/graph/replay.h"

#include "core/graph/copies_lock.h"
#include "core/graph/edges.h"
#include "core/graph/expansion.h"
#include "core/graph/infer.h"
#include "core/graph/rebuild.h"
#include "core/order/access_merge.h"
#include "core/order/operation.h"
#include "core/order/pending_transfer.h"
#include "core/order/room.h"
#include "core/order/stream.h"

static int switch_node(const cw_executable *executable, const cw_node *node, bool enabled) {
    CUgraphNode handle = NULL;
    return cw_executable_find_node(executable, node->handle, &handle)
               ? -1
               : CW_WITH_COPIES_LOCKED(
                     executable->context,
                     CW_CALL(cuGraphNodeSetEnabled, executable->handle, handle, enabled));
}

// An update can turn a disabled node into an empty one, which needs no disabling.
static bool can_be_disabled(CUgraphNodeType type) {
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           type == CU_GRAPH_NODE_TYPE_MEMSET;
}

int cw_replay_instantiate(cw_graph *graph, const cw_stream *stream) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    if (!graph->executable && !(graph->executable = cw_executable_create(graph->context)))
        return CW_FAIL_NO_MEMORY();
    cw_executable *executable = graph->executable;
    CUcontext partition = stream ? stream->partition : NULL;
    uint64_t serial = partition ? stream->serial : 0;
    if (executable->handle && executable->partitioned_for == serial)
        return 0;
    cw_executable_drop(executable);
    executable->partitioned_for = serial;
    if (cw_graph_expand_to_handle(graph, partition, &executable->expanded))
        return -1;
    CUgraph source = executable->expanded ? executable->expanded : graph->handle;
    int status = CW_WITH_ROOM(
        graph->context, CW_ANY_ROOM,
        CW_WITH_COPIES_LOCKED(graph->context, CW_CREATE(cuGraphInstantiateWithFlags,
                                                        &executable->handle, source, 0)));
    int code = status ? cw_error_last()->code : 0;
    if ((code == CUDA_ERROR_INVALID_VALUE || code == CUDA_ERROR_NOT_SUPPORTED) &&
        cw_graph_has_node(graph, cw_node_is_conditional))
        cw_error_append(" In the body of a conditional node the driver may refuse a copy or a fill "
                        "of managed memory, and a kernel that launches kernels.");
    executable->knows_nodes = executable->is_new = true;
    for (size_t i = 0; status == 0 && i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if (node->disabled && (!node->params || can_be_disabled(node->params->kind->type)))
            status = switch_node(executable, node, false);
    }
    if (status)
        cw_executable_drop(executable);
    return status;
}

static void merge_accesses(cw_executable *executable) {
    cw_access *accesses = CW_ITEMS(&executable->accesses, cw_access);
    size_t count = executable->accesses.count =
        cw_accesses_merge(accesses, executable->accesses.count);
    executable->host_count = 0;
    while (executable->host_count < count && !accesses[executable->host_count].resource)
        executable->host_count++;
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
    cw_executable *executable = graph->executable;
    executable->accesses.count = executable->owners.count = 0;
    if (cw_infer_check(graph) || gather_owners(graph, &executable->owners))
        return -1;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (cw_node_gather(CW_NODES(&graph->nodes)[i], &executable->accesses))
            return -1;
    merge_accesses(executable);
    executable->is_surveyed = true;
    return 0;
}

static int queue(cw_executable *executable, cw_stream *stream) {
    if (executable->is_new && executable->latest && cw_point_precede(stream, executable->latest))
        return -1;
    if (CW_CALL(cuGraphLaunch, executable->handle, stream->handle))
        return -1;
    executable->is_new = false;
    return 0;
}

int cw_replay_prepare(cw_graph *graph, const cw_stream *stream) {
    if (cw_replay_instantiate(graph, stream))
        return -1;
    return graph->executable->is_surveyed ? 0 : survey(graph);
}

int cw_replay_launch(cw_graph *graph, cw_stream *stream) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    if (cw_replay_prepare(graph, stream))
        return -1;
    cw_executable *executable = graph->executable;
    cw_access *accesses = CW_ITEMS(&executable->accesses, cw_access);
    for (size_t i = 0; i < executable->accesses.count; i++) {
        const cw_resource *resource = accesses[i].resource;
        if (!resource && cw_pending_join(&(cw_footprint){.host = accesses[i].span}))
            return -1;
        // A module's variables may have been fetched since its kernels were added.
        if (resource)
            accesses[i].span.writes |= resource->every_use_writes;
    }
    cw_op op = {.stream = stream,
                .accesses = accesses ? accesses + executable->host_count : NULL,
                .access_count = executable->accesses.count - executable->host_count,
                .is_grouped = true,
                .queue_cost = CW_PACE_ORDINARY,
                .unrecordable = "the launch of an instantiated graph",
                .wants_point = true};
    for (cw_room room = CW_ANY_ROOM;;) {
        if (cw_op_begin(&op))
            return -1;
        int refused = queue(executable, stream);
        if (cw_op_end(&op, refused) == 0)
            break;
        if (!refused || !cw_room_make(graph->context, &room))
            return -1;
    }
    cw_point_release(executable->latest);
    executable->latest = op.point;
    return executable->owners.count != 0;
}

const cw_vector *cw_replay_owners(const cw_graph *graph) {
    return &graph->executable->owners;
}

void cw_replay_wait(const cw_graph *graph) {
    cw_cu.cuEventSynchronize(graph->executable->latest->event);
}

int cw_replay_set_enabled(cw_graph *graph, cw_node *node, bool enabled) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (cw_node_read_type(node, &type))
        return -1;
    bool has_nothing_to_do =
        type == CU_GRAPH_NODE_TYPE_EMPTY && node->params && node->params->access_count;
    if (!can_be_disabled(type) && !has_nothing_to_do)
        return CW_FAIL(CW_ERROR_VALUE,
                       "only kernel, memcpy and memset nodes can be enabled or disabled, not %s",
                       cw_node_describe(graph, node).text);
    cw_executable *executable = graph->executable;
    if (!executable->knows_nodes || executable->partitioned_for || node->partition ||
        cw_node_params_have_host_copy(node->params) ||
        (node->params && node->params->geometry.start == CW_START_EARLY))
        cw_executable_drop(executable);
    if (executable->handle && !has_nothing_to_do && switch_node(executable, node, enabled))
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

// The driver's update keeps a node's old cluster shape, and makes no promise about other
// attributes or conditions. Nothing is known of a kernel that another library recorded.
static bool may_resist_update(const cw_node *node) {
    if (!node->params)
        return !node->child;
    const cw_geometry *geometry = &node->params->geometry;
    return geometry->cluster[0] || geometry->has_carveout || node->persistence ||
           cw_node_is_rebuilt(node);
}

int cw_replay_update_from(cw_graph *graph, cw_graph *successor) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    cw_graph *expanded = NULL;
    if (cw_replay_instantiate(graph, NULL) || cw_graph_expand(successor, NULL, &expanded))
        return -1;
    const cw_graph *offered = expanded ? expanded : successor;
    CUgraphExecUpdateResultInfo info = {0};
    int status =
        CW_WITH_COPIES_LOCKED(graph->context, CW_CALL(cuGraphExecUpdate, graph->executable->handle,
                                                      offered->handle, &info));
    if (status && cw_error_last()->code == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        explain_refusal(graph, successor, offered, &info);
    cw_graph_release(expanded);
    // After a failure it may have been changed in part.
    if (status || cw_graph_has_node(graph, may_resist_update) ||
        cw_graph_has_node(successor, may_resist_update))
        cw_executable_drop(graph->executable);
    // The driver goes by the order in which nodes and edges were made, which replacing a node
    // changes, and it counts the nodes of the expansion. Neither is the caller's doing.
    bool seems_reshaped = info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED ||
                          info.result == CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED ||
                          (info.result != CU_GRAPH_EXEC_UPDATE_ERROR && info.result &&
                           (cw_graph_has_node(graph, cw_node_is_rebuilt) ||
                            cw_graph_has_node(successor, cw_node_is_rebuilt)));
    bool lacks_room = status && cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY;
    if (status && !((seems_reshaped || lacks_room) && cw_edges_match(graph, successor) == 1))
        return -1;
    cw_executable *executable = successor->executable = graph->executable;
    graph->executable = NULL;
    executable->knows_nodes = executable->is_surveyed = false;
    for (size_t i = 0; i < CW_MIN(graph->nodes.count, successor->nodes.count); i++) {
        // The driver does not say how it paired the nodes, so this goes by position.
        if (CW_NODES(&graph->nodes)[i]->disabled) {
            CW_NODES(&successor->nodes)[i]->disabled = true;
            cw_executable_drop(executable);
        }
    }
    return 0;
}
