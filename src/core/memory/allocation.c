#include "core/memory/allocation.h"

#include <stdlib.h>
#include <time.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/interop/imported_memory.h"
#include "core/order/context.h"
#include "core/order/context_sync.h"
#include "core/order/operation.h"
#include "core/order/pending_transfer.h"

#define CAPTURE_POLL_NS 1000000

static void tear_down(cw_task *task);

cw_allocation *cw_allocation_new(cw_context *context, cw_memory memory, size_t size) {
    cw_allocation *allocation = malloc(sizeof *allocation);
    if (!allocation) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    *allocation = (cw_allocation){.refs = 1,
                                  .context = cw_context_retain(context),
                                  .memory = memory,
                                  .size = size,
                                  .teardown.run = tear_down,
                                  .residence = CW_FREED};
    cw_history_init(&allocation->history);
    cw_link_init(&allocation->link);
    return allocation;
}

cw_allocation *cw_allocation_adopt(cw_context *context, cw_memory memory, CUdeviceptr address,
                                   size_t size, const cw_lender *lender, void *owner) {
    cw_allocation *allocation = cw_allocation_new(context, memory, size);
    if (allocation) {
        allocation->address = address;
        allocation->lender = lender;
        allocation->owner = owner;
        allocation->fixed = true;
        allocation->residence = CW_RESIDENT;
    }
    return allocation;
}

// Gives the point of some unfinished work that conflicts with the access, or NULL.
static int find_unfinished(cw_access access, cw_stream_point **point) {
    cw_context *context = access.allocation->context;
    pthread_mutex_lock(&context->lock);
    int status =
        cw_history_find_unfinished(&access.allocation->history, access.span, context, point);
    pthread_mutex_unlock(&context->lock);
    return status;
}

int cw_access_wait(cw_access access) {
    cw_entry entry;
    if (cw_context_enter(access.allocation->context, &entry))
        return -1;
    int status = cw_pending_join(&(cw_footprint){.accesses = &access, .access_count = 1});
    while (status == 0) {
        cw_stream_point *point = NULL;
        status = find_unfinished(access, &point);
        if (!point)
            break;
        status = cw_point_wait(point);
        cw_point_release(point);
    }
    cw_context_leave(&entry);
    return status;
}

// Without concurrent access, the CPU may touch no managed memory while any kernel runs.
static int wait_if_exclusive(cw_context *context) {
    int concurrent = 0;
    if (CW_CALL(cuDeviceGetAttribute, &concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                context->device))
        return -1;
    if (concurrent)
        return 0;
    cw_context *primary = cw_context_primary_if_started(context->ordinal);
    if (primary && primary != context && cw_context_synchronize(primary))
        return -1;
    return cw_context_synchronize(context);
}

int cw_access_wait_for_cpu(cw_access access) {
    const cw_allocation *allocation = access.allocation;
    // A view of it may be the host side of a transfer.
    cw_footprint as_host = {.host = {allocation->address + access.span.begin,
                                     allocation->address + access.span.end, access.span.writes}};
    if (cw_access_wait(access) || cw_pending_join(&as_host))
        return -1;
    return allocation->memory == CW_MEMORY_MANAGED ? wait_if_exclusive(allocation->context) : 0;
}

static void destroy(cw_allocation *allocation) {
    cw_history_clear(&allocation->history);
    cw_context_release(allocation->context);
    free(allocation);
}

// Freeing managed memory waits for the device by itself, but unpinning does not promise to.
static bool must_wait_for_device(const cw_allocation *allocation) {
    return allocation->exported_to_gpu && !allocation->foreign &&
           allocation->memory == CW_MEMORY_PINNED;
}

static int wait_for_consumers(const cw_allocation *allocation) {
    return must_wait_for_device(allocation)
               ? cw_driver_check(cw_cu.cuCtxSynchronize(), "cuCtxSynchronize")
               : 0;
}

// Returns lent memory once it is idle. If that can't be known, leaking is the safe course;
// but after a fault nothing runs any more.
static void give_back(cw_task *task) {
    cw_allocation *allocation = CW_CONTAINER(task, cw_allocation, teardown);
    // That wait would ruin a capture, whose thread may in turn be waiting for the janitor.
    if (must_wait_for_device(allocation) && cw_context_has_capture(allocation->context)) {
        nanosleep(&(struct timespec){.tv_nsec = CAPTURE_POLL_NS}, NULL);
        cw_cleanup_defer(task);
        return;
    }
    cw_entry entry;
    if (cw_context_enter(allocation->context, &entry) == 0) {
        if ((cw_access_wait(cw_access_whole(allocation, true)) == 0 &&
             wait_for_consumers(allocation) == 0) ||
            cw_driver_is_fatal(cw_error_last()->code))
            allocation->lender->release(allocation->address, allocation->owner);
        cw_context_leave(&entry);
    }
    destroy(allocation);
}

static bool is_idle(cw_allocation *allocation) {
    cw_entry entry;
    if (cw_context_enter(allocation->context, &entry))
        return false;
    cw_stream_point *point = NULL;
    bool idle = find_unfinished(cw_access_whole(allocation, true), &point) == 0 && !point;
    cw_point_release(point);
    cw_context_leave(&entry);
    return idle;
}

