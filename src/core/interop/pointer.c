#include "core/interop/pointer.h"

#include "core/interop/imported_memory.h"

// The first few, which every import needs, are the cheap ones.
#define IMPORT_ATTRIBUTES 7
#define ALL_ATTRIBUTES 13

static int query(cw_context *here, CUdeviceptr address, unsigned count, cw_pointer_info *info) {
    const struct {
        CUpointer_attribute name;
        void *place;
    } table[ALL_ATTRIBUTES] = {
        {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, &info->memory_type},
        {CU_POINTER_ATTRIBUTE_IS_MANAGED, &info->is_managed},
        {CU_POINTER_ATTRIBUTE_CONTEXT, (void *)&info->context},
        {CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &info->device_ordinal},
        {CU_POINTER_ATTRIBUTE_DEVICE_POINTER, &info->device_pointer},
        {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, &info->range_start},
        {CU_POINTER_ATTRIBUTE_RANGE_SIZE, &info->range_size},
        {CU_POINTER_ATTRIBUTE_HOST_POINTER, &info->host_pointer},
        {CU_POINTER_ATTRIBUTE_BUFFER_ID, &info->buffer_id},
        {CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, &info->sync_memops},
        {CU_POINTER_ATTRIBUTE_MAPPED, &info->mapped},
        {CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, &info->ipc_capable},
        {CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, &info->allowed_handle_types},
    };
    CUpointer_attribute names[ALL_ATTRIBUTES];
    void *places[ALL_ATTRIBUTES];
    for (unsigned i = 0; i < count; i++) {
        names[i] = table[i].name;
        places[i] = table[i].place;
    }
    *info = (cw_pointer_info){0};
    cw_entry entry;
    if (cw_context_enter(here, &entry))
        return -1;
    int status = address ? CW_CALL(cuPointerGetAttributes, count, names, places, address) : 0;
    cw_context_leave(&entry);
    if (status || !info->memory_type)
        *info = (cw_pointer_info){0};
    return status;
}

int cw_pointer_query(cw_context *here, CUdeviceptr address, cw_pointer_info *info) {
    return query(here, address, ALL_ATTRIBUTES, info);
}

cw_context *cw_pointer_context(CUdeviceptr address, const cw_pointer_info *info) {
    cw_allocation *own = cw_allocation_find(address);
    if (!own)
        return info->context ? cw_context_find(info->context)
                             : cw_context_primary(info->device_ordinal);
    cw_context *context = cw_context_retain(own->resource.context);
    cw_allocation_release(own);
    return context;
}

static int fail_unknown(CUdeviceptr address) {
    return CW_FAIL(CW_ERROR_VALUE,
                   "CUDA knows no memory at the address 0x%llx: it is ordinary host memory, or it "
                   "has been freed",
                   address);
}

int cw_pointer_set_sync_memops(cw_context *here, CUdeviceptr address, bool enabled) {
    cw_pointer_info info;
    cw_entry entry;
    if (query(here, address, 1, &info) || (!info.memory_type && fail_unknown(address)) ||
        cw_context_enter(here, &entry))
        return -1;
    int status = CW_CALL(cuPointerSetAttribute, &(unsigned){enabled},
                         CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
    cw_context_leave(&entry);
    cw_allocation *own = status ? NULL : cw_allocation_find(address);
    if (own)
        own->syncs_memops = enabled;
    cw_allocation_release(own);
    return status;
}

static cw_allocation *find_foreign(cw_context *here, CUdeviceptr address) {
    cw_pointer_info info;
    if (query(here, address, IMPORT_ATTRIBUTES, &info) ||
        (!info.memory_type && fail_unknown(address)))
        return NULL;
    cw_memory memory = info.is_managed                          ? CW_MEMORY_MANAGED
                       : info.memory_type == CU_MEMORYTYPE_HOST ? CW_MEMORY_PINNED
                                                                : CW_MEMORY_DEVICE;
    if (memory == CW_MEMORY_PINNED && info.device_pointer != address) {
        cw_error_set(CW_ERROR_VALUE,
                     "the GPU can't reach the pinned memory at 0x%llx by that address", address);
        return NULL;
    }
    cw_context *context =
        memory == CW_MEMORY_PINNED ? cw_context_retain(here) : cw_pointer_context(address, &info);
    cw_allocation *shared =
        context ? cw_imported_memory_share(context, memory, info.range_start, info.range_size)
                : NULL;
    cw_context_release(context);
    return shared;
}

cw_allocation *cw_pointer_import(cw_context *here, cw_span addresses) {
    cw_allocation *allocation = cw_allocation_find(addresses.begin);
    if (!allocation && !(allocation = find_foreign(here, addresses.begin)))
        return NULL;
    CUdeviceptr start = allocation->resource.address;
    size_t size = allocation->size;
    if (addresses.begin >= start && addresses.end - start <= size)
        return allocation;
    cw_allocation_release(allocation);
    cw_error_set(CW_ERROR_VALUE,
                 "this shape and these strides cover the %zu bytes from 0x%zx, which reach beyond "
                 "the allocation there, of %zu bytes from 0x%llx",
                 addresses.end - addresses.begin, addresses.begin, size, start);
    return NULL;
}
