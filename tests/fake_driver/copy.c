// Copies and memsets.
#include "graph.h"
#include "race.h"

typedef enum {
    INVALID = 0,
    PAGEABLE = 1,
    PINNED = 2,
    DEVICE = 4,
    MANAGED = 8,
    ON_GPU = DEVICE | MANAGED,
    ON_HOST = PAGEABLE | PINNED | MANAGED,
    KNOWN_TO_CUDA = PINNED | DEVICE | MANAGED,
    ANYWHERE = PAGEABLE | KNOWN_TO_CUDA,
} residence;

// Device memory is checked only when the work runs, since it comes and goes in stream order.
static residence find_residence(CUdeviceptr address, size_t size) {
    if (fake_address_is_device(address))
        return DEVICE;
    const fake_block *block = fake_block_find(address, 1);
    if (!block)
        return address ? PAGEABLE : INVALID;
    if (!fake_block_holds(block, address, size))
        return INVALID;
    return block->object.kind == KIND_MANAGED ? MANAGED : PINNED;
}

static void count_bytes(residence to, residence from, size_t size) {
    if (to & ON_GPU)
        *(from & ON_GPU ? &fake.bytes_on_device : &fake.bytes_to_device) += (long long)size;
    else if (from & ON_GPU)
        fake.bytes_to_host += (long long)size;
}

static bool crosses_devices(CUdeviceptr dst, CUdeviceptr src) {
    const fake_block *to = fake_block_find(dst, 1), *from = fake_block_find(src, 1);
    return to && from && to->pool && from->pool && to->device != from->device;
}

void fake_copy_enqueue(fake_stream *stream, CUdeviceptr dst, CUdeviceptr src, size_t size) {
    residence to = find_residence(dst, size), from = find_residence(src, size);
    fake_copy copy = {.dst = dst, .src = src, .size = size, .to_pageable = to == PAGEABLE};
    copy.from_pageable = from == PAGEABLE;
    if (from == PAGEABLE && !fake.reads_pageable_late) {
        fake_race_access(NULL, (void *)src, size, false);
        copy.staged = memcpy(fake_heap_allocate(size), (const void *)src, size);
    }
    count_bytes(to, from, size);
    if (!fake.peer_copies_arrive && crosses_devices(dst, src))
        return;
    fake_stream_enqueue(stream, (fake_op){.kind = OP_COPY, .copy = copy});
}

// A pageable destination makes the call block.
static CUresult enqueue_copy(CUdeviceptr dst, residence dst_allowed, CUdeviceptr src,
                             residence src_allowed, size_t size, CUstream on) {
    fake_stream *stream;
    CUresult status = fake_stream_find(on, &stream);
    if (status || size == 0)
        return status;
    residence to = find_residence(dst, size), from = find_residence(src, size);
    if (!(to & dst_allowed) || !(from & src_allowed))
        return CUDA_ERROR_INVALID_VALUE;
    if (stream->capture) {
        fake_capture_add(
            stream, (fake_op){.kind = OP_COPY, .copy = {.dst = dst, .src = src, .size = size}});
        return CUDA_SUCCESS;
    }
    fake_copy_enqueue(stream, dst, src, size);
    return to == PAGEABLE ? fake_point_wait(fake_stream_mark_end(stream)) : CUDA_SUCCESS;
}

bool fake_copy_allows(CUmemorytype type, CUdeviceptr address, size_t size) {
    residence allowed = type == CU_MEMORYTYPE_HOST     ? ON_HOST
                        : type == CU_MEMORYTYPE_DEVICE ? KNOWN_TO_CUDA
                                                       : INVALID;
    return find_residence(address, size) & allowed;
}

void fake_copy_run(fake_stream *stream, const fake_copy *copy) {
    const void *from = copy->staged;
    void *to = (void *)copy->dst;
    if (!from && copy->from_pageable)
        from = (const void *)copy->src;
    else if (!from)
        from = fake_memory_access(stream, copy->src, copy->size, ACCESS_READ | ACCESS_BY_COPY);
    if (copy->to_pageable)
        fake_race_access(stream->fiber, to, copy->size, true);
    else
        to = fake_memory_access(stream, copy->dst, copy->size, ACCESS_WRITE | ACCESS_BY_COPY);
    if (!from || !to || from == to)
        return;
    if (MAX(copy->dst, copy->src) - MIN(copy->dst, copy->src) < copy->size)
        fake_fault_report(CUDA_ERROR_ILLEGAL_ADDRESS, "the two sides of a copy overlap");
    else
        memcpy(to, from, copy->size);
}

