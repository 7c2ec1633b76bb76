#include "core/memory/pool_trim.h"

#include "core/base/cleanup.h"
#include "core/memory/quarantine.h"
#include "core/memory/reuse_cache.h"
#include "core/order/context_sync.h"

int cw_memory_synchronize(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    int status =
        cw_context_wait_for_streams(context) || cw_quarantine_empty(context) || cw_cleanup_wait();
    cw_context_leave(&entry);
    return status ? -1 : 0;
}

int cw_pool_shrink(cw_context *context) {
    cw_pool *pool = context->pool;
    cw_lock_take(&context->lock);
    cw_reuse_cache_discard_all(&pool->reuse_cache);
    cw_lock_release(&context->lock);
    // The driver counts a free as done only once the host has seen it happen.
    if (CW_CALL(cuStreamSynchronize, pool->ready_stream))
        return -1;
    return CW_CALL(cuMemPoolTrimTo, pool->handle, 0);
}

int cw_pool_trim(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    // Cached memory is freed on its streams, so it goes before the wait as well as after it.
    int status = cw_pool_shrink(context) || cw_memory_synchronize(context) ||
                         cw_pool_shrink(context) || cw_context_wait_idle(context) ||
                         CW_CALL(cuMemPoolTrimTo, context->pool->handle, 0)
                     ? -1
                     : 0;
    cw_context_leave(&entry);
    return status;
}
