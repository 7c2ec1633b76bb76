#include "core/transfer/fill.h"

#include <string.h>

#include "core/launch/builtin.h"
#include "core/order/operation.h"
#include "core/order/room.h"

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

static int try_fill(const cw_view *dst, const void *item, cw_stream *stream) {
    cw_allocation *allocation = dst->allocation;
    cw_pairing own;
    cw_pairing_init(&own, &dst->layout, dst->layout.strides, false);
    if (own.bytes == 0)
        return allocation->resource.residence == CW_FREED ? cw_resource_fail_freed() : 0;
    cw_access access = cw_view_access(dst, true);
    size_t alignment = cw_view_alignment(dst) + (size_t)own.dst_offset;
    size_t period = cw_item_period(item, dst->layout.itemsize);
    bool by_memset =
        !own.ndim && period && alignment % period == 0 && allocation->memory != CW_MEMORY_PINNED;
    cw_op op = {
        .stream = stream, .accesses = &access, .access_count = 1, .queue_cost = CW_PACE_ORDINARY};
    if ((!by_memset && cw_builtins_load(stream->context)) || cw_op_begin(&op))
        return -1;
    return cw_op_end(&op, by_memset ? queue_memset(cw_access_address(access), item, period,
                                                   own.bytes, stream->handle)
                                    : queue_fill(dst, item, stream));
}

int cw_fill_view(const cw_view *dst, const void *item, cw_stream *stream) {
    return CW_WITH_ROOM(stream->context, CW_LITTLE_ROOM, try_fill(dst, item, stream));
}
