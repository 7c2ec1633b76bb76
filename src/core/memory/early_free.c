#include "core/memory/early_free.h"

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/memory/pool.h"

// Moves the memory and its history to a new record.
static void move_memory(cw_allocation *from, cw_allocation *to) {
    cw_history *history = &from->resource.history;
    cw_pool_set_spillable(from, false);
    cw_allocation_unlist(from);
    to->syncs_memops = from->syncs_memops;
    to->is_pooled = from->is_pooled;
    to->owner = from->owner;
    to->spill = from->spill;
    to->resource.address = from->resource.address;
    to->resource.residence = from->resource.residence;
    to->resource.history = *history;
    if (history->items == history->inline_items)
        to->resource.history.items = to->resource.history.inline_items;
    cw_history_init(history);
    from->resource.residence = CW_FREED;
}

// Gives 1 if the allocation is in a transfer or on the move.
static int try_move_memory(cw_allocation *allocation, cw_allocation *successor) {
    int state = 0;
    cw_lock_take(&allocation->resource.context->lock);
    if (allocation->is_imported)
        state = CW_FAIL(CW_ERROR_BUFFER, "this array can't be freed: its memory is imported, and "
                                         "not cudawrap's. Drop all references to it instead.");
    else if (allocation->exported)
        state = CW_FAIL(CW_ERROR_BUFFER,
                        "this array can't be freed: its memory has been exported, and may still "
                        "be in use. Drop all references to it instead.");
    else if (allocation->resource.holds)
        state = CW_FAIL(CW_ERROR_BUFFER, "this array can't be freed while a graph, a texture or a "
                                         "borrow() block holds it");
    else if (allocation->resource.transfers || allocation->resource.residence == CW_MOVING)
        state = 1;
    else if (allocation->resource.residence != CW_FREED)
        move_memory(allocation, successor);
    cw_lock_release(&allocation->resource.context->lock);
    return state;
}

typedef struct {
    cw_allocation *allocation, *successor;
} record_pair;

static int poll_move_memory(void *subject) {
    const record_pair *pair = subject;
    int state = try_move_memory(pair->allocation, pair->successor);
    return state < 0 ? -1 : !state;
}

int cw_allocation_free(cw_allocation *allocation) {
    const cw_resource *resource = &allocation->resource;
    if (cw_runtime_check())
        return -1;
    cw_allocation *successor = cw_allocation_new(resource->kind, resource->context,
                                                 allocation->memory, 0, allocation->size);
    if (!successor)
        return -1;
    successor->resource.residence = CW_FREED;
    int status = cw_wait_until(poll_move_memory, &(record_pair){allocation, successor});
    cw_allocation_release(successor);
    return status;
}

bool cw_allocation_is_claimed(cw_allocation *allocation) {
    cw_lock_take(&allocation->resource.context->lock);
    bool claimed = allocation->resource.holds || allocation->exported;
    cw_lock_release(&allocation->resource.context->lock);
    return claimed;
}
