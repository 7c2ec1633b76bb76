#include "core/graph/node_params.h"

#include <stdlib.h>
#include <string.h>

#include "core/graph/host_copy_nodes.h"
#include "core/launch/diagnose.h"
#include "core/transfer/copy.h"

// The driver crawls on rows narrower than this, which matters once there are many.
#define NARROW_ROW 256
#define MANY_ROWS 4096

static void tear_down(cw_task *task) {
    cw_node_params *params = CW_CONTAINER(task, cw_node_params, teardown);
    for (size_t i = 0; i < params->access_count; i++) {
        cw_allocation *allocation = params->accesses[i].allocation;
        if (allocation)
            cw_allocation_unhold(allocation);
        cw_allocation_release(allocation);
    }
    free(params);
}

void cw_node_params_release(cw_node_params *params) {
    if (params && --params->refs == 0)
        cw_cleanup_run(&params->teardown);
}

int cw_node_draft_plain(cw_node_draft *draft, CUgraphNodeType type, const cw_access *accesses,
                        size_t count) {
    cw_node_params *params = draft->params = malloc(sizeof *params + count * sizeof *accesses);
    if (!params)
        return CW_FAIL_NO_MEMORY();
    *params = (cw_node_params){.refs = 1, .teardown.run = tear_down, .type = type};
    for (size_t i = 0; i < count; i++) {
        cw_allocation *allocation = accesses[i].allocation;
        if (allocation && cw_allocation_pin(allocation, CW_PIN_HOLD))
            return -1;
        if (allocation)
            cw_allocation_retain(allocation);
        else
            params->needs_owner = true;
        params->accesses[params->access_count++] = accesses[i];
    }
    return 0;
}

static void describe_kernel(cw_node_draft *draft, CUfunction function, const cw_geometry *geometry,
                            void **parameters) {
    const unsigned *grid = geometry->grid, *block = geometry->block;
    draft->kernel = (CUDA_KERNEL_NODE_PARAMS){function,   grid[0],  grid[1],  grid[2],
                                              block[0],   block[1], block[2], geometry->shared,
                                              parameters, NULL,     NULL,     NULL};
    draft->params->type = CU_GRAPH_NODE_TYPE_KERNEL;
    draft->params->geometry = *geometry;
    draft->params->has_variant = geometry->cluster[0] || geometry->cooperative;
}

// The driver would find some of these faults only when the graph is instantiated.
static int check_geometry(const cw_launch *launch) {
    cw_entry entry;
    if (cw_context_enter(launch->function->module->context, &entry))
        return -1;
    int status =
        cw_function_allow(launch->function, &launch->geometry) || cw_diagnose_geometry(launch);
    cw_context_leave(&entry);
    return status ? -1 : 0;
}

int cw_node_draft_kernel(cw_node_draft *draft, const cw_launch *launch) {
    if (cw_node_draft_plain(draft, CU_GRAPH_NODE_TYPE_EMPTY, launch->accesses,
                            cw_launch_add_module(launch)))
        return -1;
    draft->params->name = launch->name;
    if (!launch->geometry.grid[0])
        return 0;
    cw_launch_relocate(launch);
    describe_kernel(draft, launch->function->handle, &launch->geometry, launch->parameters);
    return check_geometry(launch);
}

static void describe_builtin(cw_node_draft *draft) {
    cw_builtin_call *call = &draft->builtin;
    draft->builtin_parameters[0] = &call->walk;
    draft->builtin_parameters[1] = &call->pattern;
    cw_geometry geometry = {.grid = {call->blocks, 1, 1}, .block = {CW_KERNEL_THREADS, 1, 1}};
    describe_kernel(draft, call->kernel, &geometry, draft->builtin_parameters);
}

static bool is_on_host(const cw_view *view) {
    return view->allocation->memory == CW_MEMORY_PINNED;
}

// Whether rows and planes of these strides are what the driver calls pitched.
static bool is_pitched(const cw_pairing *pairing, long long row, long long rows, long long plane) {
    return row >= pairing->run && row <= INT32_MAX &&
           (pairing->ndim < 2 || (plane % row == 0 && plane / row >= rows));
}

static bool describe_pitches(CUDA_MEMCPY3D *copy, const cw_pairing *pairing) {
    *copy = (CUDA_MEMCPY3D){.WidthInBytes = (size_t)pairing->run, .Height = 1, .Depth = 1};
    if (pairing->ndim == 0)
        return true;
    cw_axis rows = pairing->axes[pairing->ndim - 1], planes = pairing->axes[0];
    if (pairing->ndim > 2 ||
        !is_pitched(pairing, rows.dst_stride, rows.extent, planes.dst_stride) ||
        !is_pitched(pairing, rows.src_stride, rows.extent, planes.src_stride))
        return false;
    copy->Height = copy->dstHeight = copy->srcHeight = (size_t)rows.extent;
    copy->dstPitch = (size_t)rows.dst_stride;
    copy->srcPitch = (size_t)rows.src_stride;
    if (pairing->ndim == 2) {
        copy->Depth = (size_t)planes.extent;
        copy->dstHeight = (size_t)(planes.dst_stride / rows.dst_stride);
        copy->srcHeight = (size_t)(planes.src_stride / rows.src_stride);
    }
    return true;
}

