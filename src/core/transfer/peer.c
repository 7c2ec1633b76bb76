#include "core/transfer/peer.h"

#include "core/order/operation.h"
#include "core/transfer/copy.h"

// One side of the copy, and a stream in its context.
typedef struct {
    cw_access access;
    cw_stream *stream;
} side;

static int queue_copy(cw_access dst, cw_access src, CUstream stream) {
    const cw_allocation *to = dst.allocation, *from = src.allocation;
    size_t bytes = dst.span.end - dst.span.begin;
    if (to->memory != CW_MEMORY_DEVICE || from->memory != CW_MEMORY_DEVICE)
        return CW_CALL(cuMemcpyAsync, to->address + dst.span.begin, from->address + src.span.begin,
                       bytes, stream);
    return CW_CALL(cuMemcpyPeerAsync, to->address + dst.span.begin, to->context->handle,
                   from->address + src.span.begin, from->context->handle, bytes, stream);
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
        status = queue_copy(dst->access, src->access, at->stream->handle);
    return cw_op_end(&op, status) ? NULL : op.point;
}

// The far side's stream brackets the copy, so each context's record names only its own streams,
// and no thread holds two contexts' locks.
static int copy_dense(const side *dst, const side *src, bool from_afar) {
    const side *near = from_afar ? dst : src, *far = from_afar ? src : dst;
    if (cw_pool_share(far->stream->context, near->stream->context) ||
        cw_allocation_pin(far->access.allocation, CW_PIN_HOLD))
        return -1;
    cw_stream_point *ready = step(far, NULL, NULL, NULL);
    cw_stream_point *copied = ready ? step(near, ready, dst, src) : NULL;
    cw_stream_point *recorded = copied ? step(far, copied, NULL, NULL) : NULL;
    if (copied && !recorded)
        cw_cu.cuEventSynchronize(copied->event);
    cw_allocation_unhold(far->access.allocation);
    cw_point_release(ready);
    cw_point_release(copied);
    cw_point_release(recorded);
    return recorded ? 0 : -1;
}

int cw_peer_copy(const cw_view *dst, const cw_view *src, cw_stream *stream) {
    bool from_afar = stream->context == dst->allocation->context;
    // A stream of its own, so that the copy is tied to no unrelated work over there.
    cw_stream *far = cw_stream_create((from_afar ? src : dst)->allocation->context, 0);
    if (!far)
        return -1;
    cw_stream *dst_stream = from_afar ? stream : far, *src_stream = from_afar ? far : stream;

    cw_pairing pairing;
    cw_pairing_init(&pairing, &dst->layout, src->layout.strides, false);
    bool packs = pairing.ndim && !cw_layout_is_dense(&src->layout, false);
    bool unpacks = pairing.ndim && !cw_layout_is_dense(&dst->layout, false);
    cw_view sent = {0}, received = {0};
    int64_t strides[CW_MAX_DIMS];
    int status =
        (packs && (cw_view_allocate_like(&sent, strides, &src->layout, src_stream) ||
                   cw_copy_view(&sent, src, src_stream))) ||
        (unpacks && cw_view_allocate_like(&received, strides, &dst->layout, dst_stream)) ||
        copy_dense(&(side){cw_view_access(unpacks ? &received : dst, true), dst_stream},
                   &(side){cw_view_access(packs ? &sent : src, false), src_stream}, from_afar) ||
        (unpacks && cw_copy_view(dst, &received, dst_stream));
    cw_allocation_release(sent.allocation);
    cw_allocation_release(received.allocation);
    cw_stream_release(far);
    return status ? -1 : 0;
}