FAKE_FUNCTION(cuMemcpyAsync, 4000, NEEDS_CONTEXT,
              (CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream on), (dst, src, size, on)) {
    return enqueue_copy(dst, ANYWHERE, src, ANYWHERE, size, on);
}

FAKE_FUNCTION(cuMemcpyHtoDAsync, 3020, NEEDS_CONTEXT,
              (CUdeviceptr dst, const void *src, size_t size, CUstream on), (dst, src, size, on)) {
    return enqueue_copy(dst, KNOWN_TO_CUDA, (CUdeviceptr)src, ON_HOST, size, on);
}

FAKE_FUNCTION(cuMemcpyDtoHAsync, 3020, NEEDS_CONTEXT,
              (void *dst, CUdeviceptr src, size_t size, CUstream on), (dst, src, size, on)) {
    return enqueue_copy((CUdeviceptr)dst, ON_HOST, src, KNOWN_TO_CUDA, size, on);
}

static bool belongs_to(CUdeviceptr address, CUcontext handle) {
    const fake_context *context = fake_object_find(handle, KIND_CONTEXT);
    const fake_block *block = fake_block_find(address, 1);
    return context &&
           (!block || !fake_address_is_device(address) || block->device == context->device);
}

FAKE_FUNCTION(cuMemcpyPeerAsync, 4000, NEEDS_CONTEXT,
              (CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src, CUcontext src_context,
               size_t size, CUstream on),
              (dst, dst_context, src, src_context, size, on)) {
    if (!belongs_to(dst, dst_context) || !belongs_to(src, src_context))
        return CUDA_ERROR_INVALID_CONTEXT;
    return enqueue_copy(dst, KNOWN_TO_CUDA, src, KNOWN_TO_CUDA, size, on);
}

static CUresult enqueue_memset(fake_memset fill, CUstream on) {
    fake_stream *stream;
    CUresult status = fake_stream_find(on, &stream);
    if (status || fill.count == 0)
        return status;
    if (fill.dst % fill.unit || !(find_residence(fill.dst, fill.unit * fill.count) & KNOWN_TO_CUDA))
        return CUDA_ERROR_INVALID_VALUE;
    fake_stream_enqueue(stream, (fake_op){.kind = OP_MEMSET, .memset = fill});
    return CUDA_SUCCESS;
}

void fake_memset_run(fake_stream *stream, const fake_memset *fill) {
    const unsigned char *value = (const unsigned char *)&fill->value;
    size_t size = fill->unit * fill->count;
    if (fill->publishes) {
        unsigned *flag =
            fake_memory_access(stream, fill->dst, size, ACCESS_WRITE | ACCESS_VOLATILE);
        if (flag) {
            // Whoever sees the flag follows the stream, not the thread that happens to run it.
            fake_race_release(stream->fiber, flag);
            __atomic_store_n(flag, fill->value, __ATOMIC_RELEASE);
        }
        return;
    }
    if (memcmp(value, value + 1, fill->unit - 1) == 0) {
        fake_memory_fill(stream, fill->dst, size, value[0]);
        return;
    }
    unsigned char *bytes = fake_memory_access(stream, fill->dst, size, ACCESS_WRITE);
    if (!bytes)
        return;
    memcpy(bytes, value, fill->unit);
    for (size_t done = fill->unit; done < size; done *= 2)
        memcpy(bytes + done, bytes, MIN(done, size - done));
}

FAKE_FUNCTION(cuMemsetD8Async, 3020, NEEDS_CONTEXT,
              (CUdeviceptr dst, unsigned char value, size_t count, CUstream on),
              (dst, value, count, on)) {
    return enqueue_memset((fake_memset){dst, value, sizeof value, count, false}, on);
}

FAKE_FUNCTION(cuMemsetD16Async, 3020, NEEDS_CONTEXT,
              (CUdeviceptr dst, unsigned short value, size_t count, CUstream on),
              (dst, value, count, on)) {
    return enqueue_memset((fake_memset){dst, value, sizeof value, count, false}, on);
}

FAKE_FUNCTION(cuMemsetD32Async, 3020, NEEDS_CONTEXT,
              (CUdeviceptr dst, unsigned value, size_t count, CUstream on),
              (dst, value, count, on)) {
    return enqueue_memset((fake_memset){dst, value, sizeof value, count, false}, on);
}

FAKE_FUNCTION(cuStreamWriteValue32, 11070, NEEDS_CONTEXT,
              (CUstream on, CUdeviceptr dst, cuuint32_t value, unsigned flags),
              (on, dst, value, flags)) {
    return flags ? CUDA_ERROR_INVALID_VALUE
                 : enqueue_memset((fake_memset){dst, value, sizeof value, 1, true}, on);
}
