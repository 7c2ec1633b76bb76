#include "core/launch/module.h"

#include "core/order/deferred_release.h"

#define ROOM_FOR_CODE (256 * CW_MIB)

int cw_module_load_image(cw_context *context, const void *image, CUmodule *module) {
    int status = CW_CALL(cuModuleLoadData, module, image);
    if (status && cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY &&
        cw_context_make_room(context, ROOM_FOR_CODE) == 0)
        status = CW_CALL(cuModuleLoadData, module, image);
    return status;
}

static void unload(cw_resource *resource) {
    cw_cu.cuModuleUnload(((cw_module *)resource)->handle);
}

static const cw_resource_kind kind = {
    .dispose = cw_resource_release_when_idle, .release = unload, .release_blocks = true};

cw_module *cw_module_load(cw_context *context, const void *image) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_module *module = cw_resource_new(&kind, context, sizeof *module);
    if (module && cw_module_load_image(context, image, &module->handle)) {
        cw_resource_destroy(&module->resource);
        module = NULL;
    }
    cw_context_leave(&entry);
    return module;
}

int cw_module_check_found(CUresult result, const char *function, const char *what,
                          const char *symbol) {
    if (result == CUDA_ERROR_NOT_FOUND)
        return CW_FAIL(CW_ERROR_KEY, "the module has no %s named %s", what, symbol);
    return cw_driver_check(result, function);
}

int cw_module_find_global(cw_module *module, const char *symbol, CUdeviceptr *address,
                          size_t *size) {
    cw_resource *resource = &module->resource;
    cw_entry entry;
    if (cw_context_enter(resource->context, &entry))
        return -1;
    int status =
        cw_module_check_found(cw_cu.cuModuleGetGlobal(address, size, module->handle, symbol),
                              "cuModuleGetGlobal", "global variable", symbol);
    cw_context_leave(&entry);
    if (status)
        return -1;
    cw_lock_take(&resource->context->lock);
    for (size_t i = 0; !resource->every_use_writes && i < resource->history.count; i++)
        resource->history.items[i].span.writes = true;
    resource->every_use_writes = true;
    cw_lock_release(&resource->context->lock);
    return 0;
}
