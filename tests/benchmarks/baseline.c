// The driver called straight from C: the floor that the benchmark compares with.
// Each function waits for the work that it queues, and gives 0 if all was well.
#include <stdbool.h>
#include <stdint.h>

#include "sys/driver.h"

static CUfunction saxpy, compound;
static CUmemoryPool pool;
static CUstream streams[2];
static CUevent events[2];

const char *baseline_error(void) {
    return cw_error_last()->message;
}

int baseline_start(const void *cubin) {
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    cuuint64_t keep_all = UINT64_MAX;
    int failed = cw_driver_open() || CW_CALL(cuInit, 0) ||
                 CW_CALL(cuDevicePrimaryCtxRetain, &context, 0) ||
                 CW_CALL(cuCtxSetCurrent, context) || CW_CALL(cuModuleLoadData, &module, cubin) ||
                 CW_CALL(cuModuleGetFunction, &saxpy, module, "saxpy") ||
                 CW_CALL(cuMemPoolCreate, &pool, &properties) ||
                 CW_CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
    for (int i = 0; i < 2; i++)
        failed = failed ||
                 CW_CALL(cuStreamCreateWithPriority, &streams[i], CU_STREAM_NON_BLOCKING, 0) ||
                 CW_CALL(cuEventCreate, &events[i], CU_EVENT_DISABLE_TIMING);
    return failed;
}

int baseline_pin(void *host, size_t bytes) {
    return CW_CALL(cuMemHostRegister, host, bytes, 0);
}

int baseline_unpin(void *host) {
    return CW_CALL(cuMemHostUnregister, host);
}

int baseline_copy(CUdeviceptr dst, CUdeviceptr src, size_t bytes) {
    return CW_CALL(cuMemcpyAsync, dst, src, bytes, CU_STREAM_LEGACY) ||
           CW_CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
}

static int launch(CUdeviceptr x, CUdeviceptr y, CUstream stream) {
    float a = 2;
    int n = 32;
    void *parameters[] = {&a, &x, &y, &n};
    return CW_CALL(cuLaunchKernel, saxpy, 1, 1, 1, 32, 1, 1, 0, stream, parameters, NULL);
}

int baseline_launch(CUdeviceptr x, CUdeviceptr y, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (launch(x, y, CU_STREAM_LEGACY))
            return -1;
    return CW_CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
}

// Loads the kernel that the next two launch.
int baseline_choose(const void *cubin, const char *name) {
    CUmodule module = NULL;
    return CW_CALL(cuModuleLoadData, &module, cubin) ||
           CW_CALL(cuModuleGetFunction, &compound, module, name);
}

static int launch_compound(void **parameters, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (CW_CALL(cuLaunchKernel, compound, 1, 1, 1, 8, 4, 1, 0, CU_STREAM_LEGACY, parameters,
                    NULL))
            return -1;
    return CW_CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
}

int baseline_launch_mdspans(CUdeviceptr x, CUdeviceptr y, size_t count) {
    struct {
        CUdeviceptr data;
        size_t extents[2];
    } in = {x, {4, 8}}, out = {y, {4, 8}};
    return launch_compound((void *[]){&in, &in, &out}, count);
}

int baseline_launch_struct(CUdeviceptr x, CUdeviceptr y, size_t count) {
    struct {
        CUdeviceptr x, y;
        int width, height;
        float scale, bias;
        double time;
        bool enabled;
    } job = {x, y, 8, 4, 1.5F, 0.25F, 0.25, true};
    return launch_compound((void *[]){&job}, count);
}

int baseline_alternate(CUdeviceptr x, CUdeviceptr y, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (CW_CALL(cuStreamWaitEvent, streams[i % 2], events[!(i % 2)], 0) ||
            launch(x, y, streams[i % 2]) || CW_CALL(cuEventRecord, events[i % 2], streams[i % 2]))
            return -1;
    return CW_CALL(cuStreamSynchronize, streams[0]) || CW_CALL(cuStreamSynchronize, streams[1]);
}

int baseline_allocate(size_t bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CUdeviceptr address = 0;
        if (CW_CALL(cuMemAllocFromPoolAsync, &address, bytes, pool, CU_STREAM_LEGACY) ||
            CW_CALL(cuMemFreeAsync, address, CU_STREAM_LEGACY))
            return -1;
    }
    return 0;
}

static CUgraphExec chain;

int baseline_build_graph(size_t count, CUdeviceptr x, CUdeviceptr y, size_t size) {
    float a = 1;
    int n = (int)size;
    void *arguments[] = {&a, &x, &y, &n};
    CUDA_KERNEL_NODE_PARAMS kernel = {saxpy, 1, 1, 1, (unsigned)n, 1, 1, .kernelParams = arguments};
    CUgraph graph = NULL;
    CUgraphNode last = NULL, next = NULL;
    int failed = CW_CALL(cuGraphCreate, &graph, 0);
    for (size_t i = 0; !failed && i < count; i++, last = next)
        failed = CW_CALL(cuGraphAddKernelNode, &next, graph, i ? &last : NULL, i != 0, &kernel);
    return failed || CW_CALL(cuGraphInstantiateWithFlags, &chain, graph, 0) ||
           CW_CALL(cuGraphDestroy, graph);
}

static CUgraph independent[2];

int baseline_build_independent(size_t slot, size_t count, CUdeviceptr x, size_t size) {
    float a = 1;
    int n = (int)size;
    void *arguments[] = {&a, &x, &x, &n};
    CUDA_KERNEL_NODE_PARAMS kernel = {saxpy, 1, 1, 1, (unsigned)n, 1, 1, .kernelParams = arguments};
    CUgraphNode node = NULL;
    int failed = CW_CALL(cuGraphCreate, &independent[slot], 0);
    for (size_t i = 0; !failed && i < count; i++)
        failed = CW_CALL(cuGraphAddKernelNode, &node, independent[slot], NULL, 0, &kernel);
    return failed;
}

int baseline_instantiate_independent(size_t slot) {
    CUgraphExec executable = NULL;
    return CW_CALL(cuGraphInstantiateWithFlags, &executable, independent[slot], 0) ||
           CW_CALL(cuGraphExecDestroy, executable);
}

int baseline_replay_graph(size_t count) {
    int failed = 0;
    for (size_t i = 0; !failed && i < count; i++)
        failed =
            CW_CALL(cuGraphLaunch, chain, streams[0]) || CW_CALL(cuStreamSynchronize, streams[0]);
    return failed;
}
