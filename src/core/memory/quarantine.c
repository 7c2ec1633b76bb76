#include "core/memory/quarantine.h"

#include <stdlib.h>

#include "core/memory/pool.h"
#include "core/order/context_sync.h"

#define MAX_COUNT 4096
#define SHARE_OF_DEVICE 16

void cw_quarantine_add(cw_allocation *allocation) {
    CW_ASSERT_LOCKED(&allocation->resource.context->lock);
    cw_dropped_list *quarantine = &allocation->resource.context->pool->quarantine;
    cw_history_clear(&allocation->resource.history);
    cw_context_release(allocation->resource.context);
    cw_link_append(&quarantine->allocations, &allocation->resource.link);
    quarantine->count++;
    quarantine->bytes += allocation->size;
}

void cw_quarantine_unless_freed(cw_allocation *allocation) {
    if (cw_pool_free_after_uses(allocation))
        cw_quarantine_add(allocation);
    else
        cw_resource_destroy(&allocation->resource);
}

bool cw_quarantine_is_full(const cw_context *context) {
    CW_ASSERT_LOCKED(&context->lock);
    const cw_pool *pool = context->pool;
    return pool->quarantine.count > MAX_COUNT ||
           pool->quarantine.bytes > pool->device_size / SHARE_OF_DEVICE;
}

// Each free may wait for the device, so the context must not be locked.
static int free_without_pool(cw_link *dropped) {
    while (!cw_link_is_alone(dropped)) {
        cw_allocation *allocation = cw_allocation_of_link(dropped->next);
        if (cw_pool_free(allocation, NULL))
            return -1;
        cw_link_remove(&allocation->resource.link);
        cw_resource_destroy(&allocation->resource);
    }
    return 0;
}

int cw_quarantine_empty(cw_context *context) {
    cw_dropped_list *quarantine = &context->pool->quarantine;
    // Only what was dropped before the wait is safe after it.
    cw_link dropped;
    cw_link_init(&dropped);
    cw_lock_take(&context->lock);
    while (!cw_link_is_alone(&quarantine->allocations)) {
        cw_link *link = quarantine->allocations.next;
        cw_link_remove(link);
        cw_link_append(&dropped, link);
        cw_context_retain(context);
    }
    quarantine->count = quarantine->bytes = 0;
    cw_lock_release(&context->lock);

    int status = cw_context_wait_idle(context);

    if (status == 0 && !context->pool->handle)
        status = free_without_pool(&dropped);
    cw_lock_take(&context->lock);
    while (!cw_link_is_alone(&dropped)) {
        cw_allocation *allocation = cw_allocation_of_link(dropped.next);
        cw_link_remove(&allocation->resource.link);
        (status ? cw_quarantine_add : cw_quarantine_unless_freed)(allocation);
    }
    cw_lock_release(&context->lock);
    return status;
}

void cw_quarantine_destroy(cw_context *context) {
    cw_dropped_list *quarantine = &context->pool->quarantine;
    for (cw_link *link = quarantine->allocations.next; quarantine->count; quarantine->count--) {
        cw_allocation *allocation = cw_allocation_of_link(link);
        link = link->next;
        (void)cw_pool_free(allocation, context->pool->ready_stream);
        free(allocation);
    }
}