static void describe_side(const cw_view *view, int64_t offset, CUmemorytype *type, void **host,
                          CUdeviceptr *device) {
    CUdeviceptr start = cw_view_address(view) + (CUdeviceptr)offset;
    *type = is_on_host(view) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    if (is_on_host(view))
        *host = (void *)(uintptr_t)start;
    else
        *device = start;
}

static bool would_crawl(const cw_pairing *pairing) {
    return pairing->run < NARROW_ROW && pairing->bytes / (size_t)pairing->run > MANY_ROWS;
}

static int describe_copy(cw_node_draft *draft, cw_context *context, const cw_view *dst,
                         const cw_view *src) {
    cw_pairing pairing;
    cw_pairing_init(&pairing, &dst->layout, src->layout.strides, false);
    CUDA_MEMCPY3D *copy = &draft->copy;
    if (describe_pitches(copy, &pairing) && !would_crawl(&pairing)) {
        describe_side(dst, pairing.dst_offset, &copy->dstMemoryType, &copy->dstHost,
                      &copy->dstDevice);
        describe_side(src, pairing.src_offset, &copy->srcMemoryType, (void **)&copy->srcHost,
                      &copy->srcDevice);
        draft->params->type = CU_GRAPH_NODE_TYPE_MEMCPY;
        // The driver changes in place only a dense copy whose sides stay where they were.
        draft->params->has_variant =
            pairing.ndim || dst->allocation->lender || src->allocation->lender;
        return 0;
    }
    if (cw_builtins_load(context))
        return -1;
    cw_builtin_plan_copy(&draft->builtin, context, &pairing, cw_view_address(dst),
                         cw_view_address(src));
    describe_builtin(draft);
    return 0;
}

int cw_node_draft_copy(cw_node_draft *draft, cw_context *context, const cw_view *dst,
                       const cw_view *src) {
    size_t bytes = cw_layout_bytes(&dst->layout), count = 2;
    cw_access accesses[4] = {cw_view_access(src, false), cw_view_access(dst, true)};
    const cw_view *sides[] = {src, dst};
    // The buffers are laid out as the device's side is, so that its copy is a plain one.
    bool fortran = cw_layout_is_dense(&(dst->allocation ? dst : src)->layout, true);
    cw_view buffers[2] = {0};
    int64_t strides[2][CW_MAX_DIMS];
    int status = 0;
    for (int i = 0; i < 2 && status == 0; i++) {
        if (sides[i]->allocation || bytes == 0)
            continue;
        status = cw_host_copy_buffer_create(&buffers[i], strides[i], sides[i], fortran, context);
        sides[i] = &buffers[i];
        accesses[count++] = cw_view_access(sides[i], true);
    }
    status = status || cw_node_draft_plain(draft, CU_GRAPH_NODE_TYPE_EMPTY, accesses, count) ||
             (bytes && describe_copy(draft, context, sides[1], sides[0]));
    if (status == 0) {
        cw_node_params *params = draft->params;
        params->name = "copy";
        params->bytes = bytes;
        params->source_buffer = buffers[0].allocation;
        params->target_buffer = buffers[1].allocation;
        params->has_variant |= cw_node_params_have_host_copy(params);
    }
    cw_allocation_release(buffers[0].allocation);
    cw_allocation_release(buffers[1].allocation);
    return status ? -1 : 0;
}

// Takes the widest unit, whatever the value, since an executable can't always change its unit.
static bool describe_memset(CUDA_MEMSET_NODE_PARAMS *fill, const cw_view *dst, const void *item) {
    cw_pairing own;
    cw_pairing_init(&own, &dst->layout, dst->layout.strides, false);
    CUdeviceptr start = cw_view_address(dst) + (CUdeviceptr)own.dst_offset;
    long long pitch = own.ndim ? own.axes[0].dst_stride : own.run;
    size_t unit = (size_t)1 << __builtin_ctzll(4 | start | dst->layout.itemsize | (size_t)pitch);
    size_t period = cw_item_period(item, dst->layout.itemsize);
    if (!period || period > unit || is_on_host(dst) || own.ndim > 1 ||
        (own.ndim && (!is_pitched(&own, pitch, 0, 0) || would_crawl(&own))))
        return false;
    *fill = (CUDA_MEMSET_NODE_PARAMS){.dst = start,
                                      .pitch = own.ndim ? (size_t)pitch : 0,
                                      .elementSize = (unsigned)unit,
                                      .width = (size_t)own.run / unit,
                                      .height = own.bytes / (size_t)own.run};
    memcpy(&fill->value, item, unit);
    return true;
}

