#include "core/launch/limits.h"

#include "core/order/context.h"
#include "core/order/context_sync.h"
#include "core/order/room.h"

static int explain(int status) {
    if (status && cw_error_last()->code == CUDA_ERROR_UNSUPPORTED_LIMIT)
        return CW_FAIL(CW_ERROR_VALUE, "this device has no such limit");
    return status;
}

int cw_limit_get(cw_context *context, int limit, size_t *value) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    int status = CW_CALL(cuCtxGetLimit, value, (CUlimit)limit);
    cw_context_leave(&entry);
    return explain(status);
}

static int refuse(int limit, size_t value) {
    cw_error_set(CW_ERROR_VALUE, "the driver refuses %zu for this limit", value);
    if (limit == CU_LIMIT_STACK_SIZE)
        cw_error_append(": a thread's stack must be smaller than 512 KiB");
    else if (limit == CU_LIMIT_PRINTF_FIFO_SIZE || limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        cw_error_append(": set it before the first kernel that calls %s is loaded",
                        limit == CU_LIMIT_PRINTF_FIFO_SIZE ? "printf" : "malloc");
    return -1;
}

// The device memory that a new value adds, at the least.
static size_t memory_needed(const cw_context *context, int limit, size_t value) {
    size_t now = 0;
    if ((limit != CU_LIMIT_STACK_SIZE && limit != CU_LIMIT_MALLOC_HEAP_SIZE) ||
        cw_cu.cuCtxGetLimit(&now, (CUlimit)limit) != CUDA_SUCCESS || value < now)
        return 0;
    return (value - now) * (limit == CU_LIMIT_STACK_SIZE ? context->traits.resident_threads : 1);
}

int cw_limit_set(cw_context *context, int limit, size_t value) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    cw_room room = CW_ANY_ROOM;
    room.least = memory_needed(context, limit, value);
    // The driver's own wait could not be ended by Ctrl-C, and would ruin a capture.
    int status = cw_context_wait_idle(context)
                     ? -1
                     : CW_WITH_ROOM(context, room, CW_CALL(cuCtxSetLimit, (CUlimit)limit, value));
    cw_context_leave(&entry);
    return status && cw_error_last()->code == CUDA_ERROR_INVALID_VALUE ? refuse(limit, value)
                                                                       : explain(status);
}
