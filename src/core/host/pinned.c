#include "core/host/pinned.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/address_map.h"
#include "core/base/runtime.h"
#include "core/order/context.h"

#define HUGE_PAGE (2 * CW_MIB)

typedef struct {
    cw_address_range range;
    // Before Linux 5.9, a write after a fork moves the process off the page that the GPU sees.
    unsigned forks;
} registration;

static cw_lock lock = CW_LOCK(CW_RANK_PINNED_RANGES);
static cw_address_map registrations;

char *cw_host_map(size_t size, size_t header) {
    size_t page = (size_t)getpagesize();
    size_t length = (size + page - 1) / page * page, slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped = size > SIZE_MAX / 2 ? MAP_FAILED
                                       : mmap(NULL, header + length + slack, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        cw_error_set(CW_ERROR_HOST_MEMORY, "the host has no room for %zu bytes", size);
        return NULL;
    }
    if (!slack)
        return mapped + header;
    size_t skipped = -(uintptr_t)(mapped + header) % HUGE_PAGE;
    char *start = mapped + header + skipped;
    if (skipped)
        munmap(mapped, skipped);
    munmap(start + length, slack - skipped);
    madvise(start, length, MADV_HUGEPAGE);
    return start;
}

void cw_pinned_forget(void *start) {
    cw_lock_take(&lock);
    cw_address_range *found = cw_address_map_find(&registrations, (uintptr_t)start);
    if (found)
        cw_address_map_remove(&registrations, found);
    cw_lock_release(&lock);
    free(found);
}

bool cw_pinned_covers(const void *start, size_t size) {
    cw_lock_take(&lock);
    const registration *found =
        (registration *)cw_address_map_find(&registrations, (uintptr_t)start);
    bool covers =
        found && (uintptr_t)start + size <= found->range.end && found->forks == cw_runtime_forks();
    cw_lock_release(&lock);
    return covers;
}

// Without an entry the memory is merely staged like any other, so failure needs no report.
static void remember(void *start, size_t size) {
    registration *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (registration){{(uintptr_t)start, (uintptr_t)start + size}, cw_runtime_forks()};
    cw_lock_take(&lock);
    if (cw_address_map_insert(&registrations, &entry->range) != 1)
        free(entry);
    cw_lock_release(&lock);
}

static cw_context *pin(void *start, size_t size, const cw_context *user, unsigned flags) {
    cw_context *owner = cw_context_primary(user->ordinal);
    cw_entry entry;
    if (!owner || cw_context_enter(owner, &entry))
        return NULL;
    int status = CW_CALL(cuMemHostRegister, start, size,
                         CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | flags);
    cw_context_leave(&entry);
    if (status)
        return NULL;
    remember(start, size);
    return owner;
}

cw_context *cw_pinned_register(void *start, size_t size, const cw_context *user) {
    return pin(start, size, user, 0);
}

cw_context *cw_pinned_register_read_only(void *start, size_t size, const cw_context *user) {
    return pin(start, size, user, CU_MEMHOSTREGISTER_READ_ONLY);
}

int cw_pinned_unregister(void *start, cw_context *owner) {
    cw_entry entry;
    if (cw_context_enter(owner, &entry))
        return -1;
    cw_pinned_forget(start);
    int status = CW_CALL(cuMemHostUnregister, start);
    cw_context_leave(&entry);
    return status;
}

static int take_from_driver(cw_pinned_buffer *buffer, size_t size, const cw_context *user) {
    cw_context *owner = cw_context_primary(user->ordinal);
    cw_entry entry;
    if (!owner || cw_context_enter(owner, &entry))
        return -1;
    void *start = NULL;
    int status =
        CW_CALL(cuMemHostAlloc, &start, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    cw_context_leave(&entry);
    if (status)
        return -1;
    remember(start, size);
    *buffer = (cw_pinned_buffer){start, size, owner, true};
    return 0;
}

static void return_to_driver(const cw_pinned_buffer *buffer) {
    cw_entry entry;
    cw_pinned_forget(buffer->start);
    if (cw_context_enter(buffer->owner, &entry) == 0) {
        cw_cu.cuMemFreeHost(buffer->start);
        cw_context_leave(&entry);
    }
}

int cw_pinned_buffer_create_inherited(cw_pinned_buffer *buffer, size_t size,
                                      const cw_context *user) {
    if (!user->traits.registers_host_memory)
        return take_from_driver(buffer, size, user);
    char *start = cw_host_map(size, 0);
    if (!start)
        return -1;
    cw_context *owner = cw_pinned_register(start, size, user);
    if (!owner) {
        munmap(start, size);
        return cw_error_last()->code == CUDA_ERROR_NOT_SUPPORTED
                   ? take_from_driver(buffer, size, user)
                   : -1;
    }
    *buffer = (cw_pinned_buffer){start, size, owner, false};
    return 0;
}

int cw_pinned_buffer_create(cw_pinned_buffer *buffer, size_t size, const cw_context *user) {
    if (cw_pinned_buffer_create_inherited(buffer, size, user))
        return -1;
    if (!buffer->is_the_drivers)
        madvise(buffer->start, size, MADV_DONTFORK);
    return 0;
}

void cw_pinned_buffer_destroy(cw_pinned_buffer *buffer) {
    if (buffer->start && buffer->is_the_drivers)
        return_to_driver(buffer);
    // Pages that the driver still knows must not be mapped anew for something else.
    else if (buffer->start && cw_pinned_unregister(buffer->start, buffer->owner) == 0)
        munmap(buffer->start, buffer->size);
    buffer->start = NULL;
}
