#include "core/launch/builtin.h"

#include <string.h>

#include "core/launch/embedded_ptx.h"
#include "core/launch/module.h"
#include "core/launch/walk.h"

// Wider units keep enough bytes in flight one at a time.
#define WIDEST_BATCHED 4
// So many keep the link busy, and leave most of the device to other kernels.
#define MOST_STAGING_BLOCKS 128

CW_EMBED_PTX(builtin);

static int load(cw_context *context) {
    CUmodule module = NULL;
    if (cw_module_load_image(context, builtin_ptx, &module))
        return -1;
    static const char *const names[CW_BUILTIN_KERNELS] = {
        [CW_COPY] = "cw_copy",
        [CW_COPY_BATCHES] = "cw_copy_batches",
        [CW_FILL] = "cw_fill",
        [CW_TRANSPOSE] = "cw_transpose",
        [CW_GATHER_BYTES] = "cw_gather_bytes",
        [CW_TRANSPOSE_BYTES] = "cw_transpose_bytes",
    };
    CUfunction found[CW_BUILTIN_KERNELS] = {0};
    cw_builtins *builtins = context->builtins;
    int status = 0;
    for (int i = 0; status == 0 && i < CW_BUILTIN_KERNELS; i++)
        status = cw_module_load_kernel(context, module, names[i], &found[i]);
    // Two threads may have loaded them at once; the first to get here wins.
    cw_lock_take(&builtins->lock);
    bool wins = status == 0 && !builtins->loaded;
    if (wins) {
        builtins->module = module;
        memcpy((void *)builtins->kernels, (const void *)found, sizeof found);
        builtins->loaded = true;
    }
    cw_lock_release(&builtins->lock);
    if (!wins)
        cw_cu.cuModuleUnload(module);
    return status ? -1 : 0;
}

int cw_builtins_load(cw_context *context) {
    cw_entry entry;
    if (context->builtins->loaded)
        return 0;
    if (cw_context_enter(context, &entry))
        return -1;
    int status = load(context);
    cw_context_leave(&entry);
    return status;
}

void cw_builtins_destroy(cw_builtins *builtins) {
    if (builtins->loaded)
        cw_cu.cuModuleUnload(builtins->module);
    cw_conversion_kernels_destroy(&builtins->conversions);
}

static CUfunction choose_copy(cw_walk *walk, const cw_builtins *builtins) {
    if (walk->unit <= WIDEST_BATCHED)
        cw_walk_plan_batches(walk, walk->unit);
    return builtins->kernels[walk->batches ? CW_COPY_BATCHES : CW_COPY];
}

void cw_builtin_plan_copy(cw_builtin_call *call, const cw_context *context,
                          const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src) {
    *call = (cw_builtin_call){0};
    cw_walk *walk = &call->walk;
    cw_walk_of_bytes(walk, pairing, dst, src, 0, pairing->bytes);
    const cw_builtins *builtins = context->builtins;
    if (cw_walk_plan_gathering(walk)) {
        call->kernel = builtins->kernels[CW_GATHER_BYTES];
        call->blocks = cw_walk_blocks_of(walk, (size_t)CW_GATHERED_BATCHES * CW_BATCH_UNITS);
    } else if (!cw_walk_arrange(walk, walk->unit)) {
        call->kernel = choose_copy(walk, builtins);
        call->blocks = cw_walk_blocks(walk);
    } else if (walk->unit == 1) {
        call->kernel = builtins->kernels[CW_TRANSPOSE_BYTES];
        call->blocks = cw_walk_plan_tiles(walk, CW_BYTE_TILE_SIDE);
    } else {
        call->kernel = builtins->kernels[CW_TRANSPOSE];
        call->blocks = cw_walk_plan_tiles(walk, CW_TILE_SIDE(walk->unit));
    }
}

