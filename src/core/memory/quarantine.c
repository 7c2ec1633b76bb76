#include "core/memory/quarantine.h"

#include <stdlib.h>

#include "core/order/context.h"
#include "core/order/context_sync.h"

#define MAX_COUNT 4096
#define SHARE_OF_DEVICE 16

void cw_quarantine_add(cw_allocation *allocation) {
    cw_quarantine *quarantine = &allocation->context->pool.quarantine;
    cw_history_clear(&allocation->history);
    cw_context_release(allocation->context);
    cw_link_append(&quarantine->allocations, &allocation->link);
    quarantine->count++;
    quarantine->bytes += allocation->size;
}

bool cw_quarantine_is_full(const cw_context *context) {
    const cw_pool *pool = &context->pool;
    return pool->quarantine.count > MAX_COUNT ||
           pool->quarantine.bytes > pool->device_size / SHARE_OF_DEVICE;
}

int cw_quarantine_empty(cw_context *context) {
    cw_quarantine *quarantine = &context->pool.quarantine;
    // Only what was dropped before the wait is safe after it.
    cw_link dropped;
    cw_link_init(&dropped);
    pthread_mutex_lock(&context->lock);
    while (!cw_link_is_alone(&quarantine->allocations)) {
        cw_link *link = quarantine->allocations.next;
        cw_link_remove(link);
        cw_link_append(&dropped, link);
        cw_context_retain(context);
    }
    quarantine->count = quarantine->bytes = 0;
    pthread_mutex_unlock(&context->lock);

    int status = cw_context_wait_idle(context);

    pthread_mutex_lock(&context->lock);
    while (!cw_link_is_alone(&dropped)) {
        cw_allocation *allocation = CW_CONTAINER(dropped.next, cw_allocation, link);
        cw_link_remove(&allocation->link);
        (status ? cw_quarantine_add : cw_pool_discard)(allocation);
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

void cw_quarantine_destroy(cw_context *context) {
    cw_quarantine *quarantine = &context->pool.quarantine;
    for (cw_link *link = quarantine->allocations.next; quarantine->count; quarantine->count--) {
        cw_allocation *allocation = CW_CONTAINER(link, cw_allocation, link);
        link = link->next;
        cw_cu.cuMemFreeAsync(allocation->address, context->pool.ready_stream);
        free(allocation);
    }
}
