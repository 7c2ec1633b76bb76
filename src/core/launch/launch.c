#include "core/launch/launch.h"

#include "core/base/runtime.h"
#include "core/launch/diagnose.h"
#include "core/order/operation.h"

#define PORTABLE_CLUSTER_BLOCKS 8

static int allow_large_shared(cw_function *function) {
    int device_limit = 0, fixed = 0;
    if (CW_CALL(cuDeviceGetAttribute, &device_limit,
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                function->module->context->device) ||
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
    const unsigned *cluster = geometry->cluster;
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

// For a geometry with more than a grid and a block.
CW_APART static int add_attributes(const cw_launch *launch, CUlaunchConfig *config) {
    const cw_geometry *geometry = &launch->geometry;
    const unsigned *cluster = geometry->cluster;
    if (cluster[0])
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    if (geometry->cooperative)
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return cw_function_allow(launch->function, geometry);
}

static int queue(const cw_launch *launch, CUstream stream) {
    const cw_geometry *geometry = &launch->geometry;
    const unsigned *grid = geometry->grid, *block = geometry->block;
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {grid[0],  grid[1],          grid[2], block[0],   block[1],
                             block[2], geometry->shared, stream,  attributes, 0};
    if ((geometry->shared || geometry->cluster[0] || geometry->cooperative) &&
        add_attributes(launch, &config))
        return -1;
    cw_function *function = launch->function;
    if (!function->block_size)
        return CW_CALL(cuLaunchKernelEx, &config, function->handle, launch->parameters, NULL);
    // The driver is quicker to take one block than each parameter by itself.
    void *whole[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch->parameters[0],
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &function->block_size, CU_LAUNCH_PARAM_END};
    return CW_CALL(cuLaunchKernelEx, &config, function->handle, NULL, whole);
}

CW_COLD static int wait_and_blame(const cw_launch *launch, cw_stream *stream,
                                  cw_stream_point *point) {
    int status = cw_point_wait_in(stream->context, point);
    cw_point_release(point);
    if (status && cw_driver_is_fatal(cw_error_last()->code))
        cw_error_append(" It is set: the kernel that faulted is %s.", launch->name);
    return status;
}

int cw_launch_run(const cw_launch *launch, cw_stream *stream) {
    cw_op op = {.stream = stream,
                .accesses = launch->accesses,
                .access_count = cw_launch_add_module(launch),
                .only_launches = true,
                .wants_point = cw_runtime_waits_for_launches()};
    if (cw_op_begin(&op))
        return -1;
    cw_launch_relocate(launch);
    int status = queue(launch, stream->handle);
    if (status)
        cw_diagnose_launch(launch);
    if (cw_op_end(&op, status))
        return -1;
    return op.point ? wait_and_blame(launch, stream, op.point) : 0;
}

int cw_function_best_block(cw_function *function, unsigned shared) {
    if (!shared && function->best_block)
        return (int)function->best_block;
    cw_entry entry;
    if (cw_context_enter(function->module->context, &entry))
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
    if (cw_context_enter(function->module->context, &entry))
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
    if (cw_context_enter(function->module->context, &entry))
        return -1;
    int status = CW_CALL(cuFuncGetAttribute, value, attribute, function->handle);
    cw_context_leave(&entry);
    return status;
}