int cw_node_draft_fill(cw_node_draft *draft, const cw_view *dst, const void *item) {
    cw_access access = cw_view_access(dst, true);
    if (cw_node_draft_plain(draft, CU_GRAPH_NODE_TYPE_EMPTY, &access, 1))
        return -1;
    draft->params->name = "fill";
    draft->params->bytes = cw_layout_bytes(&dst->layout);
    if (draft->params->bytes == 0)
        return 0;
    if (describe_memset(&draft->fill, dst, item)) {
        draft->params->type = CU_GRAPH_NODE_TYPE_MEMSET;
        draft->params->has_variant = dst->allocation->lender != NULL;
        return 0;
    }
    if (dst->layout.itemsize > CW_FILL_BYTES)
        return CW_FAIL(CW_ERROR_VALUE,
                       "a memset node takes values of at most %d bytes, and this one has %zu; set "
                       "its fields one by one, or use add_memcpy",
                       CW_FILL_BYTES, dst->layout.itemsize);
    cw_context *context = dst->allocation->context;
    if (cw_builtins_load(context))
        return -1;
    cw_builtin_plan_fill(&draft->builtin, context, &dst->layout, cw_view_address(dst), item);
    describe_builtin(draft);
    return 0;
}

static int set_attributes(CUgraphNode node, const cw_geometry *geometry) {
    const unsigned *sides = geometry->cluster;
    CUkernelNodeAttrValue cluster = {.clusterDim = {sides[0], sides[1], sides[2]}};
    CUkernelNodeAttrValue cooperative = {.cooperative = 1};
    if (sides[0] && CW_CALL(cuGraphKernelNodeSetAttribute, node,
                            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster))
        return -1;
    return geometry->cooperative ? CW_CALL(cuGraphKernelNodeSetAttribute, node,
                                           CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative)
                                 : 0;
}

int cw_node_draft_add(const cw_node_draft *draft, const cw_context *context, CUgraph graph,
                      const CUgraphNode *after, size_t count, CUgraphNode *node) {
    switch (draft->params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        if (CW_CALL(cuGraphAddKernelNode, node, graph, after, count, &draft->kernel))
            return -1;
        return set_attributes(*node, &draft->params->geometry);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return CW_CALL(cuGraphAddMemcpyNode, node, graph, after, count, &draft->copy,
                       context->handle);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return CW_CALL(cuGraphAddMemsetNode, node, graph, after, count, &draft->fill,
                       context->handle);
    case CU_GRAPH_NODE_TYPE_HOST:
        return CW_CALL(cuGraphAddHostNode, node, graph, after, count, &draft->host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return CW_CALL(cuGraphAddChildGraphNode, node, graph, after, count, draft->child->handle);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return CW_CALL(cuGraphAddEventRecordNode, node, graph, after, count, draft->event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return CW_CALL(cuGraphAddEventWaitNode, node, graph, after, count, draft->event);
    default:
        return CW_CALL(cuGraphAddEmptyNode, node, graph, after, count);
    }
}

int cw_node_draft_set(const cw_node_draft *draft, CUgraphNode node) {
    switch (draft->params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return CW_CALL(cuGraphKernelNodeSetParams, node, &draft->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return CW_CALL(cuGraphMemcpyNodeSetParams, node, &draft->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return CW_CALL(cuGraphMemsetNodeSetParams, node, &draft->fill);
    case CU_GRAPH_NODE_TYPE_HOST:
        return CW_CALL(cuGraphHostNodeSetParams, node, &draft->host);
    default:
        return 0;
    }
}

bool cw_node_draft_set_in_executable(const cw_node_draft *draft, const cw_context *context,
                                     CUgraphExec executable, CUgraphNode node) {
    switch (draft->params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return !cw_cu.cuGraphExecKernelNodeSetParams(executable, node, &draft->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return !cw_cu.cuGraphExecMemcpyNodeSetParams(executable, node, &draft->copy,
                                                     context->handle);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return !cw_cu.cuGraphExecMemsetNodeSetParams(executable, node, &draft->fill,
                                                     context->handle);
    case CU_GRAPH_NODE_TYPE_HOST:
        return !cw_cu.cuGraphExecHostNodeSetParams(executable, node, &draft->host);
    default:
        return true;
    }
}
