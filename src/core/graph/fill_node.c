#include "core/graph/fill_node.h"

#include <string.h>

#include "core/graph/kernel_node.h"
#include "core/graph/pitched_rows.h"
#include "core/transfer/fill.h"

static int add(const cw_node_draft *draft, const cw_node_place *place, CUgraphNode *node) {
    return CW_CREATE(cuGraphAddMemsetNode, node, place->graph, place->after, place->after_count,
                     &draft->fill, place->context);
}

static int set(const cw_node_draft *draft, CUgraphNode node) {
    return CW_CALL(cuGraphMemsetNodeSetParams, node, &draft->fill);
}

static CUresult set_in_executable(const cw_node_draft *draft, CUcontext context,
                                  CUgraphExec executable, CUgraphNode node) {
    return cw_cu.cuGraphExecMemsetNodeSetParams(executable, node, &draft->fill, context);
}

static const cw_node_kind kind = {CU_GRAPH_NODE_TYPE_MEMSET, add, set, set_in_executable};

// Takes the widest unit, whatever the value, since an executable can't always change its unit.
static bool describe_memset(CUDA_MEMSET_NODE_PARAMS *fill, const cw_view *dst, const void *item) {
    cw_pairing own;
    cw_pairing_init(&own, &dst->layout, dst->layout.strides, false);
    CUdeviceptr start = cw_view_address(dst) + (CUdeviceptr)own.dst_offset;
    long long pitch = own.ndim ? own.axes[0].dst_stride : own.run;
    size_t unit = (size_t)1 << __builtin_ctzll(4 | start | dst->layout.itemsize | (size_t)pitch);
    size_t period = cw_item_period(item, dst->layout.itemsize);
    if (!period || period > unit || cw_view_is_pinned(dst) || own.ndim > 1 ||
        (own.ndim &&
         (!cw_pairing_is_pitched(&own, pitch, 0, 0) || cw_pairing_has_narrow_rows(&own))))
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
    if (cw_node_draft_init(draft, &cw_empty_node_kind, &access, 1))
        return -1;
    draft->params->name = "fill";
    draft->params->bytes = cw_layout_bytes(&dst->layout);
    if (draft->params->bytes == 0)
        return 0;
    if (describe_memset(&draft->fill, dst, item)) {
        draft->params->kind = &kind;
        draft->params->has_variant = !dst->allocation->is_pooled;
        return 0;
    }
    if (dst->layout.itemsize > CW_FILL_BYTES)
        return CW_FAIL(CW_ERROR_VALUE,
                       "a memset node takes values of at most %d bytes, and this one has %zu; set "
                       "its fields one by one, or use add_memcpy",
                       CW_FILL_BYTES, dst->layout.itemsize);
    cw_context *context = dst->allocation->resource.context;
    if (cw_builtins_load(context))
        return -1;
    cw_builtin_plan_fill(&draft->builtin, context, &dst->layout, cw_view_address(dst), item);
    cw_node_draft_use_builtin(draft);
    return 0;
}
