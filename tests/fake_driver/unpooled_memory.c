// Memory that is not a pool's: managed, pinned, and plain device memory.
#include "block.h"

#include <sys/mman.h>

// Only the start of a large managed block is poisoned, so that the rest isn't committed.
#define MAX_POISONED_BYTES ((size_t)16 << 20)

static void destroy_block(void *self) {
    fake_block *block = self;
    if (block->object.kind == KIND_MANAGED || block->is_mapped_by_driver)
        munmap(block->bytes, block->size);
    fake_object_remove(&block->object);
    fake_block_destroy(block);
}

static fake_block *add_block(fake_kind kind, void *host, size_t size) {
    fake_context *context = fake_context_current();
    fake_block *block = fake_block_create(context->device, host, size);
    fake_object_add(&block->object, kind, context, destroy_block);
    return block;
}

static fake_block *find_start(CUdeviceptr address, fake_kind kind) {
    fake_block *block = fake_block_find(address, 1);
    return block && block->object.kind == kind && block->address == address ? block : NULL;
}

FAKE_FUNCTION(cuMemAllocManaged, 6000, NEEDS_CONTEXT,
              (CUdeviceptr * address, size_t size, unsigned flags), (address, size, flags)) {
    if (size == 0 || (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST))
        return CUDA_ERROR_INVALID_VALUE;
    if (size > fake_device_free_bytes(fake_context_current()->device))
        return fake_violation_report(
            CUDA_ERROR_OUT_OF_MEMORY,
            "%zu managed bytes are more than is free, which can hang a GPU", size);
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(host, FAKE_POISON, MIN(size, MAX_POISONED_BYTES));
    fake_block *block = add_block(KIND_MANAGED, host, size);
    block->sync_memops = true;
    *address = block->address;
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuMemAlloc, 3020, NEEDS_CONTEXT, (CUdeviceptr * address, size_t size),
              (address, size)) {
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (size > fake_device_free_bytes(fake_context_current()->device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_block *block = add_block(KIND_ALLOCATION, NULL, size);
    fake_object_charge(&block->object, size);
    *address = block->address;
    return CUDA_SUCCESS;
}

static fake_block *find_unpooled(CUdeviceptr address) {
    fake_block *block = find_start(address, KIND_ALLOCATION);
    return block && !block->pool ? block : find_start(address, KIND_MANAGED);
}

// Waits for the owning context, as the real one does, except for pool memory.
FAKE_FUNCTION(cuMemFree, 3020, NEEDS_CONTEXT, (CUdeviceptr address), (address)) {
    fake_block *block = find_unpooled(address);
    CUresult status = block ? fake_context_wait(block->object.context) : CUDA_SUCCESS;
    if (status || !address)
        return status;
    block = find_unpooled(address);
    if (!block)
        return fake_pool_free(address);
    destroy_block(block);
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuMemHostAlloc, 2020, NEEDS_CONTEXT, (void **host, size_t size, unsigned flags),
              (host, size, flags)) {
    if (size == 0 || (flags & ~(unsigned)(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)))
        return CUDA_ERROR_INVALID_VALUE;
    *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*host == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    add_block(KIND_REGISTRATION, *host, size)->is_mapped_by_driver = true;
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuMemFreeHost, 2000, NEEDS_CONTEXT, (void *host), (host)) {
    fake_block *block = find_start((CUdeviceptr)host, KIND_REGISTRATION);
    if (!block || !block->is_mapped_by_driver)
        return fake_violation_report(CUDA_ERROR_INVALID_VALUE, "%p is not from cuMemHostAlloc",
                                     host);
    destroy_block(block);
    return CUDA_SUCCESS;
}

static bool can_be_pinned(void *host, size_t size, bool read_only) {
    size_t lead = (uintptr_t)host % FAKE_PAGE;
    char *first_page = (char *)host - lead;
    if (msync(first_page, lead + size, MS_ASYNC) != 0)
        return false;
    // With a length of zero this only asks whether Linux knows the advice.
    return read_only || madvise(first_page, 0, MADV_POPULATE_WRITE) != 0 ||
           madvise(first_page, FAKE_PAGE, MADV_POPULATE_WRITE) == 0;
}

FAKE_FUNCTION(cuMemHostRegister, 6050, NEEDS_CONTEXT, (void *host, size_t size, unsigned flags),
              (host, size, flags)) {
    const unsigned known =
        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_READ_ONLY;
    bool read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    if (!fake.host_registration)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!host || !size || (flags & ~known) || !can_be_pinned(host, size, read_only))
        return CUDA_ERROR_INVALID_VALUE;
    const fake_block *other = fake_block_find((CUdeviceptr)host, size);
    if (other)
        return other->object.kind == KIND_REGISTRATION ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                                       : CUDA_ERROR_INVALID_VALUE;
    add_block(KIND_REGISTRATION, host, size)->read_only = read_only;
    return CUDA_SUCCESS;
}

// No wait is promised, so none is made: work still queued on the range faults.
FAKE_FUNCTION(cuMemHostUnregister, 4000, NEEDS_CONTEXT, (void *host), (host)) {
    fake_block *block = find_start((CUdeviceptr)host, KIND_REGISTRATION);
    if (!block)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    destroy_block(block);
    return CUDA_SUCCESS;
}
