#include "core/memory/reuse_cache.h"

#include "core/base/runtime.h"
#include "core/memory/quarantine.h"

#define MAX_COUNT 16
#define MAX_BYTES (256 * CW_MIB)

static void unlist(cw_dropped_list *reuse_cache, cw_allocation *cached) {
    cw_link_remove(&cached->resource.link);
    reuse_cache->count--;
    reuse_cache->bytes -= cached->size;
}

cw_allocation *cw_reuse_cache_take(cw_stream *stream, size_t size) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    cw_pool *pool = stream->context->pool;
    cw_link *head = &pool->reuse_cache.allocations;
    for (cw_link *link = head->prev; link != head; link = link->prev) {
        cw_allocation *cached = cw_allocation_of_link(link);
        if (cached->size == size && cw_pool_has_room(pool, size) &&
            (cached->resource.history.count == 0 ||
             cw_history_sole_stream(&cached->resource.history, stream->context) == stream)) {
            unlist(&pool->reuse_cache, cached);
            cw_pool_count_in(pool, size);
            cached->resource.refs = 1;
            cached->resource.fixed = false;
            if (cached->resource.history.failed_upload)
                cw_history_set_failure(&cached->resource.history, NULL);
            cw_pool_touch(cached);
            return cached;
        }
    }
    return NULL;
}

bool cw_reuse_cache_keep(cw_allocation *allocation) {
    CW_ASSERT_LOCKED(&allocation->resource.context->lock);
    cw_dropped_list *reuse_cache = &allocation->resource.context->pool->reuse_cache;
    // A cached allocation holds its context, and must not keep any but a primary one alive.
    if (!allocation->resource.context->primary || allocation->size > MAX_BYTES)
        return false;
    cw_link_append(&reuse_cache->allocations, &allocation->resource.link);
    reuse_cache->count++;
    reuse_cache->bytes += allocation->size;
    return true;
}

cw_allocation *cw_reuse_cache_try_take(cw_stream *stream, size_t size) {
    if (cw_runtime_leaks() || cw_runtime_in_callback() || !cw_lock_try(&stream->context->lock))
        return NULL;
    cw_allocation *cached = cw_reuse_cache_take(stream, size);
    cw_lock_release(&stream->context->lock);
    return cached;
}

bool cw_reuse_cache_try_keep(cw_allocation *allocation) {
    cw_context *context = allocation->resource.context;
    const cw_dropped_list *reuse_cache = &context->pool->reuse_cache;
    if (!context->primary || cw_runtime_leaks() || !cw_lock_try(&context->lock))
        return false;
    // What is spillable is resident pool memory whose address no one else has.
    size_t last = 1;
    bool keeps = allocation->resource.by_last_use && !allocation->syncs_memops &&
                 reuse_cache->count < MAX_COUNT &&
                 reuse_cache->bytes + allocation->size <= MAX_BYTES &&
                 atomic_compare_exchange_strong(&allocation->resource.refs, &last, 0);
    if (keeps) {
        cw_pool_count_out(allocation);
        cw_reuse_cache_keep(allocation);
    }
    cw_lock_release(&context->lock);
    return keeps;
}

bool cw_reuse_cache_is_over_limit(const cw_dropped_list *reuse_cache) {
    return reuse_cache->count > MAX_COUNT || reuse_cache->bytes > MAX_BYTES;
}

static void discard_oldest(cw_dropped_list *reuse_cache) {
    cw_allocation *oldest = cw_allocation_of_link(reuse_cache->allocations.next);
    unlist(reuse_cache, oldest);
    cw_quarantine_unless_freed(oldest);
}

void cw_reuse_cache_discard_excess(cw_dropped_list *reuse_cache) {
    while (cw_reuse_cache_is_over_limit(reuse_cache))
        discard_oldest(reuse_cache);
}

void cw_reuse_cache_discard_all(cw_dropped_list *reuse_cache) {
    while (reuse_cache->count)
        discard_oldest(reuse_cache);
}
