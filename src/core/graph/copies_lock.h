// The driver lists a graph's clones, embedded copies and executables in the original and its nodes,
// with no lock of its own. So destroying a copy changes a graph whose lock may be another thread's.
#pragma once

#include "core/order/context.h"

// Evaluates a driver call that makes, looks up or destroys a graph's copy, or destroys an original
// or one of its nodes. Needs the context not locked.
#define CW_WITH_COPIES_LOCKED(context, call)                                                       \
    __extension__({                                                                                \
        cw_lock *copies_lock = &(context)->graph_copies_lock;                                      \
        cw_lock_take(copies_lock);                                                                 \
        int copies_status = (int)(call);                                                           \
        cw_lock_release(copies_lock);                                                              \
        copies_status;                                                                             \
    })

// Takes NULL.
static inline void cw_copies_destroy_graph(cw_context *context, CUgraph handle) {
    if (handle)
        (void)CW_WITH_COPIES_LOCKED(context, cw_cu.cuGraphDestroy(handle));
}

static inline int cw_copies_destroy_node(cw_context *context, CUgraphNode handle) {
    return CW_WITH_COPIES_LOCKED(context, CW_CALL(cuGraphDestroyNode, handle));
}
