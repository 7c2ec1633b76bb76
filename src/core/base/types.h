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

typedef struct cw_allocation cw_allocation;
typedef struct cw_small_buffer cw_small_buffer;
typedef struct cw_context cw_context;
typedef struct cw_graph cw_graph;
typedef struct cw_stream_point cw_stream_point;
typedef struct cw_stream cw_stream;
typedef struct cw_transfer cw_transfer;

#define CW_KIB ((size_t)1 << 10)
#define CW_MIB ((size_t)1 << 20)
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

// An operand of some work: a span of one allocation.
typedef struct {
    cw_allocation *allocation;
    cw_span span;
} cw_access;

// A circular list; the head is a link that belongs to no element.
typedef struct cw_link {
    struct cw_link *prev, *next;
} cw_link;

static inline void cw_link_init(cw_link *link) {
    link->prev = link->next = link;
}

static inline bool cw_link_is_alone(const cw_link *link) {
    return link->next == link;
}

static inline void cw_link_append(cw_link *head, cw_link *link) {
    link->prev = head->prev;
    link->next = head;
    head->prev->next = link;
    head->prev = link;
}

static inline void cw_link_remove(cw_link *link) {
    link->prev->next = link->next;
    link->next->prev = link->prev;
    cw_link_init(link);
}

// Takes a reference to an object found in a list, unless it is already being destroyed.
static inline bool cw_refs_revive(atomic_size_t *refs) {
    size_t count = atomic_load(refs);
    while (count && !atomic_compare_exchange_weak(refs, &count, count + 1)) {
    }
    return count != 0;
}
