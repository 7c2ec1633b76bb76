// The record of which streams last read and wrote which bytes of a resource. It orders work,
// orders the free, and tells whether the resource is idle. All of it needs the context locked.
#pragma once

#include "core/order/stream.h"
#include "core/order/stream_point.h"

typedef struct {
    cw_span span;
    cw_stream_point *point; // NULL for work from when the legacy stream was the only one
} cw_use;

#define CW_INLINE_USES 3

// Oldest first.
typedef struct {
    cw_use *items;
    size_t count, capacity;
    cw_outcome *failed_upload; // owned; the next use reports it, on whichever stream
    cw_use inline_items[CW_INLINE_USES];
} cw_history;

void cw_history_init(cw_history *history);
void cw_history_clear(cw_history *history);
// The same, but a failed upload stays on record.
void cw_history_forget_work(cw_history *history);

// Fails, once, if an upload failed with no one looking.
CW_APART int cw_history_report_failure(cw_history *history);
void cw_history_set_failure(cw_history *history, cw_outcome *failed_or_null);

// Whether the record stands for this work already, while the legacy stream is the only one. A use
// with no point means all that stream's work so far, and allocating leaves one that covers all.
static inline bool cw_history_covers(const cw_history *history, cw_span span) {
    for (const cw_use *use = history->items; use < history->items + history->count; use++)
        if (!use->point && use->span.begin <= span.begin && span.end <= use->span.end &&
            use->span.writes >= span.writes)
            return true;
    return false;
}

// Whether the newest use is the same work on the same stream, as it is in a loop. Then nothing
// needs ordering, and cw_history_renew can stand in for cw_history_add.
static inline bool cw_history_repeats(const cw_history *history, cw_span span,
                                      const cw_stream *stream) {
    // A write that left older uses may have been promoted from a read, and so not follow them.
    if (history->count == 0 || (span.writes && history->count > 1))
        return false;
    const cw_use *newest = &history->items[history->count - 1];
    return newest->span.begin == span.begin && newest->span.end == span.end &&
           newest->span.writes == span.writes && newest->point && newest->point->stream == stream &&
           stream->handle != CU_STREAM_PER_THREAD;
}

static inline void cw_history_renew(cw_history *history, cw_stream_point *point) {
    cw_use *newest = &history->items[history->count - 1];
    cw_stream_point *before = newest->point;
    newest->point = cw_point_retain_fresh(point);
    cw_point_release(before);
}

// Makes `stream` wait for the uses that conflict with `span`.
int cw_history_order(cw_history *history, cw_span span, cw_stream *stream);
// Makes room, so that adding cannot fail once work has been queued.
int cw_history_reserve(cw_history *history, size_t extra);
// Adds work that has been ordered by cw_history_order, and forgets what that makes redundant.
// The point has just been recorded.
void cw_history_add(cw_history *history, cw_span span, cw_stream_point *point);

// The stream that all uses are on. NULL if there are none, or several.
cw_stream *cw_history_sole_stream(const cw_history *history, cw_context *context);
// Finds an unfinished use that conflicts with `span`, and gives its point, retained, or NULL.
int cw_history_find_unfinished(cw_history *history, cw_span span, cw_context *context,
                               cw_stream_point **found);
