// Launches of the built-in kernels, which ship as PTX and need no compiler.
#pragma once

#include "core/base/layout.h"
#include "core/base/lock.h"

typedef struct cw_builtins {
    cw_lock lock;
    atomic_bool loaded;
    CUmodule module;
    CUfunction copy, fill, transpose;
} cw_builtins;

// Loading may wait for the device, so it comes before the context is locked.
int cw_builtins_load(cw_context *context);
void cw_builtins_destroy(cw_builtins *builtins);

// A launch, with CW_KERNEL_THREADS in a block. Only the fill has the second parameter.
typedef struct {
    CUfunction kernel;
    unsigned blocks;
    cw_walk walk;
    cw_pattern pattern;
} cw_builtin_call;

// What the next two would launch. These need the kernels loaded, and do not block.
void cw_builtin_plan_copy(cw_builtin_call *call, const cw_context *context,
                          const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src);
void cw_builtin_plan_fill(cw_builtin_call *call, const cw_context *context, const cw_layout *layout,
                          CUdeviceptr dst, const void *item);

// These need the kernels loaded and the context entered. Addresses are those of first elements.
int cw_builtin_copy(cw_context *context, const cw_pairing *pairing, CUdeviceptr dst,
                    CUdeviceptr src, CUstream stream);
// The item has at most CW_FILL_BYTES.
int cw_builtin_fill(cw_context *context, const cw_layout *layout, CUdeviceptr dst, const void *item,
                    CUstream stream);
// Moves the packed bytes [first, first + count) between a pinned buffer and the device side.
int cw_builtin_stage(cw_context *context, const cw_pairing *side, CUdeviceptr device, bool upload,
                     char *buffer, size_t first, size_t count, CUstream stream);
