// Loaded modules and their kernels.
//
// A module is recorded as an allocation that spans all addresses: launches use it, so it is
// unloaded only after them, and its globals are views of it.
#pragma once

#include "core/memory/allocation.h"

typedef struct {
    cw_allocation *module; // not owned
    CUfunction handle;
    atomic_bool allows_large_shared, allows_large_clusters;
    atomic_uint best_block; // with no dynamic shared memory; 0 until asked for
    // The bytes of its parameters if the caller's slots lie just as they do, or else 0.
    size_t block_size;
} cw_function;

// Where a caller packs one parameter.
typedef struct {
    size_t offset, size;
} cw_slot;

// Makes room on the device if it has to. Needs the context entered.
int cw_module_load_image(cw_context *context, const void *image, CUmodule *module);

cw_allocation *cw_module_load(cw_context *context, const void *image);
// From here on the module's launches, earlier ones too, count as writing its globals.
int cw_module_find_global(cw_allocation *module, const char *symbol, CUdeviceptr *address,
                          size_t *size);
// Fails unless the kernel's parameters have the slots' sizes.
int cw_module_find_function(cw_allocation *module, const char *symbol, const cw_slot *slots,
                            size_t count, cw_function *function);
