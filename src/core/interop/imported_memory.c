#include "core/interop/imported_memory.h"

#include <search.h>

static cw_lock lock = CW_LOCK(CW_RANK_IMPORTED_ADDRESSES);
static void *records;

// A record may outlive its range, and then overlap a later one.
static int compare(const void *left, const void *right) {
    const cw_allocation *a = left, *b = right;
    const uintptr_t keys[][2] = {{a->resource.address, b->resource.address},
                                 {a->size, b->size},
                                 {a->memory, b->memory},
                                 {(uintptr_t)a->resource.context, (uintptr_t)b->resource.context}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void dispose(cw_resource *resource) {
    cw_lock_take(&lock);
    void **stored = (void **)tfind(resource, &records, compare);
    // A later record of the range may have taken its place.
    if (stored && *stored == resource)
        tdelete(resource, &records, compare);
    cw_lock_release(&lock);
    cw_resource_destroy(resource);
}

static const cw_resource_kind kind = {.dispose = dispose};

cw_allocation *cw_imported_memory_share(cw_context *context, cw_memory memory, CUdeviceptr start,
                                        size_t size) {
    const cw_allocation key = {
        .resource = {.context = context, .address = start}, .memory = memory, .size = size};
    cw_lock_take(&lock);
    cw_allocation **stored = (cw_allocation **)tfind(&key, &records, compare);
    cw_allocation *shared = stored && cw_refs_revive(&(*stored)->resource.refs) ? *stored : NULL;
    if (!shared && (shared = cw_allocation_new(&kind, context, memory, start, size))) {
        shared->is_imported = true;
        if (stored) {
            *stored = shared;
        } else if (!tsearch(shared, &records, compare)) {
            cw_resource_destroy(&shared->resource);
            shared = NULL;
            (void)CW_FAIL_NO_MEMORY();
        }
    }
    cw_lock_release(&lock);
    return shared;
}
