#include "core/memory/managed_memory.h"

#include "core/memory/pool.h"
#include "core/memory/pool_trim.h"

static int read_free_bytes(size_t *free_bytes) {
    size_t total = 0;
    return CW_CALL(cuMemGetInfo, free_bytes, &total);
}

// The driver would grant more than is free, and the GPU can then hang. Trimming also waits for
// the clean-up thread, which may be freeing managed memory.
static int ensure_room(cw_context *context, size_t size) {
    size_t free_bytes = 0;
    if (read_free_bytes(&free_bytes) || (size > free_bytes && size <= context->pool->device_size &&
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

static void release(cw_resource *resource) {
    cw_cu.cuMemFree(resource->address);
}

static const cw_resource_kind kind = {.dispose = cw_allocation_release_when_idle,
                                      .release = release,
                                      .release_blocks = true,
                                      .note_holds = cw_allocation_note_holds};

cw_allocation *cw_managed_memory_allocate(cw_context *context, size_t size) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    CUdeviceptr address = 0;
    cw_allocation *allocation = NULL;
    if (ensure_room(context, CW_MAX(size, 1)) == 0 &&
        CW_CALL(cuMemAllocManaged, &address, CW_MAX(size, 1), CU_MEM_ATTACH_GLOBAL) == 0 &&
        !(allocation = cw_allocation_new(&kind, context, CW_MEMORY_MANAGED, address, size)))
        cw_cu.cuMemFree(address);
    cw_context_leave(&entry);
    return allocation;
}
