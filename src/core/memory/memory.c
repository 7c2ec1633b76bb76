#include "core/memory/memory.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/host/page_cache.h"
#include "core/host/pinned.h"
#include "core/order/context.h"
#include "core/staging/small_transfer.h"

static void free_managed(CUdeviceptr address, void *owner) {
    (void)owner;
    cw_cu.cuMemFree(address);
}

static int read_free_bytes(size_t *free_bytes) {
    size_t total = 0;
    return CW_CALL(cuMemGetInfo, free_bytes, &total);
}

// The driver would grant more than is free, and the GPU can then hang. Trimming also waits for
// the janitor, which may be freeing managed memory.
static int ensure_room(cw_context *context, size_t size) {
    size_t free_bytes = 0;
    if (read_free_bytes(&free_bytes) || (size > free_bytes && size <= context->pool.device_size &&
                                         (cw_pool_trim(context) || read_free_bytes(&free_bytes))))
        return -1;
    if (size <= free_bytes)
        return 0;
    cw_driver_set_error(CUDA_ERROR_OUT_OF_MEMORY, "cuMemAllocManaged");
    cw_error_append(" %zu bytes of managed memory were asked for, and device %d has %zu free. More "
                    "than that can hang the GPU: use memory=\"pinned\", or several device arrays, "
                    "which are spilled when idle.",
                    size, context->ordinal, free_bytes);
    return -1;
}

static cw_allocation *allocate_managed(cw_context *context, size_t size) {
    static const cw_lender driver = {free_managed, true};
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    CUdeviceptr address = 0;
    cw_allocation *allocation = NULL;
    if (ensure_room(context, CW_MAX(size, 1)) == 0 &&
        CW_CALL(cuMemAllocManaged, &address, CW_MAX(size, 1), CU_MEM_ATTACH_GLOBAL) == 0) {
        allocation = cw_allocation_adopt(context, CW_MEMORY_MANAGED, address, size, &driver, NULL);
        if (!allocation)
            free_managed(address, NULL);
    }
    cw_context_leave(&entry);
    return allocation;
}

static void free_pinned(CUdeviceptr address, void *buffer) {
    (void)address;
    cw_pinned_buffer_destroy(buffer);
    free(buffer);
}

static cw_allocation *allocate_pinned(cw_context *context, size_t size) {
    static const cw_lender host = {free_pinned, true};
    cw_pinned_buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer ? cw_pinned_buffer_create_inherited(buffer, CW_MAX(size, 1), context)
               : CW_FAIL_NO_MEMORY()) {
        free(buffer);
        return NULL;
    }
    cw_allocation *allocation = cw_allocation_adopt(context, CW_MEMORY_PINNED,
                                                    (uintptr_t)buffer->start, size, &host, buffer);
    if (!allocation)
        free_pinned(0, buffer);
    return allocation;
}

cw_allocation *cw_memory_allocate(cw_memory memory, cw_stream *stream, size_t size) {
    if (memory == CW_MEMORY_DEVICE)
        return cw_pool_allocate(stream, size);
    return (memory == CW_MEMORY_MANAGED ? allocate_managed : allocate_pinned)(stream->context,
                                                                              size);
}

int cw_memory_trim(cw_context *context) {
    cw_entry entry;
    if (cw_pool_trim(context) || cw_context_enter(context, &entry))
        return -1;
    cw_small_buffers_trim(context);
    cw_context_leave(&entry);
    cw_double_buffers_trim();
    cw_page_cache_trim();
    return cw_cleanup_wait();
}

int cw_memory_set_limit(cw_context *context, size_t limit, bool for_spills) {
    if (cw_runtime_check())
        return -1;
    pthread_mutex_lock(&context->lock);
    *(for_spills ? &context->pool.spill_limit : &context->pool.limit) = limit;
    pthread_mutex_unlock(&context->lock);
    return 0;
}
