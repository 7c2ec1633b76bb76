#include "core/transfer/peer.h"

#include "core/order/stream_list.h"
#include "core/transfer/local_copy.h"
#include "core/transfer/peer_route.h"

static cw_peer_side side_of(const cw_view *view, bool writes, cw_stream *stream) {
    return (cw_peer_side){cw_view_access(view, writes), view->allocation->memory, stream};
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
                 cw_peer_route_copy(side_of(unpacks ? &received : dst, true, dst_stream),
                                    side_of(packs ? &sent : src, false, src_stream), from_afar) ||
                 (unpacks && cw_local_copy(dst, &received, dst_stream));
    cw_allocation_release(sent.allocation);
    cw_allocation_release(received.allocation);
    cw_stream_release(far);
    return status ? -1 : 0;
}
