#include "core/memory/managed_memory.h"

#include "core/memory/pool.h"
#include "core/order/room.h"

// The driver would grant more than is free, and the GPU can then hang.
static int check_room(cw_context *context, size_t size) {
    size_t free_bytes = 0;
    if (cw_pool_read_free(context, &free_bytes))
        return -1;
    if (size <= free_bytes)
        return 0;
    cw_driver_set_error(CUDA_ERROR_OUT_OF_MEMORY, "cuMemAllocManaged");
    cw_error_append(" %zu bytes of managed memory were asked for, and device %d has %zu free. More "
                    "than that can hang the GPU: use memory=\"pinned\", or several device arrays, "
                    "which are spilled when idle.",
                    size, context->ordinal, free_bytes);
    cw_error_last()->is_final = size > context->pool->device_size;
    return -1;
}

static int allocate(cw_context *context, size_t size, CUdeviceptr *address) {
    return check_room(context, size)
               ? -1
               : CW_CREATE(cuMemAllocManaged, address, size, CU_MEM_ATTACH_GLOBAL);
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
    size_t asked = CW_MAX(size, 1);
    cw_room room = {.least = asked, .most = CW_MAX(asked, CW_LITTLE_ROOM.most)};
    if (CW_WITH_ROOM(context, room, allocate(context, asked, &address)) == 0 &&
        !(allocation = cw_allocation_new(&kind, context, CW_MEMORY_MANAGED, address, size)))
        cw_cu.cuMemFree(address);
    cw_context_leave(&entry);
    return allocation;
}
