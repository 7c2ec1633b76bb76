#include "core/graph/plain_nodes.h"

#include "core/graph/copies_lock.h"
#include "core/graph/graph.h"

static int add_host(const cw_node_draft *draft, const cw_node_place *place, CUgraphNode *node) {
    return CW_CREATE(cuGraphAddHostNode, node, place->graph, place->after, place->after_count,
                     &draft->host);
}

static int set_host(const cw_node_draft *draft, CUgraphNode node) {
    return CW_CALL(cuGraphHostNodeSetParams, node, &draft->host);
}

static CUresult set_host_in_executable(const cw_node_draft *draft, CUcontext context,
                                       CUgraphExec executable, CUgraphNode node) {
    (void)context;
    return cw_cu.cuGraphExecHostNodeSetParams(executable, node, &draft->host);
}

const cw_node_kind cw_host_node_kind = {CU_GRAPH_NODE_TYPE_HOST, add_host, set_host,
                                        set_host_in_executable};

static int add_child(const cw_node_draft *draft, const cw_node_place *place, CUgraphNode *node) {
    return CW_WITH_COPIES_LOCKED(draft->child->context,
                                 CW_CREATE(cuGraphAddChildGraphNode, node, place->graph,
                                           place->after, place->after_count, draft->child->handle));
}

const cw_node_kind cw_child_node_kind = {.type = CU_GRAPH_NODE_TYPE_GRAPH, .add = add_child};

static int add_event_record(const cw_node_draft *draft, const cw_node_place *place,
                            CUgraphNode *node) {
    return CW_CREATE(cuGraphAddEventRecordNode, node, place->graph, place->after,
                     place->after_count, draft->event);
}

const cw_node_kind cw_event_record_node_kind = {.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
                                                .add = add_event_record};

static int add_event_wait(const cw_node_draft *draft, const cw_node_place *place,
                          CUgraphNode *node) {
    return CW_CREATE(cuGraphAddEventWaitNode, node, place->graph, place->after, place->after_count,
                     draft->event);
}

const cw_node_kind cw_event_wait_node_kind = {.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                              .add = add_event_wait};
