#include "core/staging/double_buffer.h"

#include <sys/mman.h>

#include "core/base/wait.h"
#include "core/host/pack.h"
#include "core/host/pinned.h"
#include "core/launch/builtin.h"
#include "core/order/context.h"

static struct {
    atomic_bool taken;
    cw_pinned_buffer buffers;
} pairs[CW_DOUBLE_BUFFERS];

static bool try_take(int index) {
    return !atomic_exchange(&pairs[index].taken, true);
}

int cw_double_buffer_take(int preferred) {
    if (try_take(preferred))
        return preferred;
    for (int index = 0; index < CW_DOUBLE_BUFFERS; index++)
        if (try_take(index))
            return index;
    return -1;
}

void cw_double_buffer_put_back(int index) {
    pairs[index].taken = false;
}

void cw_double_buffers_trim(void) {
    for (int index = 0; index < CW_DOUBLE_BUFFERS; index++) {
        if (try_take(index)) {
            cw_pinned_buffer_destroy(&pairs[index].buffers);
            cw_double_buffer_put_back(index);
        }
    }
}

int cw_buffer_stream_create(cw_buffer_stream *buffer_stream) {
    cw_buffer_stream *own = buffer_stream;
    // The highest priority, so that a scattering kernel does not queue behind whole grids.
    if (!own->stream &&
        CW_CREATE(cuStreamCreateWithPriority, &own->stream, CU_STREAM_NON_BLOCKING, INT16_MIN))
        return -1;
    for (int half = 0; half < 2; half++)
        if (!own->drained[half] &&
            CW_CREATE(cuEventCreate, &own->drained[half], CU_EVENT_DISABLE_TIMING))
            return -1;
    return 0;
}

// On a full device it shares the first stream, which is always there, and has no events.
static int connect(cw_context *context, int index, cw_buffer_stream *connected) {
    if (cw_buffer_stream_create(&context->buffer_streams[index]) == 0)
        *connected = context->buffer_streams[index];
    else if (cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY)
        *connected = (cw_buffer_stream){.stream = context->buffer_streams[0].stream};
    else
        return -1;
    return 0;
}

void cw_buffer_stream_destroy(cw_buffer_stream *buffer_stream) {
    for (int half = 0; half < 2; half++)
        if (buffer_stream->drained[half])
            cw_cu.cuEventDestroy(buffer_stream->drained[half]);
    if (buffer_stream->stream)
        cw_cu.cuStreamDestroy(buffer_stream->stream);
}

// One half of a double buffer, and the chunk that is in it.
typedef struct {
    char *buffer;
    CUstream stream;
    CUevent drained;
    size_t first, count;
} slot;

static int queue_dma(const cw_copy_plan *plan, char *host, size_t first, size_t count,
                     CUstream stream) {
    CUdeviceptr device = plan->device + (CUdeviceptr)plan->device_side.src_offset + first;
    return plan->upload ? CW_CALL(cuMemcpyHtoDAsync, device, host, count, stream)
                        : CW_CALL(cuMemcpyDtoHAsync, host, device, count, stream);
}

// Starts the move between the buffer and the device side.
static int start_device_half(const cw_copy_plan *plan, const slot *chunk) {
    if (plan->device_is_host) {
        cw_packing packing = {&plan->device_side, (char *)(uintptr_t)plan->device,
                              chunk->buffer,      chunk->first,
                              chunk->count,       false};
        (plan->upload ? cw_unpack : cw_pack)(&packing);
        return 0;
    }
    // A kernel reaches the buffer over the link, so strides need no temporary on the device.
    int status =
        plan->device_side.ndim == 0
            ? queue_dma(plan, chunk->buffer, chunk->first, chunk->count, chunk->stream)
            : cw_builtin_stage(plan->context, &plan->device_side, plan->device, plan->upload,
                               chunk->buffer, chunk->first, chunk->count, chunk->stream);
    return status || !chunk->drained ? status
                                     : CW_CALL(cuEventRecord, chunk->drained, chunk->stream);
}

