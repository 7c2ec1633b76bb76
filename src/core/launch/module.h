// A loaded module. Launches use it, so it is unloaded only after them. Its variables share its
// history of accesses, whose spans are their addresses.
#pragma once

#include "core/order/resource.h"

typedef struct {
    cw_resource resource;
    CUmodule handle;
} cw_module;

// Makes room on the device if it has to. Needs the context entered.
int cw_module_load_image(cw_context *context, const void *image, CUmodule *module);

cw_module *cw_module_load(cw_context *context, const void *image);
// From here on the module's launches, earlier ones too, count as writing its variables.
int cw_module_find_global(cw_module *module, const char *symbol, CUdeviceptr *address,
                          size_t *size);
// As cw_driver_check, for a search by name.
int cw_module_check_found(CUresult result, const char *function, const char *what,
                          const char *symbol);
