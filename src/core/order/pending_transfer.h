// Unfinished transfers. No event can stand for chunks that are not queued yet, so whatever depends
// on one joins it on the host.
#pragma once

#include "core/base/task_queue.h"
#include "core/staging/double_buffer.h"

// What some work touches.
typedef struct {
    const cw_stream *stream; // or NULL
    const cw_access *accesses;
    size_t access_count;
    cw_span host; // addresses
} cw_footprint;

struct cw_transfer {
    atomic_size_t refs;
    cw_task task;
    cw_link link; // among the unfinished, in order of issue
    uint64_t serial;
    pthread_t issuer;

    // Owned until it has finished.
    cw_stream *stream;
    cw_access access;
    cw_stream_point *after; // what the device must reach first; NULL if nothing

    cw_span host;
    bool blocks_stream; // later work on the stream follows it
    bool queued;        // it is all on the stream, before `gate`, and is ordered as a kernel is
    cw_copy_plan plan;

    atomic_bool done;
    bool failed;
    atomic_bool reported;
    cw_error error;
};

// Does not block, and takes NULL.
void cw_transfer_release(cw_transfer *transfer);
// Waits for it to end, and fails only if the wait does.
int cw_transfer_wait(cw_transfer *transfer);

// Fails with the error of a transfer that failed, unless that has been reported. Takes NULL.
int cw_transfer_report_once(cw_transfer *failed, const char *where);

// These three do not block.
bool cw_pending_any(void);
bool cw_pending_blocks(const cw_footprint *footprint);
bool cw_pending_on_stream(const cw_stream *stream);

// Waits for the transfers issued so far that the claim must follow.
int cw_pending_join(const cw_footprint *footprint);

// A transfer that is all that keeps some device memory from being freed, retained, or NULL.
// Needs the context locked.
cw_transfer *cw_pending_find_last_user(const cw_context *context);

// Needs the context locked, so that no operation slips in between ordering and listing.
void cw_pending_add(cw_transfer *transfer);
// Waits for the earlier transfers that this one must follow.
int cw_pending_wait_for_earlier(cw_transfer *transfer);
void cw_pending_finish(cw_transfer *transfer);

// Fails, once, with the error of a transfer on the stream that failed with no one looking.
CW_APART int cw_pending_report_failure(cw_stream *stream);
