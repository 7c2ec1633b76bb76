// The record of which streams last read and wrote which bytes of an allocation. It orders work,
// orders the free, and tells whether the allocation is idle. All of it needs the context locked.
#pragma once

#include "core/mark.h"
#include "core/stream.h"

typedef struct {
    cw_span span;
    cw_mark *mark; // NULL for work from when the legacy stream was the only one
} cw_use;

#define CW_INLINE_USES 3

// Oldest first.
typedef struct {
    cw_use *items;
    size_t count, capacity;
    cw_transfer *failed_upload; // owned; the next use reports it, on whichever stream
    cw_use inline_items[CW_INLINE_USES];
} cw_uses;

void cw_uses_init(cw_uses *uses);
void cw_uses_clear(cw_uses *uses);
// The same, but a failed upload stays on record.
void cw_uses_forget_work(cw_uses *uses);

// Fails, once, if an upload failed with no one looking.
CW_APART int cw_uses_report_failure(cw_uses *uses);
void cw_uses_set_failure(cw_uses *uses, cw_transfer *failed_or_null);

// Whether the record stands for this work already, while the legacy stream is the only one. A use
// with no mark means all that stream's work so far, and allocating leaves one that covers all.
static inline bool cw_uses_cover(const cw_uses *uses, cw_span span) {
    for (const cw_use *use = uses->items; use < uses->items + uses->count; use++)
        if (!use->mark && use->span.begin <= span.begin && span.end <= use->span.end &&
            use->span.writes >= span.writes)
            return true;
    return false;
}

// Whether the newest use is the same work on the same stream, as it is in a loop. Then nothing
// needs ordering, and cw_uses_renew can stand in for cw_uses_add.
static inline bool cw_uses_repeat(const cw_uses *uses, cw_span span, const cw_stream *stream) {
    // A write that left older uses may have been promoted from a read, and so not follow them.
    if (uses->count == 0 || (span.writes && uses->count > 1))
        return false;
    const cw_use *newest = &uses->items[uses->count - 1];
    return newest->span.begin == span.begin && newest->span.end == span.end &&
           newest->span.writes == span.writes && newest->mark && newest->mark->stream == stream &&
           stream->handle != CU_STREAM_PER_THREAD;
}

static inline void cw_uses_renew(cw_uses *uses, cw_mark *mark) {
    cw_use *newest = &uses->items[uses->count - 1];
    cw_mark *before = newest->mark;
    newest->mark = cw_mark_retain_fresh(mark);
    cw_mark_release(before);
}

// Makes `stream` wait for the uses that conflict with `span`.
int cw_uses_order(cw_uses *uses, cw_span span, cw_stream *stream);
// Makes room, so that adding cannot fail once work has been queued.
int cw_uses_reserve(cw_uses *uses, size_t extra);
// Adds work that has been ordered by cw_uses_order, and forgets what that makes redundant.
// The mark has just been recorded.
void cw_uses_add(cw_uses *uses, cw_span span, cw_mark *mark);

// The stream that all uses are on. NULL if there are none, or several.
cw_stream *cw_uses_sole_stream(const cw_uses *uses, cw_context *context);
// Finds an unfinished use that conflicts with `span`, and gives its mark, retained, or NULL.
int cw_uses_find_unfinished(cw_uses *uses, cw_span span, cw_context *context, cw_mark **found);
