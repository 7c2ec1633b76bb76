#include "core/memory/early_free.h"

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/memory/pool.h"

#include <stdlib.h>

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

// Gives 1 if it can be freed now, 0 if it is in a transfer or on the move, or -1.
static int check_freeable(const cw_allocation *allocation) {
    if (allocation->is_imported)
        return CW_FAIL(CW_ERROR_BUFFER, "this array can't be freed: its memory is imported, and "
                                        "not cudawrap's. Drop all references to it instead.");
    if (allocation->exported)
        return CW_FAIL(CW_ERROR_BUFFER,
                       "this array can't be freed: its memory has been exported, and may still "
                       "be in use. Drop all references to it instead.");
    if (allocation->resource.holds)
        return CW_FAIL(CW_ERROR_BUFFER,
                       "this array can't be freed while a graph, a texture, a tensor map, a "
                       "borrow() block or another thread's checked launch holds it");
    return !allocation->resource.transfers && allocation->resource.residence != CW_MOVING;
}

typedef struct {
    cw_allocation *const *allocations;
    cw_allocation **successors;
    size_t count;
} handover;

static int try_move_all(void *subject) {
    const handover *all = subject;
    cw_context *context = all->allocations[0]->resource.context;
    int state = 1;
    cw_lock_take(&context->lock);
    for (size_t i = 0; state >= 0 && i < all->count; i++) {
        int own = check_freeable(all->allocations[i]);
        state = CW_MIN(state, own);
    }
    for (size_t i = 0; state == 1 && i < all->count; i++)
        if (all->allocations[i]->resource.residence != CW_FREED)
            move_memory(all->allocations[i], all->successors[i]);
    cw_lock_release(&context->lock);
    return state;
}

int cw_allocations_free(cw_allocation *const *allocations, size_t count) {
    if (cw_runtime_check())
        return -1;
    handover all = {allocations, (cw_allocation **)calloc(count, sizeof(cw_allocation *)), count};
    if (!all.successors)
        return CW_FAIL_NO_MEMORY();
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        const cw_allocation *old = allocations[i];
        all.successors[i] =
            cw_allocation_new(old->resource.kind, old->resource.context, old->memory, 0, old->size);
        if (all.successors[i])
            all.successors[i]->resource.residence = CW_FREED;
        else
            status = -1;
    }
    if (status == 0)
        status = cw_wait_until(try_move_all, &all);
    for (size_t i = 0; i < count; i++)
        cw_allocation_release(all.successors[i]);
    free((void *)all.successors);
    return status;
}
