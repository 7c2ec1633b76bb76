#include "core/memory/cpu_access.h"

#include "core/memory/pool_trim.h"
#include "core/order/access_wait.h"
#include "core/order/pending_transfer.h"

// Without concurrent access, the CPU may touch no managed memory while any kernel runs.
static int wait_if_exclusive(cw_context *context) {
    int concurrent = 0;
    if (CW_CALL(cuDeviceGetAttribute, &concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                context->device))
        return -1;
    if (concurrent)
        return 0;
    cw_context *primary = cw_context_primary_if_started(context->ordinal);
    if (primary && primary != context && cw_memory_synchronize_strictly(primary))
        return -1;
    return cw_memory_synchronize_strictly(context);
}

int cw_view_wait_for_cpu(const cw_view *view, bool writes) {
    const cw_allocation *allocation = view->allocation;
    // A view of it may be the host side of a transfer.
    cw_footprint as_host = {.host = cw_layout_span(&view->layout, cw_view_address(view), writes)};
    if (cw_access_wait(cw_view_access(view, writes)) || cw_pending_join(&as_host))
        return -1;
    return allocation->memory == CW_MEMORY_MANAGED ? wait_if_exclusive(allocation->resource.context)
                                                   : 0;
}
