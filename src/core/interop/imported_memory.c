#include "core/interop/imported_memory.h"

#include <search.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *own, *foreign;

// Ranges that overlap are equal, and cudawrap's own never overlap.
static int compare_own(const void *left, const void *right) {
    const cw_allocation *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

// A record may outlive its range, and then overlap a later one.
static int compare_foreign(const void *left, const void *right) {
    const cw_allocation *a = left, *b = right;
    const uintptr_t keys[][2] = {{a->address, b->address},
                                 {a->size, b->size},
                                 {a->memory, b->memory},
                                 {(uintptr_t)a->context, (uintptr_t)b->context}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

int cw_addresses_list(cw_allocation *allocation) {
    // A module stands for its globals, wherever they are, and so has no range.
    if (allocation->listed || allocation->foreign || !allocation->size || !allocation->address)
        return 0;
    pthread_mutex_lock(&lock);
    cw_allocation **stored = (cw_allocation **)tsearch(allocation, &own, compare_own);
    allocation->listed = stored && *stored == allocation;
    pthread_mutex_unlock(&lock);
    return stored ? 0 : CW_FAIL_NO_MEMORY();
}

void cw_addresses_unlist(cw_allocation *allocation) {
    if (!allocation->listed)
        return;
    pthread_mutex_lock(&lock);
    if (atomic_exchange(&allocation->listed, false))
        tdelete(allocation, allocation->foreign ? &foreign : &own,
                allocation->foreign ? compare_foreign : compare_own);
    pthread_mutex_unlock(&lock);
}

cw_allocation *cw_addresses_find(CUdeviceptr address) {
    const cw_allocation key = {.address = address, .size = 1};
    pthread_mutex_lock(&lock);
    cw_allocation **stored = (cw_allocation **)tfind(&key, &own, compare_own);
    cw_allocation *found = stored && cw_refs_revive(&(*stored)->refs) ? *stored : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

static void release_nothing(CUdeviceptr address, void *owner) {
    (void)address;
    (void)owner;
}

cw_allocation *cw_addresses_share(cw_context *context, cw_memory memory, CUdeviceptr start,
                                  size_t size) {
    static const cw_lender other_library = {release_nothing, false};
    const cw_allocation key = {
        .context = context, .memory = memory, .address = start, .size = size};
    pthread_mutex_lock(&lock);
    cw_allocation **stored = (cw_allocation **)tfind(&key, &foreign, compare_foreign);
    bool is_known = stored && cw_refs_revive(&(*stored)->refs);
    cw_allocation *shared =
        is_known ? *stored
                 : cw_allocation_adopt(context, memory, start, size, &other_library, NULL);
    if (shared && !is_known) {
        shared->foreign = true;
        if (stored) {
            cw_allocation *dying = *stored;
            *stored = shared;
            dying->listed = false;
        }
        shared->listed = stored || tsearch(shared, &foreign, compare_foreign);
    }
    pthread_mutex_unlock(&lock);
    if (!shared || is_known || shared->listed)
        return shared;
    cw_allocation_release(shared);
    (void)CW_FAIL_NO_MEMORY();
    return NULL;
}
