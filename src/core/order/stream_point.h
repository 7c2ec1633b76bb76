// A point in a stream: a pooled event, recorded once and shared by all who wait for it.
#pragma once

#include "core/base/lock.h"

struct cw_stream_point {
    atomic_size_t refs;
    CUevent event;
    cw_stream *stream; // owned
    uint64_t position; // later points of the stream have larger ones
    atomic_bool reached;
    cw_stream_point *next_cached;
};

typedef struct cw_point_cache {
    _Atomic(cw_stream_point *)
        latest; // a loop of launches gets by with this one, and takes no lock
    cw_lock lock;
    cw_stream_point *first;
    size_t count;
} cw_point_cache;

// Whether a point can be recorded with no new event, which takes device memory; and making it so.
// Both need the context locked, and the second needs it entered.
static inline bool cw_point_is_reserved(const cw_point_cache *cache) {
    return atomic_load_explicit(&cache->latest, memory_order_relaxed) != NULL;
}
int cw_point_reserve(cw_context *context);

// Records the stream's present end. Needs the context entered and locked.
cw_stream_point *cw_point_record(cw_stream *stream);
// Both take NULL, and neither blocks.
static inline cw_stream_point *cw_point_retain(cw_stream_point *point) {
    if (point)
        atomic_fetch_add_explicit(&point->refs, 1, memory_order_relaxed);
    return point;
}
void cw_point_release(cw_stream_point *point);
// Retains a point that was recorded under the lock that is still held, so that no other thread
// knows of it yet. Takes NULL.
static inline cw_stream_point *cw_point_retain_fresh(cw_stream_point *point) {
    if (point)
        atomic_store_explicit(&point->refs,
                              atomic_load_explicit(&point->refs, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    return point;
}

// These need the context entered. NULL counts as reached.
int cw_point_poll(cw_stream_point *point);
int cw_point_wait(cw_stream_point *point);
// The same for a context that it enters itself.
int cw_point_wait_in(cw_context *context, cw_stream_point *point);

// Makes later work on the stream wait for the point. Needs the context entered and locked.
int cw_point_precede(cw_stream *stream, cw_stream_point *point);
// Records the stream's end, or gives NULL if it is idle. Needs the same.
int cw_point_record_if_busy(cw_stream *stream, cw_stream_point **end);
// Call before a second stream is used. Needs the context entered.
int cw_points_start_recording(cw_context *context);

void cw_point_cache_destroy(cw_point_cache *cache);
