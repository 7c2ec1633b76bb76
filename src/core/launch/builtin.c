#include "core/launch/builtin.h"

#include <string.h>

#include "core/launch/module.h"

#define MAX_BLOCKS 65536
#define UNITS_PER_BLOCK ((size_t)4 * CW_KERNEL_THREADS)
// A tile that is mostly empty loses to the plain kernel.
#define SHORTEST_TILED_AXIS 16

// The path is from the project's root, where the build runs.
__asm__(".pushsection .rodata\n"
        ".globl builtin_ptx\n"
        ".hidden builtin_ptx\n"
        "builtin_ptx: .incbin \"src/kernels/builtin.ptx\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char builtin_ptx[];

static int load(cw_context *context) {
    CUmodule module = NULL;
    if (cw_module_load_image(context, builtin_ptx, &module))
        return -1;
    cw_builtins found = {0}, *builtins = context->builtins;
    int status = cw_module_load_kernel(context, module, "cw_copy", &found.copy) ||
                 cw_module_load_kernel(context, module, "cw_fill", &found.fill) ||
                 cw_module_load_kernel(context, module, "cw_transpose", &found.transpose);
    // Two threads may have loaded them at once; the first to get here wins.
    cw_lock_take(&builtins->lock);
    bool wins = status == 0 && !builtins->loaded;
    if (wins) {
        builtins->module = module;
        builtins->copy = found.copy;
        builtins->fill = found.fill;
        builtins->transpose = found.transpose;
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
}

// Describes the packed bytes [first, first + count) in the widest unit that all is aligned to.
static void describe(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                     size_t first, size_t count) {
    walk->dst = dst + (CUdeviceptr)pairing->dst_offset;
    walk->src = src + (CUdeviceptr)pairing->src_offset;
    walk->ndim = pairing->ndim;
    uint64_t bits = 16 | walk->dst | walk->src | first | count | (uint64_t)pairing->run;
    for (int i = 0; i < pairing->ndim; i++) {
        walk->axes[i] = pairing->axes[i];
        bits |= (uint64_t)(pairing->axes[i].dst_stride | pairing->axes[i].src_stride);
    }
    int unit = walk->unit = 1 << __builtin_ctzll(bits);
    if (pairing->run > unit || walk->ndim == 0)
        walk->axes[walk->ndim++] = (cw_axis){pairing->run / unit, unit, unit};
    walk->first = first / (size_t)unit;
    walk->count = count / (size_t)unit;
}

static void choose(cw_builtin_call *call, CUfunction kernel, size_t units_per_block) {
    call->kernel = kernel;
    call->blocks = (unsigned)CW_MIN((call->walk.count - 1) / units_per_block + 1, MAX_BLOCKS);
}

static int launch(cw_builtin_call *call, CUstream stream) {
    void *parameters[] = {&call->walk, &call->pattern};
    return CW_CALL(cuLaunchKernel, call->kernel, call->blocks, 1, 1, CW_KERNEL_THREADS, 1, 1, 0,
                   stream, parameters, NULL);
}

// If the walk is a transposition, puts its axes as cw_transpose wants them.
static bool arrange_for_tiles(cw_walk *walk, const cw_pairing *pairing) {
    int last = pairing->ndim - 1, fastest = cw_pairing_fastest_src_axis(pairing);
    if (pairing->run != walk->unit || fastest < 0 || fastest == last)
        return false;
    cw_axis rows = walk->axes[fastest], columns = walk->axes[last];
    if (rows.src_stride != walk->unit || columns.dst_stride != walk->unit ||
        CW_MIN(rows.extent, columns.extent) < SHORTEST_TILED_AXIS)
        return false;
    walk->axes[fastest] = walk->axes[last - 1];
    walk->axes[last - 1] = rows;
    return true;
}

void cw_builtin_plan_copy(cw_builtin_call *call, const cw_context *context,
                          const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src) {
    *call = (cw_builtin_call){0};
    describe(&call->walk, pairing, dst, src, 0, pairing->bytes);
    size_t side = CW_TILE_SIDE(call->walk.unit);
    if (arrange_for_tiles(&call->walk, pairing))
        choose(call, context->builtins->transpose, side * side);
    else
        choose(call, context->builtins->copy, UNITS_PER_BLOCK);
}

void cw_builtin_plan_fill(cw_builtin_call *call, const cw_context *context, const cw_layout *layout,
                          CUdeviceptr dst, const void *item) {
    *call = (cw_builtin_call){0};
    static const int64_t no_strides[CW_MAX_DIMS];
    cw_pairing pairing;
    cw_pairing_init(&pairing, layout, no_strides, false);
    memcpy(call->pattern.bytes, item, layout->itemsize);
    describe(&call->walk, &pairing, dst, 0, 0, pairing.bytes);
    choose(call, context->builtins->fill, UNITS_PER_BLOCK);
}

int cw_builtin_copy(cw_context *context, const cw_pairing *pairing, CUdeviceptr dst,
                    CUdeviceptr src, CUstream stream) {
    cw_builtin_call call;
    cw_builtin_plan_copy(&call, context, pairing, dst, src);
    return launch(&call, stream);
}

int cw_builtin_fill(cw_context *context, const cw_layout *layout, CUdeviceptr dst, const void *item,
                    CUstream stream) {
    cw_builtin_call call;
    cw_builtin_plan_fill(&call, context, layout, dst, item);
    return launch(&call, stream);
}

int cw_builtin_stage(cw_context *context, const cw_pairing *side, CUdeviceptr device, bool upload,
                     char *buffer, size_t first, size_t count, CUstream stream) {
    cw_builtin_call call = {0};
    cw_walk *walk = &call.walk;
    describe(walk, side, (uintptr_t)buffer - first, device, first, count);
    if (upload) {
        unsigned long long packed = walk->dst;
        walk->dst = walk->src;
        walk->src = packed;
        for (int i = 0; i < walk->ndim; i++)
            walk->axes[i] =
                (cw_axis){walk->axes[i].extent, walk->axes[i].src_stride, walk->axes[i].dst_stride};
    }
    choose(&call, context->builtins->copy, UNITS_PER_BLOCK);
    return launch(&call, stream);
}
