#include "core/transfer/copy.h"

#include <string.h>

#include "core/order/operation.h"
#include "core/transfer/peer.h"

int cw_view_allocate_like(cw_view *view, int64_t strides[CW_MAX_DIMS], const cw_layout *like,
                          cw_stream *stream) {
    cw_layout_dense_strides(like, false, strides);
    *view = (cw_view){cw_pool_allocate(stream, cw_layout_bytes(like)), 0, *like};
    view->layout.strides = strides;
    return view->allocation ? 0 : -1;
}

static bool overlaps(const cw_view *dst, const cw_view *src) {
    if (dst->allocation == src->allocation)
        return cw_span_conflicts(cw_view_access(dst, true).span, cw_view_access(src, false).span);
    // Two imports may be the same memory.
    return dst->allocation->lender && src->allocation->lender &&
           cw_span_conflicts(cw_layout_span(&dst->layout, cw_view_address(dst), true),
                             cw_layout_span(&src->layout, cw_view_address(src), false));
}

static int copy_disjoint(const cw_view *dst, const cw_view *src, cw_stream *stream) {
    cw_pairing pairing;
    cw_pairing_init(&pairing, &dst->layout, src->layout.strides, false);
    // Between two host buffers the driver would block until the stream is idle.
    bool by_kernel = pairing.ndim || (dst->allocation->memory == CW_MEMORY_PINNED &&
                                      src->allocation->memory == CW_MEMORY_PINNED);
    cw_access accesses[] = {cw_view_access(src, false), cw_view_access(dst, true)};
    cw_op op = {.stream = stream, .accesses = accesses, .access_count = 2};
    if ((by_kernel && cw_builtins_load(stream->context)) || cw_op_begin(&op))
        return -1;
    CUdeviceptr to = cw_view_address(dst), from = cw_view_address(src);
    return cw_op_end(&op, by_kernel
                              ? cw_builtin_copy(stream->context, &pairing, to, from, stream->handle)
                              : CW_CALL(cuMemcpyAsync, to + (CUdeviceptr)pairing.dst_offset,
                                        from + (CUdeviceptr)pairing.src_offset, pairing.bytes,
                                        stream->handle));
}

bool cw_view_is_same(const cw_view *a, const cw_view *b) {
    return a->allocation == b->allocation && a->offset == b->offset &&
           (!a->layout.ndim || !memcmp(a->layout.strides, b->layout.strides,
                                       (size_t)a->layout.ndim * sizeof(int64_t)));
}

int cw_copy_view(const cw_view *dst, const cw_view *src, cw_stream *stream) {
    if (dst->allocation->residence == CW_FREED || src->allocation->residence == CW_FREED)
        return cw_allocation_fail_freed();
    if (cw_layout_bytes(&dst->layout) == 0 || cw_view_is_same(dst, src))
        return 0;
    if (dst->allocation->context != src->allocation->context)
        return cw_peer_copy(dst, src, stream);
    if (!overlaps(dst, src))
        return copy_disjoint(dst, src, stream);
    cw_view between;
    int64_t strides[CW_MAX_DIMS];
    int status = cw_view_allocate_like(&between, strides, &dst->layout, stream) ||
                 copy_disjoint(&between, src, stream) || copy_disjoint(dst, &between, stream);
    cw_allocation_release(between.allocation);
    return status ? -1 : 0;
}

size_t cw_item_period(const unsigned char *item, size_t itemsize) {
    for (size_t period = 1; period <= 4; period *= 2)
        if (itemsize % period == 0 && memcmp(item, item + period, itemsize - period) == 0)
            return period;
    return 0;
}

static int queue_memset(CUdeviceptr start, const void *item, size_t period, size_t bytes,
                        CUstream stream) {
    unsigned value = 0;
    memcpy(&value, item, period);
    if (period == 1)
        return CW_CALL(cuMemsetD8Async, start, (unsigned char)value, bytes, stream);
    if (period == 2)
        return CW_CALL(cuMemsetD16Async, start, (unsigned short)value, bytes / 2, stream);
    return CW_CALL(cuMemsetD32Async, start, value, bytes / 4, stream);
}

// The item travels in the kernel's parameters, a piece at a time.
static int queue_fill(const cw_view *dst, const char *item, cw_stream *stream) {
    cw_layout piece = dst->layout;
    for (size_t done = 0; done < dst->layout.itemsize; done += piece.itemsize) {
        piece.itemsize = CW_MIN(dst->layout.itemsize - done, CW_FILL_BYTES);
        if (cw_builtin_fill(stream->context, &piece, cw_view_address(dst) + done, item + done,
                            stream->handle))
            return -1;
    }
    return 0;
}

int cw_fill_view(const cw_view *dst, const void *item, cw_stream *stream) {
    cw_allocation *allocation = dst->allocation;
    cw_pairing own;
    cw_pairing_init(&own, &dst->layout, dst->layout.strides, false);
    if (own.bytes == 0)
        return allocation->residence == CW_FREED ? cw_allocation_fail_freed() : 0;
    cw_access access = cw_view_access(dst, true);
    // Pool memory is aligned wherever it lies.
    size_t alignment = access.span.begin + (allocation->lender ? allocation->address : 0);
    size_t period = cw_item_period(item, dst->layout.itemsize);
    bool by_memset =
        !own.ndim && period && alignment % period == 0 && allocation->memory != CW_MEMORY_PINNED;
    cw_op op = {.stream = stream, .accesses = &access, .access_count = 1};
    if ((!by_memset && cw_builtins_load(stream->context)) || cw_op_begin(&op))
        return -1;
    return cw_op_end(&op, by_memset ? queue_memset(allocation->address + access.span.begin, item,
                                                   period, own.bytes, stream->handle)
                                    : queue_fill(dst, item, stream));
}
