#include "core/staging/double_buffer.h"

#include <fenv.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/wait.h"
#include "core/host/pack.h"
#include "core/host/pinned.h"
#include "core/launch/builtin.h"
#include "core/order/context.h"

// A growing chunk is about this many times smaller than all before it.
#define GROWTH_STEP 4
// The two halves are followed by a converting kernel's complaints.
#define COMPLAINTS_OFFSET (2 * CW_LARGEST_CHUNK)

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
    char *complaints;
} slot;

static int queue_dma(const cw_copy_plan *plan, const slot *chunk) {
    CUdeviceptr device = plan->device + (CUdeviceptr)plan->device_side.src_offset + chunk->first;
    return plan->upload
               ? CW_CALL(cuMemcpyHtoDAsync, device, chunk->buffer, chunk->count, chunk->stream)
               : CW_CALL(cuMemcpyDtoHAsync, chunk->buffer, device, chunk->count, chunk->stream);
}

// A kernel reaches the buffer over the link, so it needs no temporary on the device.
static int queue_kernel(const cw_copy_plan *plan, const slot *chunk) {
    cw_builtin_part part = {&plan->device_side, plan->device, chunk->buffer, chunk->first,
                            chunk->count,       plan->upload, NULL};
    cw_types types;
    if (plan->device_conversion) {
        types = cw_conversion_types(plan->device_conversion, (uintptr_t)chunk->complaints);
        part.types = &types;
    }
    return cw_builtin_stage(plan->context, &part, chunk->stream);
}

static void pass_on_complaints(const cw_copy_plan *plan, char *complaints) {
    if (!plan->device_conversion || !complaints)
        return;
    cw_conversion_raise(plan->device_conversion,
                        (complaints[CW_OVERFLOWED] ? FE_OVERFLOW : 0) |
                            (complaints[CW_UNDERFLOWED] ? FE_UNDERFLOW : 0) |
                            (complaints[CW_WAS_INVALID] ? FE_INVALID : 0));
    memset(complaints, 0, CW_COMPLAINTS);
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
    int status = (plan->device_side.ndim ? queue_kernel : queue_dma)(plan, chunk);
    return status || !chunk->drained ? status
                                     : CW_CALL(cuEventRecord, chunk->drained, chunk->stream);
}

static int start_chunk(const cw_chunks *chunks, const slot *chunk) {
    const cw_copy_plan *plan = chunks->plan;
    if (chunks->uses_memcpy)
        memcpy(chunk->buffer, plan->host + plan->host_side.src_offset + chunk->first, chunk->count);
    else if (plan->upload)
        cw_copy_plan_read_host(plan, chunk->buffer, chunk->first, chunk->count, chunks->streams);
    return start_device_half(plan, chunk);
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

static bool take_chunk(cw_chunks *chunks, slot *chunk) {
    size_t first = chunks->next_byte, count = 0;
    do {
        size_t grown = chunks->first_bytes * (1 + first / (GROWTH_STEP * chunks->first_bytes));
        count = CW_MIN(CW_MIN(grown, chunks->chunk_bytes), chunks->plan->device_side.bytes - first);
    } while (!atomic_compare_exchange_weak(&chunks->next_byte, &first, first + count));
    chunk->first = first;
    chunk->count = count;
    return count != 0;
}

static int copy_chunks(cw_chunks *chunks, slot slots[2]) {
    CW_ASSERT_MAY_WAIT();
    uint64_t signals_checked = cw_clock_ns();
    for (int half = 0;; half = !half) {
        slot *chunk = &slots[half];
        if (finish_chunk(chunks, chunk) || cw_wait_check_signals(&signals_checked))
            return -1;
        if (chunks->stopped || !take_chunk(chunks, chunk))
            return finish_chunk(chunks, &slots[!half]);
        if (start_chunk(chunks, chunk))
            return -1;
    }
}

static int copy_through(char *halves, const cw_buffer_stream *own, cw_chunks *chunks) {
    char *complaints = halves + COMPLAINTS_OFFSET;
    slot slots[2] = {{halves, own->stream, own->drained[0], 0, 0, complaints},
                     {halves + CW_LARGEST_CHUNK, own->stream, own->drained[1], 0, 0, complaints}};
    int status = copy_chunks(chunks, slots);
    if (status)
        cw_cu.cuStreamSynchronize(own->stream);
    pass_on_complaints(chunks->plan, complaints);
    return status;
}

static int pin(int index, cw_context *context) {
    cw_pinned_buffer *buffers = &pairs[index].buffers;
    if (buffers->start)
        return 0;
    if (cw_pinned_buffer_create(buffers, COMPLAINTS_OFFSET + CW_COMPLAINTS, context))
        return -1;
    memset(buffers->start + COMPLAINTS_OFFSET, 0, CW_COMPLAINTS);
    return 0;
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
    cw_buffer_stream own;
    if (connect(context, index, &own))
        return -1;
    return pin(index, context) ? copy_unpinned(&own, chunks)
                               : copy_through(pairs[index].buffers.start, &own, chunks);
}

int cw_double_buffer_copy_direct(int index, const cw_copy_plan *plan) {
    cw_buffer_stream own;
    if (connect(plan->context, index, &own) ||
        (plan->device_conversion && pin(index, plan->context)))
        return -1;
    slot whole = {.buffer = plan->host + plan->host_side.src_offset,
                  .stream = own.stream,
                  .count = plan->device_side.bytes,
                  .complaints = plan->device_conversion
                                    ? pairs[index].buffers.start + COMPLAINTS_OFFSET
                                    : NULL};
    if (start_device_half(plan, &whole))
        return -1;
    int status = CW_CALL(cuStreamSynchronize, own.stream);
    // The caller may free the host memory next, so the copy must be over however the wait went.
    if (status)
        cw_cu.cuStreamSynchronize(own.stream);
    pass_on_complaints(plan, whole.complaints);
    return status;
}
