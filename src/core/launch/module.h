// A loaded module. Launches use it, so it is unloaded only after them. Its variables share its
// history of accesses, whose spans are their addresses.
#pragma once

#include "core/order/resource.h"

typedef struct {
    cw_resource resource;
    CUmodule handle;
} cw_module;

// These two make room on the device if they have to, since the driver loads each kernel only when
// it is asked for. Both need the context entered.
int cw_module_load_image(cw_context *context, const void *image, CUmodule *module);
int cw_module_load_kernel(cw_context *context, CUmodule module, const char *symbol,
                          CUfunction *kernel);

cw_module *cw_module_load(cw_context *context, const void *image, size_t size);
// From here on the module's launches, earlier ones too, count as writing its variables.
int cw_module_find_global(cw_module *module, const char *symbol, CUdeviceptr *address,
                          size_t *size);
