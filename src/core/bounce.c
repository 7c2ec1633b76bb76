#include "core/bounce.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/op.h"
#include "core/pack.h"
#include "core/pinned.h"
#include "core/wait.h"

// Up to here the driver sends pageable bytes with the command itself, which beats any DMA.
#define LARGEST_INLINE (16 * CW_KIB)
// Uploads that are queued behind other work take no more buffers than this.
#define MAX_BUSY 8
// Watching a flag sees a download end a microsecond sooner than asking the driver does.
#define WATCH_NS 15000
#define PREFETCHED (4 * CW_KIB)
#define CACHE_LINE 64

struct cw_bounce {
    cw_pinned_buffer buffer; // the bytes, and then the flag
    atomic_bool taken;       // set under the context's lock; its taker owns the next two
    unsigned downloads;      // what the flag is set to when the latest has arrived
    cw_mark *busy_until;     // of the upload, or the interrupted download, that used it last
    cw_bounce *next;
};

static CUdeviceptr device_address(cw_access access) {
    return access.allocation->address + access.span.begin;
}

// Needs the context entered and locked.
static bool try_take(cw_bounce *bounce) {
    if (bounce->taken || cw_mark_poll(bounce->busy_until) != 1)
        return false;
    atomic_store_explicit(&bounce->taken, true, memory_order_relaxed);
    cw_mark_release(bounce->busy_until);
    bounce->busy_until = NULL;
    return true;
}

static void put_back(cw_bounce *bounce, cw_mark *busy_until) {
    bounce->busy_until = busy_until;
    atomic_store_explicit(&bounce->taken, false, memory_order_release);
}

// It starts out taken. Pinning may wait for the device, so this needs the context not locked.
CW_APART static cw_bounce *create(cw_context *context) {
    cw_bounce *bounce = calloc(1, sizeof *bounce);
    if (bounce ? cw_pinned_buffer_create(&bounce->buffer, CW_SMALL_TRANSFER + sizeof(unsigned),
                                         context)
               : CW_FAIL_NO_MEMORY()) {
        free(bounce);
        return NULL;
    }
    bounce->taken = true;
    pthread_mutex_lock(&context->lock);
    bounce->next = context->bounces;
    context->bounces = bounce;
    pthread_mutex_unlock(&context->lock);
    return bounce;
}

// Begins the operation, and takes a buffer for it. An upload can do without one.
static int begin(cw_op *op, bool is_upload, cw_bounce **taken) {
    cw_context *context = op->stream->context;
    if (cw_op_begin(op))
        return -1;
    int busy = 0;
    for (*taken = context->bounces; *taken && !try_take(*taken); *taken = (*taken)->next)
        busy++;
    if (*taken || (is_upload && busy >= MAX_BUSY))
        return 0;
    cw_op_abandon(op);
    *taken = create(context);
    int status = *taken || is_upload ? cw_op_begin(op) : -1;
    if (status && *taken)
        put_back(*taken, NULL);
    return status;
}

CW_APART CW_FLAT int cw_bounce_upload(const cw_shipment *shipment, cw_access access,
                                      cw_stream *stream) {
    cw_context *context = stream->context;
    size_t bytes = shipment->host_side.bytes;
    cw_op op = {.stream = stream,
                .accesses = &access,
                .access_count = 1,
                .unrecordable = "an upload from ordinary host memory"};
    cw_bounce *bounce = NULL;
    // A buffer's mark holds the context, which must not keep a mortal one alive.
    if (bytes <= LARGEST_INLINE || !context->primary ? cw_op_begin(&op) : begin(&op, true, &bounce))
        return -1;
    op.wants_mark = bounce != NULL;
    // The driver takes pageable bytes at once, but would read pinned ones later. The caller's may
    // be pinned; whole pages of our own can't be.
    if (!bounce && !context->scratch)
        context->scratch = aligned_alloc((size_t)getpagesize(), CW_SMALL_TRANSFER);
    char *buffer = bounce ? bounce->buffer.start : context->scratch;
    if (!buffer)
        return cw_op_end(&op, CW_FAIL_NO_MEMORY());
    cw_pack(&(cw_packing){&shipment->host_side, shipment->host, buffer, 0, bytes, false});
    cw_swap_bytes(buffer, bytes, shipment->swap);
    int status = cw_op_end(
        &op, CW_CALL(cuMemcpyHtoDAsync, device_address(access), buffer, bytes, stream->handle));
    if (bounce)
        put_back(bounce, op.mark);
    return status;
}

