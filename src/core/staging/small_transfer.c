#include "core/staging/small_transfer.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/wait.h"
#include "core/host/pinned.h"
#include "core/order/printing.h"
#include "core/order/resource.h"
#include "core/order/room.h"

// Up to here uploads go from pageable scratch memory.
#define LARGEST_INLINE (16 * CW_KIB)
// Writing past the cache is quicker above this size, and much slower up to it.
#define LARGEST_CACHED (24 * CW_KIB)
// Uploads that are queued behind other work take no more buffers than this.
#define MAX_BUSY 8
// Watching a flag sees a download end a microsecond sooner than asking the driver does.
#define WATCH_NS 15000
#define PREFETCHED (4 * CW_KIB)
#define SMALL_BUFFER (CW_SMALL_TRANSFER + sizeof(unsigned))

struct cw_small_buffer {
    cw_pinned_buffer buffer;     // the bytes, and in a small one then the flag
    atomic_bool taken;           // set under the context's lock; its taker owns the next two
    unsigned downloads;          // what the flag is set to when the latest has arrived
    cw_stream_point *busy_until; // of the upload, or the interrupted download, that used it last
    cw_small_buffer *next;
};

// Needs the context entered and locked.
static bool try_take(cw_small_buffer *small) {
    if (small->taken || cw_point_poll(small->busy_until) != 1)
        return false;
    atomic_store_explicit(&small->taken, true, memory_order_relaxed);
    cw_point_release(small->busy_until);
    small->busy_until = NULL;
    return true;
}

char *cw_small_buffer_bytes(const cw_small_buffer *small) {
    return small->buffer.start;
}

void cw_small_buffer_put_back(cw_small_buffer *small, cw_stream_point *busy_until) {
    small->busy_until = busy_until;
    atomic_store_explicit(&small->taken, false, memory_order_release);
}

// It starts out taken. Pinning may wait for the device, so this needs the context not locked.
CW_APART static cw_small_buffer *create(cw_context *context, size_t size) {
    cw_small_buffer *small = calloc(1, sizeof *small);
    if (small ? CW_WITH_ROOM(context, CW_LITTLE_ROOM,
                             cw_pinned_buffer_create(&small->buffer, size, context))
              : CW_FAIL_NO_MEMORY()) {
        free(small);
        return NULL;
    }
    small->taken = true;
    cw_lock_take(&context->lock);
    small->next = context->small_buffers->first;
    context->small_buffers->first = small;
    cw_lock_release(&context->lock);
    return small;
}

int cw_small_buffer_begin(cw_op *op, size_t size, bool is_upload, cw_small_buffer **taken) {
    cw_context *context = op->stream->context;
    if (cw_op_begin(op))
        return -1;
    int busy = 0;
    for (*taken = context->small_buffers->first; *taken; *taken = (*taken)->next) {
        if ((*taken)->buffer.size != size)
            continue;
        if (try_take(*taken))
            return 0;
        busy++;
    }
    if (is_upload && busy >= MAX_BUSY)
        return 0;
    cw_op_abandon(op);
    *taken = create(context, size);
    int status = *taken || is_upload ? cw_op_begin(op) : -1;
    if (status && *taken)
        cw_small_buffer_put_back(*taken, NULL);
    return status;
}

CW_APART CW_FLAT int cw_small_upload(const cw_copy_plan *plan, cw_access access,
                                     cw_stream *stream) {
    cw_context *context = stream->context;
    size_t bytes = plan->device_side.bytes;
    cw_op op = {.stream = stream,
                .accesses = &access,
                .access_count = 1,
                .unrecordable = "an upload from ordinary host memory",
                .queue_cost = CW_PACE_UPLOAD(bytes)};
    cw_small_buffer *small = NULL;
    // A buffer's point holds the context, which must keep none but a primary one alive.
    if (bytes <= LARGEST_INLINE || !context->primary
            ? cw_op_begin(&op)
            : cw_small_buffer_begin(&op, SMALL_BUFFER, true, &small))
        return -1;
    cw_scratch *scratch = &context->small_buffers->scratch;
    op.wants_point = small != NULL;
    char *buffer = small ? small->buffer.start : cw_scratch_take(scratch, &op, bytes);
    int status = -1;
    if (buffer) {
        cw_copy_plan_read_host(plan, buffer, 0, bytes, small && bytes > LARGEST_CACHED);
        status =
            CW_CALL(cuMemcpyHtoDAsync, cw_access_address(access), buffer, bytes, stream->handle);
    }
    if (!small)
        return cw_scratch_end(scratch, &op, status);
    status = cw_op_end(&op, status);
    cw_small_buffer_put_back(small, op.point);
    return status;
}

