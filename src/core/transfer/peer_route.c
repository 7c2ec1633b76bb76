#include "core/transfer/peer_route.h"

#include <string.h>

#include "core/memory/device_memory.h"
#include "core/memory/pinned_memory.h"
#include "core/memory/pool.h"
#include "core/order/hold.h"
#include "core/order/operation.h"
#include "core/order/stream_list.h"
#include "core/transfer/transfer.h"

#define BOUNCE_BYTES (16 * CW_MIB)
#define PROBE_WORDS 1024

enum {
    UNTRIED,
    WORKS,
    LOSES_DATA
};
// By source, target and which of them copies.
static atomic_char verdicts[CW_MAX_DEVICES][CW_MAX_DEVICES][2];

static int queue_copy(const cw_peer_side *dst, const cw_peer_side *src, CUstream stream) {
    CUdeviceptr to = cw_access_address(dst->access), from = cw_access_address(src->access);
    size_t bytes = cw_access_size(dst->access);
    if (dst->memory != CW_MEMORY_DEVICE || src->memory != CW_MEMORY_DEVICE)
        return CW_CALL(cuMemcpyAsync, to, from, bytes, stream);
    return CW_CALL(cuMemcpyPeerAsync, to, dst->stream->context->handle, from,
                   src->stream->context->handle, bytes, stream);
}

// An operation on one side that waits for `after`, maybe does the copy, and gives its own point.
static cw_stream_point *step(const cw_peer_side *at, const cw_stream_point *after,
                             const cw_peer_side *dst, const cw_peer_side *src) {
    cw_op op = {.stream = at->stream,
                .accesses = &at->access,
                .access_count = 1,
                .unrecordable = "a copy between devices or contexts",
                .queue_cost = dst ? CW_PACE_ORDINARY : 0,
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
static int copy_direct(cw_peer_side dst, cw_peer_side src, bool from_afar) {
    const cw_peer_side *near = from_afar ? &dst : &src, *far = from_afar ? &src : &dst;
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

static cw_peer_side part_of(cw_peer_side whole, size_t offset, size_t bytes) {
    whole.access.span.begin += offset;
    whole.access.span.end = whole.access.span.begin + bytes;
    return whole;
}

static int copy_within(cw_peer_side dst, cw_peer_side src) {
    cw_access accesses[] = {src.access, dst.access};
    cw_op op = {.stream = src.stream,
                .accesses = accesses,
                .access_count = 2,
                .unrecordable = "a copy between devices or contexts"};
    if (cw_op_begin(&op))
        return -1;
    return cw_op_end(&op, queue_copy(&dst, &src, op.stream->handle));
}

// The buffer's history orders each piece after the one before.
static int copy_through_host(cw_peer_side dst, cw_peer_side src) {
    size_t bytes = cw_access_size(dst.access);
    cw_allocation *buffer =
        cw_pinned_memory_allocate(src.stream->context, CW_MIN(bytes, BOUNCE_BYTES));
    int status = buffer ? 0 : -1;
    for (size_t done = 0; status == 0 && done < bytes; done += BOUNCE_BYTES) {
        size_t piece = CW_MIN(bytes - done, BOUNCE_BYTES);
        cw_peer_side between = {
            {&buffer->resource, {0, piece, true}}, CW_MEMORY_PINNED, src.stream};
        status = copy_within(between, part_of(src, done, piece));
        between.access.span.writes = false;
        if (status == 0)
            status = copy_direct(part_of(dst, done, piece), between, true);
    }
    cw_allocation_release(buffer);
    return status;
}

// Some memory and a stream of their own, so that the trial waits for no one's work.
typedef struct {
    cw_stream *stream;
    cw_allocation *memory;
    uint32_t words[PROBE_WORDS];
} probe;

static int move_words(probe *end, bool upload) {
    static const int64_t shape = PROBE_WORDS, stride = sizeof(uint32_t);
    cw_layout layout = {
        .ndim = 1, .itemsize = sizeof(uint32_t), .shape = &shape, .strides = &stride};
    cw_move move = {.device = {end->memory, 0, layout},
                    .host = (char *)end->words,
                    .host_strides = &stride,
                    .upload = upload};
    return cw_transfer_run(&move, end->stream);
}

static int start_probe(probe *end, cw_context *context, uint32_t factor) {
    for (uint32_t i = 0; i < PROBE_WORDS; i++)
        end->words[i] = (i + 1) * factor;
    end->stream = cw_stream_create(context, 0);
    end->memory = end->stream ? cw_device_memory_allocate(end->stream, sizeof end->words) : NULL;
    return end->memory ? move_words(end, true) : -1;
}

static cw_peer_side side_of_probe(const probe *end, bool writes) {
    return (cw_peer_side){cw_allocation_whole(end->memory, writes), CW_MEMORY_DEVICE, end->stream};
}

// Behind some PCIe bridges and IOMMUs the driver claims peer access, and the bytes never arrive.
static int try_route(cw_context *target, cw_context *source, bool from_afar) {
    probe dst = {0}, src = {0};
    int status = start_probe(&dst, target, 0) || start_probe(&src, source, 0x9E3779B1) ||
                 copy_direct(side_of_probe(&dst, true), side_of_probe(&src, false), from_afar) ||
                 move_words(&dst, false);
    cw_allocation_release(dst.memory);
    cw_allocation_release(src.memory);
    cw_stream_release(dst.stream);
    cw_stream_release(src.stream);
    if (status)
        return UNTRIED;
    return memcmp(dst.words, src.words, sizeof dst.words) == 0 ? WORKS : LOSES_DATA;
}

int cw_peer_route_copy(cw_peer_side dst, cw_peer_side src, bool from_afar) {
    cw_context *target = dst.stream->context, *source = src.stream->context;
    if (target->device == source->device || dst.memory == CW_MEMORY_PINNED ||
        src.memory == CW_MEMORY_PINNED)
        return copy_direct(dst, src, from_afar);
    atomic_char *verdict = &verdicts[source->ordinal][target->ordinal][from_afar];
    int known = *verdict ? *verdict : try_route(target, source, from_afar);
    if (known == UNTRIED)
        return -1;
    *verdict = (char)known;
    return known == WORKS ? copy_direct(dst, src, from_afar) : copy_through_host(dst, src);
}
