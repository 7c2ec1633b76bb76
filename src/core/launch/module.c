#include "core/launch/module.h"

#include "core/memory/spill.h"
#include "core/order/context.h"

#define ROOM_FOR_CODE (256 * CW_MIB)

int cw_module_load_image(cw_context *context, const void *image, CUmodule *module) {
    int status = CW_CALL(cuModuleLoadData, module, image);
    if (status && cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY &&
        cw_spill_for_driver(context, ROOM_FOR_CODE) == 0)
        status = CW_CALL(cuModuleLoadData, module, image);
    return status;
}

static void unload(CUdeviceptr address, void *module) {
    (void)address;
    cw_cu.cuModuleUnload(module);
}

cw_allocation *cw_module_load(cw_context *context, const void *image) {
    static const cw_lender loader = {unload, true};
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    CUmodule handle = NULL;
    cw_allocation *module = NULL;
    if (cw_module_load_image(context, image, &handle) == 0) {
        module = cw_allocation_adopt(context, CW_MEMORY_DEVICE, 0, SIZE_MAX, &loader, handle);
        if (!module)
            cw_cu.cuModuleUnload(handle);
    }
    cw_context_leave(&entry);
    return module;
}

static int check_found(CUresult result, const char *function, const char *what,
                       const char *symbol) {
    if (result == CUDA_ERROR_NOT_FOUND)
        return CW_FAIL(CW_ERROR_KEY, "the module has no %s named %s", what, symbol);
    return cw_driver_check(result, function);
}

int cw_module_find_global(cw_allocation *module, const char *symbol, CUdeviceptr *address,
                          size_t *size) {
    cw_entry entry;
    if (cw_context_enter(module->context, &entry))
        return -1;
    int status = check_found(cw_cu.cuModuleGetGlobal(address, size, module->owner, symbol),
                             "cuModuleGetGlobal", "global variable", symbol);
    cw_context_leave(&entry);
    if (status)
        return -1;
    pthread_mutex_lock(&module->context->lock);
    for (size_t i = 0; !module->exported && i < module->history.count; i++)
        module->history.items[i].span.writes = true;
    module->exported = true;
    pthread_mutex_unlock(&module->context->lock);
    return 0;
}

static int compare_slots(cw_function *function, const char *symbol, const cw_slot *slots,
                         size_t count) {
    bool lie_alike = count > 0;
    for (size_t i = 0; i <= count; i++) {
        size_t offset = 0, size = 0;
        CUresult result = cw_cu.cuFuncGetParamInfo(function->handle, i, &offset, &size);
        bool exists = result != CUDA_ERROR_INVALID_VALUE;
        if (exists && cw_driver_check(result, "cuFuncGetParamInfo"))
            return -1;
        if (exists != (i < count))
            return CW_FAIL(CW_ERROR_VALUE,
                           "the compiled kernel %s has %s parameters than the %zu of its signature",
                           symbol, exists ? "more" : "fewer", count);
        if (exists && size != slots[i].size)
            return CW_FAIL(CW_ERROR_VALUE,
                           "parameter %zu of the compiled kernel %s has %zu bytes, but %zu in its "
                           "signature",
                           i + 1, symbol, size, slots[i].size);
        lie_alike &= !exists || offset == slots[i].offset;
    }
    function->block_size = lie_alike ? slots[count - 1].offset + slots[count - 1].size : 0;
    return 0;
}

int cw_module_find_function(cw_allocation *module, const char *symbol, const cw_slot *slots,
                            size_t count, cw_function *function) {
    cw_entry entry;
    if (cw_context_enter(module->context, &entry))
        return -1;
    *function = (cw_function){.module = module};
    int status = check_found(cw_cu.cuModuleGetFunction(&function->handle, module->owner, symbol),
                             "cuModuleGetFunction", "kernel", symbol) ||
                 compare_slots(function, symbol, slots, count);
    cw_context_leave(&entry);
    return status ? -1 : 0;
}
