#include "core/transfer/peer.h"

#include "core/memory/pool.h"
#include "core/order/hold.h"
#include "core/order/operation.h"
#include "core/order/stream_list.h"
#include "core/transfer/local_copy.h"

// One side of the copy, and a stream in its context.
typedef struct {
    cw_access access;
    cw_memory memory;
    cw_stream *stream;
} side;

static side side_of(const cw_view *view, bool writes, cw_stream *stream) {
    return (side){cw_view_access(view, writes), view->allocation->memory, stream};
}

static int queue_copy(const side *dst, const side *src, CUstream stream) {
    CUdeviceptr to = cw_access_address(dst->access), from = cw_access_address(src->access);
    size_t bytes = cw_access_size(dst->access);
    if (dst->memory != CW_MEMORY_DEVICE || src->memory != CW_MEMORY_DEVICE)
        return CW_CALL(cuMemcpyAsync, to, from, bytes, stream);
    return CW_CALL(cuMemcpyPeerAsync, to, dst->stream->context->handle, from,
                   src->stream->context->handle, bytes, stream);
}

// An operation on one side that waits for `after`, maybe does the copy, and gives its own point.
static cw_stream_point *step(const side *at, const cw_stream_point *after, const side *dst,
                             const side *src) {
    cw_op op = {.stream = at->stream,
                .accesses = &at->access,
                .access_count = 1,
                .unrecordable = "a copy between devices or contexts",
                .wants_point = true};
    if (cw_op_begin(&op))
        return NULL;
    int status = after ? CW_CALL(cuStreamWaitEvent, at->stream->handle, after->event, 0) : 0;
    if (status == 0 && dst)
        status = queue_copy(dst, src, at->stream->handle);
    return cw_op_end(&op, status) ? NULL : op.point;
}

// The far side's stream brackets the copy, so each context's record names only its own streams,
// and no thread holds two contexts' locks.
static int copy_dense(side dst, side src, bool from_afar) {
    const side *near = from_afar ? &dst : &src, *far = from_afar ? &src : &dst;
    if (cw_pool_share(far->stream->context, near->stream->context) ||
        cw_resource_hold(far->access.resource))
        return -1;
    cw_stream_point *ready = step(far, NULL, NULL, NULL);
    cw_stream_point *copied = ready ? step(near, ready, &dst, &src) : NULL;
    cw_stream_point *recorded = copied ? step(far, copied, NULL, NULL) : NULL;
    if (copied && !recorded)
        cw_cu.cuEventSynchronize(copied->event);
    cw_resource_unhold(far->access.resource);
    cw_point_release(ready);
    cw_point_release(copied);
    cw_point_release(recorded);
    return recorded ? 0 : -1;
}

int cw_peer_copy(const cw_view *dst, const cw_view *src, cw_stream *stream) {
    bool from_afar = stream->context == dst->allocation->resource.context;
    // A stream of its own, so that the copy is tied to no unrelated work over there.
    cw_stream *far = cw_stream_create((from_afar ? src : dst)->allocation->resource.context, 0);
    if (!far)
        return -1;
    cw_stream *dst_stream = from_afar ? stream : far, *src_stream = from_afar ? far : stream;

    cw_pairing pairing;
    cw_pairing_init(&pairing, &dst->layout, src->layout.strides, false);
    bool packs = pairing.ndim && !cw_layout_is_dense(&src->layout, false);
    bool unpacks = pairing.ndim && !cw_layout_is_dense(&dst->layout, false);
    cw_view sent = {0}, received = {0};
    int64_t strides[CW_MAX_DIMS];
    int status = (packs && (cw_view_allocate_like(&sent, strides, &src->layout, src_stream) ||
                            cw_local_copy(&sent, src, src_stream))) ||
                 (unpacks && cw_view_allocate_like(&received, strides, &dst->layout, dst_stream)) ||
                 copy_dense(side_of(unpacks ? &received : dst, true, dst_stream),
                            side_of(packs ? &sent : src, false, src_stream), from_afar) ||
                 (unpacks && cw_local_copy(dst, &received, dst_stream));
    cw_allocation_release(sent.allocation);
    cw_allocation_release(received.allocation);
    cw_stream_release(far);
    return status ? -1 : 0;
}