static int start_chunk(const cw_chunks *chunks, const slot *chunk) {
    if (chunks->plan->upload)
        cw_copy_plan_read_host(chunks->plan, chunk->buffer, chunk->first, chunk->count,
                               chunks->streams);
    return start_device_half(chunks->plan, chunk);
}

// Empties the slot.
static int finish_chunk(const cw_chunks *chunks, slot *chunk) {
    if (chunk->count == 0)
        return 0;
    if (!chunks->plan->device_is_host &&
        (chunk->drained ? CW_CALL(cuEventSynchronize, chunk->drained)
                        : CW_CALL(cuStreamSynchronize, chunk->stream)))
        return -1;
    if (!chunks->plan->upload)
        cw_copy_plan_write_host(chunks->plan, chunk->buffer, chunk->first, chunk->count,
                                chunks->streams);
    chunk->count = 0;
    return 0;
}

static int copy_chunks(cw_chunks *chunks, slot slots[2]) {
    CW_ASSERT_MAY_WAIT();
    size_t bytes = chunks->plan->device_side.bytes;
    uint64_t signals_checked = cw_clock_ns();
    for (int half = 0;; half = !half) {
        slot *chunk = &slots[half];
        if (finish_chunk(chunks, chunk) || cw_wait_check_signals(&signals_checked))
            return -1;
        size_t first = atomic_fetch_add(&chunks->next_byte, chunks->chunk_bytes);
        if (first >= bytes || chunks->stopped)
            return finish_chunk(chunks, &slots[!half]);
        chunk->first = first;
        chunk->count = CW_MIN(chunks->chunk_bytes, bytes - first);
        if (start_chunk(chunks, chunk))
            return -1;
    }
}

static int copy_through(char *halves, const cw_buffer_stream *own, cw_chunks *chunks) {
    slot slots[2] = {{halves, own->stream, own->drained[0], 0, 0},
                     {halves + CW_LARGEST_CHUNK, own->stream, own->drained[1], 0, 0}};
    int status = copy_chunks(chunks, slots);
    if (status)
        cw_cu.cuStreamSynchronize(own->stream);
    return status;
}

// Pinning takes device memory too. DMA can do without it, slowly; a kernel can't.
static int copy_unpinned(const cw_buffer_stream *own, cw_chunks *chunks) {
    const cw_copy_plan *plan = chunks->plan;
    if (cw_error_last()->kind != CW_ERROR_DEVICE_MEMORY ||
        (plan->device_side.ndim && !plan->device_is_host))
        return -1;
    char *halves = cw_host_map(2 * CW_LARGEST_CHUNK, 0);
    if (!halves)
        return -1;
    int status = copy_through(halves, own, chunks);
    munmap(halves, 2 * CW_LARGEST_CHUNK);
    return status;
}

int cw_double_buffer_copy(int index, cw_chunks *chunks) {
    cw_context *context = chunks->plan->context;
    cw_pinned_buffer *buffers = &pairs[index].buffers;
    cw_buffer_stream own;
    if (connect(context, index, &own))
        return -1;
    if (!buffers->start && cw_pinned_buffer_create(buffers, 2 * CW_LARGEST_CHUNK, context))
        return copy_unpinned(&own, chunks);
    return copy_through(buffers->start, &own, chunks);
}

int cw_double_buffer_copy_direct(int index, const cw_copy_plan *plan) {
    cw_buffer_stream own;
    char *host = plan->host + plan->host_side.src_offset;
    if (connect(plan->context, index, &own) ||
        queue_dma(plan, host, 0, plan->device_side.bytes, own.stream))
        return -1;
    int status = CW_CALL(cuStreamSynchronize, own.stream);
    // The caller may free the host memory next, so the copy must be over however the wait went.
    if (status)
        cw_cu.cuStreamSynchronize(own.stream);
    return status;
}
