#include "core/memory/pool_trim.h"

#include "core/base/cleanup.h"
#include "core/memory/quarantine.h"
#include "core/memory/reuse_cache.h"
#include "core/order/context_sync.h"
#include "core/order/printing.h"

// Gives 1 if another thread's capture kept it from waiting for other libraries' streams.
static int synchronize(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    int state = cw_context_wait_for_streams(context) ? -1 : cw_quarantine_empty(context);
    if (state >= 0 && cw_cleanup_wait())
        state = -1;
    cw_context_leave(&entry);
    cw_printing_flush(context);
    return state;
}

int cw_memory_synchronize(cw_context *context) {
    return synchronize(context) < 0 ? -1 : 0;
}

int cw_memory_synchronize_strictly(cw_context *context) {
    return synchronize(context) ? -1 : 0;
}

static int release_unused(const cw_pool *pool) {
    return pool->handle ? CW_CALL(cuMemPoolTrimTo, pool->handle, 0) : 0;
}

int cw_pool_shrink(cw_context *context) {
    cw_pool *pool = context->pool;
    cw_lock_take(&context->lock);
    cw_reuse_cache_discard_all(&pool->reuse_cache);
    cw_lock_release(&context->lock);
    // The driver counts a free as done only once the host has seen it happen.
    if (CW_CALL(cuStreamSynchronize, pool->ready_stream))
        return -1;
    return release_unused(pool);
}

int cw_pool_trim(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    // Cached memory is freed on its streams, so it goes before the wait as well as after it.
    int status = cw_pool_shrink(context) || cw_memory_synchronize(context) ||
                         cw_pool_shrink(context) || cw_context_wait_idle(context) < 0 ||
                         release_unused(context->pool)
                     ? -1
                     : 0;
    cw_context_leave(&entry);
    return status;
}
