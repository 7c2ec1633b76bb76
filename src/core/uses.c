#include "core/uses.h"

#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/pending.h"

// Beyond this, a stream's oldest uses merge. Those are the likeliest to have finished, so the
// wider span costs least there.
#define MAX_USES_PER_STREAM 8
// With this many uses, several streams have come by, and some may be long done.
#define PRUNE_FROM 24

void cw_uses_init(cw_uses *uses) {
    uses->items = uses->inline_items;
    uses->count = 0;
    uses->capacity = CW_INLINE_USES;
    uses->failed_upload = NULL;
}

void cw_uses_forget_work(cw_uses *uses) {
    while (uses->count)
        cw_mark_release(uses->items[--uses->count].mark);
}

void cw_uses_clear(cw_uses *uses) {
    cw_uses_forget_work(uses);
    if (uses->items != uses->inline_items)
        free(uses->items);
    cw_transfer_release(uses->failed_upload);
    cw_uses_init(uses);
}

void cw_uses_set_failure(cw_uses *uses, cw_transfer *failed_or_null) {
    if (failed_or_null)
        failed_or_null->refs++;
    cw_transfer_release(uses->failed_upload);
    uses->failed_upload = failed_or_null;
}

int cw_uses_report_failure(cw_uses *uses) {
    int status = cw_transfer_report_once(uses->failed_upload, "into this array");
    cw_uses_set_failure(uses, NULL);
    return status;
}

static void remove_at(cw_uses *uses, size_t index) {
    cw_mark_release(uses->items[index].mark);
    uses->count--;
    memmove(&uses->items[index], &uses->items[index + 1], (uses->count - index) * sizeof(cw_use));
}

int cw_uses_order(cw_uses *uses, cw_span span, cw_stream *stream) {
    cw_context *context = stream->context;
    if (uses->failed_upload && cw_uses_report_failure(uses))
        return -1;
    if (!context->marks_work)
        return 0;
    // Newest first: waiting for that often makes the older waits needless.
    for (size_t i = uses->count; i-- > 0;) {
        const cw_use *use = &uses->items[i];
        if (cw_span_conflicts(use->span, span) &&
            cw_stream_wait_mark(stream, use->mark ? use->mark : context->handover))
            return -1;
    }
    return 0;
}

CW_APART static int grow(cw_uses *uses, size_t extra) {
    if (uses->count >= PRUNE_FROM) {
        cw_entry queries = {0};
        cw_context_relax(&queries);
        for (size_t i = uses->count; i-- > 0;)
            if (uses->items[i].mark && cw_mark_poll(uses->items[i].mark) == 1)
                remove_at(uses, i);
        cw_context_leave(&queries);
    }
    size_t capacity = 2 * (uses->count + extra);
    if (capacity <= uses->capacity)
        return 0;
    cw_use *items = malloc(capacity * sizeof *items);
    if (!items)
        return CW_FAIL_NO_MEMORY();
    memcpy(items, uses->items, uses->count * sizeof *items);
    if (uses->items != uses->inline_items)
        free(uses->items);
    uses->items = items;
    uses->capacity = capacity;
    return 0;
}

int cw_uses_reserve(cw_uses *uses, size_t extra) {
    return uses->count + extra <= uses->capacity ? 0 : grow(uses, extra);
}

// Whether reaching `later` means that `earlier` has been reached too.
static bool in_line(const cw_mark *earlier, const cw_mark *later) {
    if (!earlier || !later)
        return earlier == later;
    return earlier->stream == later->stream && later->stream->handle != CU_STREAM_PER_THREAD;
}

// Merges the stream's oldest two reads, or its oldest two writes, into the later of them.
CW_APART static void merge_oldest(cw_uses *uses, const cw_mark *mark) {
    size_t oldest[2] = {SIZE_MAX, SIZE_MAX};
    for (size_t i = 0; i < uses->count; i++) {
        cw_span *span = &uses->items[i].span;
        if (!in_line(uses->items[i].mark, mark))
            continue;
        size_t earlier = oldest[span->writes];
        if (earlier != SIZE_MAX) {
            span->begin = CW_MIN(span->begin, uses->items[earlier].span.begin);
            span->end = CW_MAX(span->end, uses->items[earlier].span.end);
            remove_at(uses, earlier);
            return;
        }
        oldest[span->writes] = i;
    }
}

void cw_uses_add(cw_uses *uses, cw_span span, cw_mark *mark) {
    size_t kept = 0, on_stream = 0;
    cw_mark_retain_fresh(mark);
    for (size_t i = 0; i < uses->count; i++) {
        cw_use use = uses->items[i];
        bool same_stream = in_line(use.mark, mark);
        bool covered = span.begin <= use.span.begin && use.span.end <= span.end;
        if (covered && (span.writes || (same_stream && !use.span.writes))) {
            cw_mark_release(use.mark);
        } else {
            uses->items[kept++] = use;
            on_stream += same_stream;
        }
    }
    uses->items[kept] = (cw_use){span, mark};
    uses->count = kept + 1;
    if (on_stream >= MAX_USES_PER_STREAM)
        merge_oldest(uses, mark);
}

cw_stream *cw_uses_sole_stream(const cw_uses *uses, cw_context *context) {
    cw_stream *sole = NULL;
    for (size_t i = 0; i < uses->count; i++) {
        cw_stream *stream = uses->items[i].mark ? uses->items[i].mark->stream : &context->legacy;
        if (sole && stream != sole)
            return NULL;
        sole = stream;
    }
    return sole;
}

// Gives unmarked work a mark, late, unless it has all finished.
static int mark_late(cw_uses *uses, cw_context *context) {
    cw_mark *late = cw_mark_retain(context->handover);
    if (!late && cw_stream_mark_if_busy(&context->legacy, &late))
        return -1;
    for (size_t i = 0; i < uses->count; i++)
        if (!uses->items[i].mark)
            uses->items[i].mark = cw_mark_retain(late);
    cw_mark_release(late);
    return 0;
}

int cw_uses_find_unfinished(cw_uses *uses, cw_span span, cw_context *context, cw_mark **found) {
    *found = NULL;
    for (size_t i = uses->count; i-- > 0;) {
        cw_use *use = &uses->items[i];
        if (!cw_span_conflicts(use->span, span))
            continue;
        int state = use->mark || mark_late(uses, context) == 0 ? cw_mark_poll(use->mark) : -1;
        if (state == 0)
            *found = cw_mark_retain(use->mark);
        if (state != 1)
            return state;
        remove_at(uses, i);
    }
    return 0;
}