static void clear_sync_memops(cw_allocation *allocation) {
    cw_entry entry;
    allocation->syncs_memops = false;
    if (allocation->lender || allocation->residence != CW_RESIDENT ||
        cw_context_enter(allocation->context, &entry))
        return;
    cw_cu.cuPointerSetAttribute(&(unsigned){0}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                allocation->address);
    cw_context_leave(&entry);
}

static void tear_down(cw_task *task) {
    cw_allocation *allocation = CW_CONTAINER(task, cw_allocation, teardown);
    cw_addresses_unlist(allocation);
    if (allocation->syncs_memops)
        clear_sync_memops(allocation);
    if (allocation->residence == CW_FREED) {
        destroy(allocation);
    } else if (!allocation->lender) {
        if (!cw_pool_retire(allocation))
            destroy(allocation);
    } else if (!allocation->lender->blocks && is_idle(allocation)) {
        give_back(task);
    } else {
        task->run = give_back;
        cw_cleanup_defer(task);
    }
}

void cw_allocation_release(cw_allocation *allocation) {
    if (allocation && atomic_fetch_sub(&allocation->refs, 1) == 1)
        cw_cleanup_run(&allocation->teardown);
}

int cw_allocation_fail_freed(void) {
    return CW_FAIL(CW_ERROR_VALUE, "this array's memory has been released by free()");
}

// Moves the memory and its history to a new record. Needs the context locked.
static void move_memory(cw_allocation *from, cw_allocation *to) {
    cw_pool_set_spillable(from, false);
    cw_addresses_unlist(from);
    to->syncs_memops = from->syncs_memops;
    to->lender = from->lender;
    to->owner = from->owner;
    to->address = from->address;
    to->spill = from->spill;
    to->fixed = true;
    to->residence = from->residence;
    to->history = from->history;
    if (from->history.items == from->history.inline_items)
        to->history.items = to->history.inline_items;
    cw_history_init(&from->history);
    from->residence = CW_FREED;
}

// Gives 1 if the allocation is in a transfer or on the move.
static int try_move_memory(cw_allocation *allocation, cw_allocation *successor) {
    int state = 0;
    pthread_mutex_lock(&allocation->context->lock);
    if (allocation->foreign)
        state = CW_FAIL(CW_ERROR_BUFFER, "this array can't be freed: its memory is imported, and "
                                         "not cudawrap's. Drop all references to it instead.");
    else if (allocation->exported)
        state = CW_FAIL(CW_ERROR_BUFFER,
                        "this array can't be freed: its memory has been exported, and may still "
                        "be in use. Drop all references to it instead.");
    else if (allocation->holds)
        state = CW_FAIL(CW_ERROR_BUFFER, "this array can't be freed while a graph, a texture or a "
                                         "borrow() block holds it");
    else if (allocation->transfers || allocation->residence == CW_MOVING)
        state = 1;
    else if (allocation->residence != CW_FREED)
        move_memory(allocation, successor);
    pthread_mutex_unlock(&allocation->context->lock);
    return state;
}

typedef struct {
    cw_allocation *allocation, *successor;
} inheritance;

static int poll_move_memory(void *subject) {
    const inheritance *pair = subject;
    int state = try_move_memory(pair->allocation, pair->successor);
    return state < 0 ? -1 : !state;
}

int cw_allocation_free(cw_allocation *allocation) {
    if (cw_runtime_check())
        return -1;
    cw_allocation *successor =
        cw_allocation_new(allocation->context, allocation->memory, allocation->size);
    if (!successor)
        return -1;
    int status = cw_wait_until(poll_move_memory, &(inheritance){allocation, successor});
    cw_allocation_release(successor);
    return status;
}

int cw_allocation_pin(cw_allocation *allocation, cw_pin pin) {
    cw_op op;
    cw_access nothing = {.allocation = allocation};
    if (cw_op_hold(&op, &nothing))
        return -1;
    int status = cw_addresses_list(allocation);
    if (status == 0) {
        allocation->holds += pin == CW_PIN_HOLD;
        allocation->holds_taken += pin == CW_PIN_HOLD;
        allocation->fixed |= pin != CW_PIN_HOLD;
        allocation->exported |= pin >= CW_PIN_VIEW;
        allocation->exported_to_gpu |= pin == CW_PIN_EXPORT;
        cw_pool_touch(allocation);
    }
    cw_op_abandon(&op);
    return status;
}

void cw_allocation_unhold(cw_allocation *allocation) {
    if (cw_runtime_leaks())
        return;
    pthread_mutex_lock(&allocation->context->lock);
    cw_task *waiting = NULL;
    if (--allocation->holds == 0) {
        waiting = allocation->after_holds;
        allocation->after_holds = NULL;
        if (!allocation->fixed)
            cw_addresses_unlist(allocation);
    }
    cw_pool_touch(allocation);
    pthread_mutex_unlock(&allocation->context->lock);
    while (waiting) {
        cw_task *task = waiting;
        waiting = task->next;
        cw_cleanup_run(task);
    }
}
