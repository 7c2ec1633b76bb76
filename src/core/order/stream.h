// Streams: cudawrap's own, other libraries', and each context's legacy default stream.
#pragma once

#include "core/base/list.h"
#include "core/base/task_queue.h"
#include "core/order/outcome.h"
#include "core/order/pace.h"

typedef enum {
    CW_STREAM_LEGACY,
    CW_STREAM_OWNED,
    // Its owner may destroy it, so its handle is used only when a caller names the stream.
    CW_STREAM_FOREIGN,
} cw_stream_kind;

#define CW_WAITS_REMEMBERED 8

// What a stream's operations go to while cudawrap is capturing it.
typedef struct {
    // Records that work which is queued on the stream directly, just before or after, has these
    // operands. Gives 1, 0 if the capture has ended meanwhile, or -1. Takes the locks itself.
    int (*note_operands)(cw_stream *stream, const cw_access *accesses, size_t count);
} cw_recorder;

struct cw_stream {
    atomic_size_t refs;
    cw_context *context; // owned
    CUstream handle;
    cw_stream_kind kind;
    unsigned long long driver_id;
    uint64_t serial;     // never reused
    CUcontext partition; // its green context, or NULL
    cw_link link;        // in the context's list

    _Atomic(const cw_recorder *) recorder; // or NULL

    // Guarded by the context's lock.
    void *recording;            // the recorder's own
    pthread_t capturing_thread; // while it has a recorder
    CUevent before_capture;     // its end when it last joined one of cudawrap's captures, or NULL
    uint64_t points;
    // The uploads from scratch memory, and how many of them a wait has seen finish, which it sets
    // without the lock.
    uint64_t uploads;
    _Atomic(uint64_t) finished_uploads;
    cw_pace pace;
    struct cw_persistence *persistence; // that of its innermost persist() block, or NULL
    struct {
        uint64_t serial, position;
    } waited[CW_WAITS_REMEMBERED]; // so that a repeated wait is skipped

    // Apart, since a callback may wait for a transfer that was issued after it.
    cw_queue transfers, callbacks;
    atomic_size_t unfinished_transfers;    // that later work on it follows
    struct cw_interval *unqueued;          // those of them not yet on it; under their own lock
    _Atomic(cw_outcome *) failed_transfer; // reported by the next operation
    cw_task teardown;
    void *wrapper; // the Python object, if there is one; guarded by the GIL
};

// Neither blocks.
cw_stream *cw_stream_retain(cw_stream *stream);
void cw_stream_release(cw_stream *stream);

// Whether the stream is recording a graph: 1, 0 or -1. Needs the context entered.
int cw_stream_is_capturing(cw_stream *stream);
// Call before it joins a capture, during which it can't be asked. Needs the context locked too.
int cw_stream_mark_before_capture(cw_stream *stream);
// Whether the driver has finished its work: 1, 0 or -1. Needs the same.
int cw_stream_query(cw_stream *stream);

// These three set the failure, and give -1; the last does so once for a transfer that failed with
// no one looking, and else gives 0.
int cw_stream_fail_capture_ended(void);
int cw_stream_refuse_in_capture(const char *what);
CW_APART int cw_stream_report_failure(cw_stream *stream);
