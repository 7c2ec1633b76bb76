#include "core/graph/node_params.h"

#include <stdlib.h>

#include "core/base/cleanup.h"
#include "core/order/hold.h"

static void tear_down(cw_task *task) {
    cw_node_params *params = CW_CONTAINER(task, cw_node_params, teardown);
    for (size_t i = 0; i < params->access_count; i++) {
        cw_resource *resource = params->accesses[i].resource;
        if (resource)
            cw_resource_unhold(resource);
        cw_resource_release(resource);
    }
    free(params->copied);
    free(params);
}

void cw_node_params_release(cw_node_params *params) {
    if (params && --params->refs == 0)
        cw_cleanup_run(&params->teardown);
}

int cw_node_draft_init(cw_node_draft *draft, const cw_node_kind *kind, const cw_access *accesses,
                       size_t count) {
    cw_node_params *params = draft->params = malloc(sizeof *params + count * sizeof *accesses);
    if (!params)
        return CW_FAIL_NO_MEMORY();
    *params = (cw_node_params){.refs = 1, .teardown.run = tear_down, .kind = kind};
    for (size_t i = 0; i < count; i++) {
        cw_resource *resource = accesses[i].resource;
        if (resource && cw_resource_hold(resource))
            return -1;
        if (resource)
            cw_resource_retain(resource);
        else
            params->needs_owner = true;
        params->accesses[params->access_count++] = accesses[i];
    }
    return 0;
}

static int add_empty(const cw_node_draft *draft, const cw_node_place *place, CUgraphNode *node) {
    (void)draft;
    return CW_CREATE(cuGraphAddEmptyNode, node, place->graph, place->after, place->after_count);
}

const cw_node_kind cw_empty_node_kind = {.type = CU_GRAPH_NODE_TYPE_EMPTY, .add = add_empty};
