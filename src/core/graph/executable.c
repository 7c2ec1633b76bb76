#include "core/graph/executable.h"

#include <stdlib.h>

#include "core/graph/copies_lock.h"

cw_executable *cw_executable_create(cw_context *context) {
    cw_executable *executable = calloc(1, sizeof *executable);
    if (executable)
        executable->context = context;
    return executable;
}

void cw_executable_drop(cw_executable *executable) {
    if (executable->handle)
        (void)CW_WITH_COPIES_LOCKED(executable->context,
                                    cw_cu.cuGraphExecDestroy(executable->handle));
    cw_copies_destroy_graph(executable->context, executable->expanded);
    executable->handle = NULL;
    executable->expanded = NULL;
}

void cw_executable_expire(cw_executable *executable) {
    if (executable) {
        cw_executable_drop(executable);
        executable->is_surveyed = false;
    }
}

void cw_executable_destroy(cw_executable *executable) {
    if (!executable)
        return;
    cw_executable_drop(executable);
    cw_point_release(executable->latest);
    free(executable->accesses.items);
    free(executable->owners.items);
    free(executable);
}

int cw_executable_find_node(const cw_executable *executable, CUgraphNode node, CUgraphNode *found) {
    *found = node;
    return executable->expanded
               ? CW_WITH_COPIES_LOCKED(executable->context, CW_CALL(cuGraphNodeFindInClone, found,
                                                                    node, executable->expanded))
               : 0;
}

void cw_executable_update_node(cw_executable *executable, CUgraphNode node,
                               const cw_node_draft *draft, bool touches_the_same) {
    if (!executable)
        return;
    executable->is_surveyed &= touches_the_same;
    const cw_node_kind *kind = draft->params->kind;
    if (executable->handle &&
        (!executable->knows_nodes || cw_executable_find_node(executable, node, &node) ||
         (kind->set &&
          CW_WITH_COPIES_LOCKED(executable->context,
                                kind->set_in_executable(draft, executable->context->handle,
                                                        executable->handle, node)))))
        cw_executable_drop(executable);
}
