// The names and small types that all of the core shares.
//
// Unless its comment says otherwise, a core function may block, so it is called without the GIL.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/driver.h"

typedef struct cw_context cw_context;
typedef struct cw_resource cw_resource;
typedef struct cw_stream cw_stream;
typedef struct cw_stream_point cw_stream_point;

#define CW_KIB ((size_t)1 << 10)
#define CW_MIB ((size_t)1 << 20)
#define CW_CACHE_LINE 64
#define CW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CW_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

// Bytes [begin, end) that some work reads, or may also write.
typedef struct {
    size_t begin, end;
    bool writes;
} cw_span;

static inline bool cw_span_conflicts(cw_span a, cw_span b) {
    return (a.writes || b.writes) && a.begin < b.end && b.begin < a.end;
}

// An operand of some work: a span of one resource.
typedef struct {
    cw_resource *resource;
    cw_span span;
} cw_access;

// Takes a reference to an object found in a list, unless it is already being destroyed.
static inline bool cw_refs_revive(atomic_size_t *refs) {
    size_t count = atomic_load(refs);
    while (count && !atomic_compare_exchange_weak(refs, &count, count + 1)) {
    }
    return count != 0;
}
