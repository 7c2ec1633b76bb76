#include "core/memory/variable.h"

static void dispose(cw_resource *resource) {
    cw_resource_release(((cw_allocation *)resource)->tracked);
    cw_resource_destroy(resource);
}

static const cw_resource_kind kind = {.dispose = dispose};

cw_allocation *cw_variable_find(cw_module *module, const char *symbol) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (cw_module_find_global(module, symbol, &address, &size))
        return NULL;
    cw_allocation *variable =
        cw_allocation_new(&kind, module->resource.context, CW_MEMORY_DEVICE, address, size);
    if (variable) {
        variable->tracked = cw_resource_retain(&module->resource);
        variable->exported = true;
    }
    return variable;
}
