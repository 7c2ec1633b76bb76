#include "core/transfer/copy.h"

#include <string.h>

#include "core/transfer/local_copy.h"
#include "core/transfer/peer.h"

bool cw_view_is_same(const cw_view *a, const cw_view *b) {
    return a->allocation == b->allocation && a->offset == b->offset &&
           (!a->layout.ndim || !memcmp(a->layout.strides, b->layout.strides,
                                       (size_t)a->layout.ndim * sizeof(int64_t)));
}

int cw_copy_view(const cw_view *dst, const cw_view *src, cw_stream *stream) {
    if (dst->allocation->resource.residence == CW_FREED ||
        src->allocation->resource.residence == CW_FREED)
        return cw_resource_fail_freed();
    if (cw_layout_bytes(&dst->layout) == 0 || cw_view_is_same(dst, src))
        return 0;
    if (dst->allocation->resource.context != src->allocation->resource.context)
        return cw_peer_copy(dst, src, stream);
    return cw_local_copy(dst, src, stream);
}
