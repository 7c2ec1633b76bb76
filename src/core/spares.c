#include "core/spares.h"

#include "core/context.h"
#include "core/runtime.h"

#define MAX_COUNT 16
#define MAX_BYTES (256 * CW_MIB)

static void unlist(cw_spares *spares, cw_allocation *spare) {
    cw_link_remove(&spare->link);
    spares->count--;
    spares->bytes -= spare->size;
}

cw_allocation *cw_spares_take(cw_stream *stream, size_t size) {
    cw_pool *pool = &stream->context->pool;
    cw_link *head = &pool->spares.allocations;
    for (cw_link *link = head->prev; link != head; link = link->prev) {
        cw_allocation *spare = CW_CONTAINER(link, cw_allocation, link);
        if (spare->size == size && cw_pool_has_room(pool, size) &&
            (spare->uses.count == 0 ||
             cw_uses_sole_stream(&spare->uses, stream->context) == stream)) {
            unlist(&pool->spares, spare);
            cw_pool_count_in(pool, size);
            spare->refs = 1;
            spare->fixed = false;
            if (spare->uses.failed_upload)
                cw_uses_set_failure(&spare->uses, NULL);
            cw_pool_touch(spare);
            return spare;
        }
    }
    return NULL;
}

bool cw_spares_keep(cw_allocation *allocation) {
    cw_spares *spares = &allocation->context->pool.spares;
    // A spare holds its context, and must not keep a mortal one alive.
    if (!allocation->context->primary || allocation->size > MAX_BYTES)
        return false;
    cw_link_append(&spares->allocations, &allocation->link);
    spares->count++;
    spares->bytes += allocation->size;
    return true;
}

cw_allocation *cw_spares_try_take(cw_stream *stream, size_t size) {
    if (cw_runtime_leaks() || cw_runtime_in_callback() ||
        pthread_mutex_trylock(&stream->context->lock))
        return NULL;
    cw_allocation *spare = cw_spares_take(stream, size);
    pthread_mutex_unlock(&stream->context->lock);
    return spare;
}

bool cw_spares_try_keep(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    const cw_spares *spares = &context->pool.spares;
    if (!context->primary || cw_runtime_leaks() || pthread_mutex_trylock(&context->lock))
        return false;
    // What is spillable is resident pool memory whose address no one else has.
    size_t last = 1;
    bool keeps = allocation->spillable && !allocation->syncs_memops && spares->count < MAX_COUNT &&
                 spares->bytes + allocation->size <= MAX_BYTES &&
                 atomic_compare_exchange_strong(&allocation->refs, &last, 0);
    if (keeps) {
        cw_pool_count_out(allocation);
        cw_spares_keep(allocation);
    }
    pthread_mutex_unlock(&context->lock);
    return keeps;
}

bool cw_spares_are_too_many(const cw_spares *spares) {
    return spares->count > MAX_COUNT || spares->bytes > MAX_BYTES;
}

static void discard_oldest(cw_spares *spares) {
    cw_allocation *oldest = CW_CONTAINER(spares->allocations.next, cw_allocation, link);
    unlist(spares, oldest);
    cw_pool_discard(oldest);
}

void cw_spares_discard_excess(cw_spares *spares) {
    while (cw_spares_are_too_many(spares))
        discard_oldest(spares);
}

void cw_spares_discard_all(cw_spares *spares) {
    while (spares->count)
        discard_oldest(spares);
}
