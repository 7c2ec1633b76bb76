#include "core/order/access_merge.h"

#include <stdlib.h>

// Beyond this many separate reads, or writes, of one allocation, the last spans the rest.
#define MAX_SPANS 4

static int compare_accesses(const void *left, const void *right) {
    const cw_access *a = left, *b = right;
    if (a->resource != b->resource)
        return (uintptr_t)a->resource > (uintptr_t)b->resource ? 1 : -1;
    if (a->span.writes != b->span.writes)
        return a->span.writes - b->span.writes;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

size_t cw_accesses_merge(cw_access *accesses, size_t count) {
    cw_access *last = NULL;
    size_t kept = 0, alike = 0;
    if (count)
        qsort(accesses, count, sizeof *accesses, compare_accesses);
    for (size_t i = 0; i < count; i++) {
        cw_access access = accesses[i];
        if (access.span.begin == access.span.end)
            continue;
        if (!last || last->resource != access.resource || last->span.writes != access.span.writes)
            alike = 0;
        if (alike &&
            (access.span.begin <= last->span.end || (access.resource && alike == MAX_SPANS))) {
            last->span.end = CW_MAX(last->span.end, access.span.end);
            continue;
        }
        *(last = &accesses[kept++]) = access;
        alike++;
    }
    return kept;
}
