// Unfinished transfers. No event can stand for chunks that are not queued yet, so whatever depends
// on one joins it on the host.
#pragma once

#include "core/base/interval_tree.h"
#include "core/base/list.h"
#include "core/order/outcome.h"

// What some work touches.
typedef struct {
    const cw_stream *stream; // or NULL
    const cw_access *accesses;
    size_t access_count;
    cw_span host; // addresses
} cw_footprint;

typedef struct {
    cw_outcome outcome;
    cw_link link; // among the unfinished, in order of issue
    uint64_t serial;
    pthread_t issuer;

    // Owned until it has finished.
    cw_stream *stream;
    cw_access access;
    cw_stream_point *after; // what the device must reach first; NULL if nothing

    cw_span host;
    bool blocks_stream; // later work on the stream follows it
    bool queued;        // it is all on the stream, before `after`, and is ordered as a kernel is

    atomic_bool done;
    // Its places in the trees of its host memory, its resource and its stream.
    struct cw_pending_place {
        cw_interval interval, **tree; // NULL if it is in none
        void *transfer;
    } places[3];
} cw_pending;

static inline cw_footprint cw_pending_footprint(const cw_pending *transfer) {
    return (cw_footprint){transfer->stream, &transfer->access, 1, transfer->host};
}

// Does not block, and takes NULL.
static inline void cw_pending_release(cw_pending *transfer) {
    cw_outcome_release(transfer ? &transfer->outcome : NULL);
}
// Waits for it to end, and fails only if the wait does.
int cw_pending_wait(cw_pending *transfer);
// Fails with the error of a transfer that is done, if it had one. Does not block.
int cw_pending_report(cw_pending *transfer);

// These three do not block.
bool cw_pending_any(void);
bool cw_pending_blocks(const cw_footprint *footprint);
bool cw_pending_on_stream(const cw_stream *stream);

// Waits for the transfers issued so far that such work must follow.
int cw_pending_join(const cw_footprint *footprint);

// A transfer that is all that keeps some device memory from being freed, retained, or NULL.
// Needs the context locked.
cw_pending *cw_pending_find_last_user(const cw_context *context);

// Waits until the stream may have one more.
int cw_pending_wait_for_place(cw_stream *stream);
// Needs the context locked, so that no operation slips in between ordering and listing.
void cw_pending_add(cw_pending *transfer);
// Waits for the earlier transfers that this one must follow.
int cw_pending_wait_for_earlier(cw_pending *transfer);
void cw_pending_finish(cw_pending *transfer);
