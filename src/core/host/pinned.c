#include "core/host/pinned.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/runtime.h"
#include "core/order/context.h"

#define HUGE_PAGE (2 * CW_MIB)

typedef struct {
    uintptr_t begin, end;
    // Before Linux 5.9, a write after a fork moves the process off the page that the GPU sees.
    unsigned forks;
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *registrations;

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

// Ranges that overlap are equal, and registrations never overlap.
static int compare(const void *left, const void *right) {
    const registration *a = left, *b = right;
    return (a->begin >= b->end) - (b->begin >= a->end);
}

void cw_pinned_forget(void *start) {
    registration key = {.begin = (uintptr_t)start, .end = (uintptr_t)start + 1};
    pthread_mutex_lock(&lock);
    registration **found = (registration **)tfind(&key, &registrations, compare);
    registration *entry = found ? *found : NULL;
    tdelete(&key, &registrations, compare);
    pthread_mutex_unlock(&lock);
    free(entry);
}

// Without an entry the memory is merely staged like any other, so failure needs no report.
static void remember(void *start, size_t size) {
    registration *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (registration){(uintptr_t)start, (uintptr_t)start + size, cw_runtime_forks()};
    pthread_mutex_lock(&lock);
    registration **stored = (registration **)tsearch(entry, &registrations, compare);
    if (!stored || *stored != entry)
        free(entry);
    pthread_mutex_unlock(&lock);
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

bool cw_pinned_covers(const void *start, size_t size) {
    registration key = {.begin = (uintptr_t)start, .end = (uintptr_t)start + 1};
    pthread_mutex_lock(&lock);
    registration **found = (registration **)tfind(&key, &registrations, compare);
    bool covers =
        found && key.begin + size <= (*found)->end && (*found)->forks == cw_runtime_forks();
    pthread_mutex_unlock(&lock);
    return covers;
}

int cw_pinned_buffer_create_inherited(cw_pinned_buffer *buffer, size_t size,
                                      const cw_context *user) {
    char *start = cw_host_map(size, 0);
    if (!start)
        return -1;
    cw_context *owner = cw_pinned_register(start, size, user);
    if (!owner) {
        munmap(start, size);
        return -1;
    }
    *buffer = (cw_pinned_buffer){start, size, owner};
    return 0;
}

int cw_pinned_buffer_create(cw_pinned_buffer *buffer, size_t size, const cw_context *user) {
    if (cw_pinned_buffer_create_inherited(buffer, size, user))
        return -1;
    madvise(buffer->start, size, MADV_DONTFORK);
    return 0;
}

void cw_pinned_buffer_destroy(cw_pinned_buffer *buffer) {
    // Pages that the driver still knows must not be mapped anew for something else.
    if (buffer->start && cw_pinned_unregister(buffer->start, buffer->owner) == 0)
        munmap(buffer->start, buffer->size);
    buffer->start = NULL;
}
