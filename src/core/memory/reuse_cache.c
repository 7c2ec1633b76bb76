#include "core/memory/reuse_cache.h"

#include "core/base/runtime.h"
#include "core/order/context.h"

#define MAX_COUNT 16
#define MAX_BYTES (256 * CW_MIB)

static void unlist(cw_spares *reuse_cache, cw_allocation *cached) {
    cw_link_remove(&cached->link);
    reuse_cache->count--;
    reuse_cache->bytes -= cached->size;
}

cw_allocation *cw_reuse_cache_take(cw_stream *stream, size_t size) {
    cw_pool *pool = &stream->context->pool;
    cw_link *head = &pool->reuse_cache.allocations;
    for (cw_link *link = head->prev; link != head; link = link->prev) {
        cw_allocation *cached = CW_CONTAINER(link, cw_allocation, link);
        if (cached->size == size && cw_pool_has_room(pool, size) &&
            (cached->history.count == 0 ||
             cw_history_sole_stream(&cached->history, stream->context) == stream)) {
            unlist(&pool->reuse_cache, cached);
            cw_pool_count_in(pool, size);
            cached->refs = 1;
            cached->fixed = false;
            if (cached->history.failed_upload)
                cw_history_set_failure(&cached->history, NULL);
            cw_pool_touch(cached);
            return cached;
        }
    }
    return NULL;
}

bool cw_reuse_cache_keep(cw_allocation *allocation) {
    cw_spares *reuse_cache = &allocation->context->pool.reuse_cache;
    // A spare holds its context, and must not keep a mortal one alive.
    if (!allocation->context->primary || allocation->size > MAX_BYTES)
        return false;
    cw_link_append(&reuse_cache->allocations, &allocation->link);
    reuse_cache->count++;
    reuse_cache->bytes += allocation->size;
    return true;
}

cw_allocation *cw_reuse_cache_try_take(cw_stream *stream, size_t size) {
    if (cw_runtime_leaks() || cw_runtime_in_callback() ||
        pthread_mutex_trylock(&stream->context->lock))
        return NULL;
    cw_allocation *cached = cw_reuse_cache_take(stream, size);
    pthread_mutex_unlock(&stream->context->lock);
    return cached;
}

bool cw_reuse_cache_try_keep(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    const cw_spares *reuse_cache = &context->pool.reuse_cache;
    if (!context->primary || cw_runtime_leaks() || pthread_mutex_trylock(&context->lock))
        return false;
    // What is spillable is resident pool memory whose address no one else has.
    size_t last = 1;
    bool keeps = allocation->spillable && !allocation->syncs_memops &&
                 reuse_cache->count < MAX_COUNT &&
                 reuse_cache->bytes + allocation->size <= MAX_BYTES &&
                 atomic_compare_exchange_strong(&allocation->refs, &last, 0);
    if (keeps) {
        cw_pool_count_out(allocation);
        cw_reuse_cache_keep(allocation);
    }
    pthread_mutex_unlock(&context->lock);
    return keeps;
}

bool cw_reuse_cache_is_over_limit(const cw_spares *reuse_cache) {
    return reuse_cache->count > MAX_COUNT || reuse_cache->bytes > MAX_BYTES;
}

static void discard_oldest(cw_spares *reuse_cache) {
    cw_allocation *oldest = CW_CONTAINER(reuse_cache->allocations.next, cw_allocation, link);
    unlist(reuse_cache, oldest);
    cw_pool_discard(oldest);
}

void cw_reuse_cache_discard_excess(cw_spares *reuse_cache) {
    while (cw_reuse_cache_is_over_limit(reuse_cache))
        discard_oldest(reuse_cache);
}

void cw_reuse_cache_discard_all(cw_spares *reuse_cache) {
    while (reuse_cache->count)
        discard_oldest(reuse_cache);
}