CW_APART CW_FLAT int cw_download_start(cw_download *download, cw_access access, cw_stream *stream) {
    cw_op op = {.stream = stream,
                .accesses = &access,
                .access_count = 1,
                .unrecordable = "a download",
                .wants_point = true};
    cw_small_buffer *small = NULL;
    if (cw_small_buffer_begin(&op, SMALL_BUFFER, false, &small))
        return -1;
    char *buffer = small->buffer.start;
    size_t size = cw_access_size(access);
    int status =
        CW_CALL(cuMemcpyDtoHAsync, buffer, cw_access_address(access), size, stream->handle);
    // Some virtual GPUs can't write flags; the point serves then, and reports any real failure.
    // A flag also leaves no moment to flush printf.
    bool is_flagged =
        status == 0 && !stream->context->print_stream &&
        cw_cu.cuStreamWriteValue32(stream->handle, (uintptr_t)(buffer + CW_SMALL_TRANSFER),
                                   ++small->downloads, 0) == CUDA_SUCCESS;
    uint64_t uploads = stream->uploads;
    status = cw_op_end(&op, status);
    *download = (cw_download){buffer, size, small, op.point, uploads, is_flagged, false};
    if (status)
        cw_download_end(download);
    return status;
}

bool cw_download_watch(cw_download *download) {
    const atomic_uint *flag = (const atomic_uint *)(download->bytes + CW_SMALL_TRANSFER);
    uint64_t start = cw_clock_ns();
    while (download->is_flagged && !(download->has_arrived = *flag == download->small->downloads) &&
           cw_clock_ns() - start < WATCH_NS) {
        // The bytes land well before the flag, so they can be in the cache by then.
        for (size_t line = 0; line < CW_MIN(download->size, PREFETCHED); line += CW_CACHE_LINE)
            __builtin_prefetch(download->bytes + line);
    }
    return download->has_arrived;
}

int cw_download_wait(cw_download *download) {
    cw_context *context = download->point->stream->context;
    if (!cw_download_watch(download))
        download->has_arrived = cw_point_wait_in(context, download->point) == 0;
    cw_printing_flush(context);
    return download->has_arrived ? 0 : -1;
}

void cw_download_end(const cw_download *download) {
    cw_small_buffer_put_back(download->small, download->has_arrived ? NULL : download->point);
    if (!download->has_arrived)
        return;
    atomic_store_explicit(&download->point->stream->finished_uploads, download->uploads,
                          memory_order_release);
    cw_point_release(download->point);
}

int cw_small_download(const cw_copy_plan *plan, cw_access access, cw_stream *stream) {
    size_t bytes = plan->device_side.bytes;
    cw_download download;
    if (cw_download_start(&download, access, stream))
        return -1;
    int status = cw_download_wait(&download);
    if (status == 0)
        cw_copy_plan_write_host(plan, download.bytes, 0, bytes, false);
    cw_download_end(&download);
    return status;
}

static cw_small_buffer *unlist_idle(cw_context *context) {
    cw_lock_take(&context->lock);
    cw_small_buffer **link = &context->small_buffers->first;
    while (*link && !try_take(*link))
        link = &(*link)->next;
    cw_small_buffer *small = *link;
    if (small)
        *link = small->next;
    cw_lock_release(&context->lock);
    return small;
}

void cw_small_buffers_trim(cw_context *context) {
    cw_lock_take(&context->lock);
    cw_scratch_trim(&context->small_buffers->scratch, context);
    cw_lock_release(&context->lock);
    for (cw_small_buffer *small; (small = unlist_idle(context));) {
        cw_pinned_buffer_destroy(&small->buffer);
        free(small);
    }
}
