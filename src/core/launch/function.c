#include "core/launch/function.h"

#define PORTABLE_CLUSTER_BLOCKS 8

// The driver can't be asked how many there are, and asking for one more is an error that
// compute-sanitizer reports.
static int compare_slots(cw_function *function, const char *symbol, const cw_slot *slots,
                         size_t count) {
    bool lie_alike = count > 0;
    for (size_t i = 0; i < count; i++) {
        size_t offset = 0, size = 0;
        CUresult result = cw_cu.cuFuncGetParamInfo(function->handle, i, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE)
            return CW_FAIL(
                CW_ERROR_VALUE,
                "the compiled kernel %s has fewer parameters than the %zu of its signature", symbol,
                count);
        if (cw_driver_check(result, "cuFuncGetParamInfo"))
            return -1;
        if (size != slots[i].size)
            return CW_FAIL(CW_ERROR_VALUE,
                           "parameter %zu of the compiled kernel %s has %zu bytes, but %zu in its "
                           "signature",
                           i + 1, symbol, size, slots[i].size);
        lie_alike &= offset == slots[i].offset;
        function->queue_cost = CW_PACE_LAUNCH(offset + size);
    }
    function->block_size = lie_alike ? slots[count - 1].offset + slots[count - 1].size : 0;
    return 0;
}

static int read_cluster(cw_function *function) {
    for (int axis = 0; axis < 3 && (axis == 0 || function->cluster[0]); axis++) {
        int side = 0;
        if (CW_CALL(cuFuncGetAttribute, &side,
                    (CUfunction_attribute)(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis),
                    function->handle))
            return -1;
        function->cluster[axis] = (unsigned)side;
    }
    return 0;
}

int cw_module_find_function(cw_module *module, const char *symbol, const cw_slot *slots,
                            size_t count, bool has_unbounded_stack, cw_function *function) {
    cw_entry entry;
    if (cw_context_enter(module->resource.context, &entry))
        return -1;
    *function = (cw_function){.module = module,
                              .has_unbounded_stack = has_unbounded_stack,
                              .queue_cost = CW_PACE_ORDINARY};
    int status = cw_module_load_kernel(module->resource.context, module->handle, symbol,
                                       &function->handle) ||
                 compare_slots(function, symbol, slots, count) || read_cluster(function);
    function->is_unusual = has_unbounded_stack || function->cluster[0];
    cw_context_leave(&entry);
    return status ? -1 : 0;
}

static int allow_large_shared(cw_function *function) {
    int device_limit = 0, fixed = 0;
    if (CW_CALL(cuDeviceGetAttribute, &device_limit,
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                function->module->resource.context->device) ||
        CW_CALL(cuFuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                function->handle) ||
        CW_CALL(cuFuncSetAttribute, function->handle,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, device_limit - fixed))
        return -1;
    function->allows_large_shared = true;
    return 0;
}

int cw_function_allow(cw_function *function, const cw_geometry *geometry) {
    // Static shared memory counts against the default limit too, so any dynamic amount may pass it.
    if (geometry->shared && !function->allows_large_shared && allow_large_shared(function))
        return -1;
    const unsigned *cluster = geometry->cluster[0] ? geometry->cluster : function->cluster;
    if ((double)cluster[0] * cluster[1] * cluster[2] > PORTABLE_CLUSTER_BLOCKS &&
        !function->allows_large_clusters) {
        // Where this is refused, so is the launch, and that is explained.
        function->allows_large_clusters =
            cw_cu.cuFuncSetAttribute(function->handle,
                                     CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                     1) == CUDA_SUCCESS;
    }
    return 0;
}

int cw_function_best_block(cw_function *function, unsigned shared) {
    if (!shared && function->best_block)
        return (int)function->best_block;
    cw_entry entry;
    if (cw_context_enter(function->module->resource.context, &entry))
        return -1;
    int blocks = 0, threads = 0;
    int status = cw_function_allow(function, &(cw_geometry){.shared = shared}) ||
                 CW_CALL(cuOccupancyMaxPotentialBlockSize, &blocks, &threads, function->handle,
                         NULL, shared, 0);
    cw_context_leave(&entry);
    if (status)
        return -1;
    if (!shared)
        function->best_block = (unsigned)threads;
    // If no block fits, the launch will say why.
    return CW_MAX(threads, 1);
}

int cw_function_occupancy(cw_function *function, unsigned threads, unsigned shared) {
    cw_entry entry;
    if (cw_context_enter(function->module->resource.context, &entry))
        return -1;
    int blocks = 0;
    int status = cw_function_allow(function, &(cw_geometry){.shared = shared}) ||
                 CW_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function->handle,
                         (int)threads, shared);
    cw_context_leave(&entry);
    return status ? -1 : blocks;
}

int cw_function_attribute(const cw_function *function, CUfunction_attribute attribute, int *value) {
    cw_entry entry;
    if (cw_context_enter(function->module->resource.context, &entry))
        return -1;
    int status = CW_CALL(cuFuncGetAttribute, value, attribute, function->handle);
    cw_context_leave(&entry);
    return status;
}