CW_APART CW_FLAT int cw_fetch_start(cw_fetch *fetch, cw_access access, cw_stream *stream) {
    cw_op op = {.stream = stream,
                .accesses = &access,
                .access_count = 1,
                .unrecordable = "a download",
                .wants_mark = true};
    cw_bounce *bounce = NULL;
    if (begin(&op, false, &bounce))
        return -1;
    char *buffer = bounce->buffer.start;
    size_t size = access.span.end - access.span.begin;
    int status = CW_CALL(cuMemcpyDtoHAsync, buffer, device_address(access), size, stream->handle);
    // Some virtual GPUs can't write flags; the mark serves then, and reports any real failure.
    bool is_flagged = status == 0 && cw_cu.cuStreamWriteValue32(
                                         stream->handle, (uintptr_t)(buffer + CW_SMALL_TRANSFER),
                                         ++bounce->downloads, 0) == CUDA_SUCCESS;
    status = cw_op_end(&op, status);
    *fetch = (cw_fetch){buffer, size, bounce, op.mark, is_flagged, false};
    if (status)
        cw_fetch_end(fetch);
    return status;
}

bool cw_fetch_watch(cw_fetch *fetch) {
    const atomic_uint *flag = (const atomic_uint *)(fetch->bytes + CW_SMALL_TRANSFER);
    uint64_t start = cw_clock_ns();
    while (fetch->is_flagged && !(fetch->has_arrived = *flag == fetch->bounce->downloads) &&
           cw_clock_ns() - start < WATCH_NS) {
        // The bytes land well before the flag, so they can be in the cache by then.
        for (size_t line = 0; line < CW_MIN(fetch->size, PREFETCHED); line += CACHE_LINE)
            __builtin_prefetch(fetch->bytes + line);
    }
    return fetch->has_arrived;
}

int cw_fetch_wait(cw_fetch *fetch) {
    if (!cw_fetch_watch(fetch))
        fetch->has_arrived = cw_context_wait_mark(fetch->mark->stream->context, fetch->mark) == 0;
    return fetch->has_arrived ? 0 : -1;
}

void cw_fetch_end(const cw_fetch *fetch) {
    put_back(fetch->bounce, fetch->has_arrived ? NULL : fetch->mark);
    if (fetch->has_arrived)
        cw_mark_release(fetch->mark);
}

int cw_bounce_download(const cw_shipment *shipment, cw_access access, cw_stream *stream) {
    size_t bytes = shipment->host_side.bytes;
    cw_fetch fetch;
    if (cw_fetch_start(&fetch, access, stream))
        return -1;
    int status = cw_fetch_wait(&fetch);
    if (status == 0) {
        cw_swap_bytes(fetch.bytes, bytes, shipment->swap);
        cw_unpack(
            &(cw_packing){&shipment->host_side, shipment->host, fetch.bytes, 0, bytes, false});
    }
    cw_fetch_end(&fetch);
    return status;
}

static cw_bounce *unlist_idle(cw_context *context) {
    pthread_mutex_lock(&context->lock);
    cw_bounce **link = &context->bounces;
    while (*link && !try_take(*link))
        link = &(*link)->next;
    cw_bounce *bounce = *link;
    if (bounce)
        *link = bounce->next;
    pthread_mutex_unlock(&context->lock);
    return bounce;
}

void cw_bounce_trim(cw_context *context) {
    for (cw_bounce *bounce; (bounce = unlist_idle(context));) {
        cw_pinned_buffer_destroy(&bounce->buffer);
        free(bounce);
    }
}