void cw_builtin_plan_fill(cw_builtin_call *call, const cw_context *context, const cw_layout *layout,
                          CUdeviceptr dst, const void *item) {
    *call = (cw_builtin_call){.kernel = context->builtins->kernels[CW_FILL]};
    static const int64_t no_strides[CW_MAX_DIMS];
    cw_pairing pairing;
    cw_pairing_init(&pairing, layout, no_strides, false);
    memcpy(call->pattern.bytes, item, layout->itemsize);
    cw_walk_of_bytes(&call->walk, &pairing, dst, 0, 0, pairing.bytes);
    call->blocks = cw_walk_blocks(&call->walk);
}

int cw_builtin_plan_conversion(cw_builtin_call *call, cw_context *context,
                               const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                               const cw_types *types) {
    *call = (cw_builtin_call){.types = *types};
    cw_walk *walk = &call->walk;
    cw_walk_of_numbers(walk, pairing, dst, src, types->from.size);
    bool is_tiled = cw_walk_arrange(walk, types->to.size);
    if (!is_tiled)
        cw_walk_plan_batches(walk, types->to.size);
    call->blocks =
        is_tiled ? cw_walk_plan_tiles(walk, CW_TILE_SIDE(walk->unit)) : cw_walk_blocks(walk);
    cw_conversion_walk way = is_tiled                                     ? CW_WALK_TILES
                             : walk->dst_is_packed && walk->src_is_packed ? CW_WALK_PACKED
                                                                          : CW_WALK_STRIDED;
    call->kernel = cw_conversion_kernel(&context->builtins->conversions, context, types, way);
    return call->kernel ? 0 : -1;
}

int cw_builtin_launch(cw_builtin_call *call, CUstream stream) {
    void *parameters[] = {&call->walk, &call->pattern};
    return CW_CALL(cuLaunchKernel, call->kernel, call->blocks, 1, 1, CW_KERNEL_THREADS, 1, 1, 0,
                   stream, parameters, NULL);
}

int cw_builtin_copy(cw_context *context, const cw_pairing *pairing, CUdeviceptr dst,
                    CUdeviceptr src, CUstream stream) {
    cw_builtin_call call;
    cw_builtin_plan_copy(&call, context, pairing, dst, src);
    return cw_builtin_launch(&call, stream);
}

int cw_builtin_fill(cw_context *context, const cw_layout *layout, CUdeviceptr dst, const void *item,
                    CUstream stream) {
    cw_builtin_call call;
    cw_builtin_plan_fill(&call, context, layout, dst, item);
    return cw_builtin_launch(&call, stream);
}

static CUfunction staging_kernel(cw_context *context, const cw_types *types) {
    return cw_conversion_kernel(&context->builtins->conversions, context, types, CW_WALK_STRIDED);
}

int cw_builtin_load_staging(cw_context *context, const cw_types *types) {
    return staging_kernel(context, types) ? 0 : -1;
}

int cw_builtin_stage(cw_context *context, const cw_builtin_part *part, CUstream stream) {
    cw_builtin_call call = {0};
    cw_walk *walk = &call.walk;
    CUdeviceptr packed = (uintptr_t)part->buffer - part->first;
    if (part->types) {
        cw_walk_of_numbers(walk, part->side, packed, part->device, part->types->from.size);
        walk->first = part->first / (size_t)part->side->run;
        walk->count = part->count / (size_t)part->side->run;
    } else {
        cw_walk_of_bytes(walk, part->side, packed, part->device, part->first, part->count);
    }
    if (part->upload)
        cw_walk_swap_sides(walk);
    if (part->types) {
        call.types = *part->types;
        cw_walk_plan_batches(walk, call.types.to.size);
    }
    call.kernel =
        part->types ? staging_kernel(context, part->types) : choose_copy(walk, context->builtins);
    call.blocks = CW_MIN(cw_walk_blocks(walk), MOST_STAGING_BLOCKS);
    return call.kernel ? cw_builtin_launch(&call, stream) : -1;
}
