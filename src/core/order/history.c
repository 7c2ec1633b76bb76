#include "core/order/history.h"

#include <stdlib.h>
#include <string.h>

#include "core/order/context.h"

// Beyond this, a stream's oldest uses merge. Those are the likeliest to have finished, so the
// wider span costs least there.
#define MAX_USES_PER_STREAM 8
// With this many uses, several streams have come by, and some may be long done.
#define PRUNE_FROM 24

void cw_history_init(cw_history *history) {
    history->items = history->inline_items;
    history->count = 0;
    history->capacity = CW_INLINE_USES;
    history->failed_upload = NULL;
}

void cw_history_forget_work(cw_history *history) {
    while (history->count)
        cw_point_release(history->items[--history->count].point);
}

void cw_history_clear(cw_history *history) {
    cw_history_forget_work(history);
    if (history->items != history->inline_items)
        free(history->items);
    cw_outcome_release(history->failed_upload);
    cw_history_init(history);
}

void cw_history_set_failure(cw_history *history, cw_outcome *failed_or_null) {
    cw_outcome_retain(failed_or_null);
    cw_outcome_release(history->failed_upload);
    history->failed_upload = failed_or_null;
}

int cw_history_report_failure(cw_history *history) {
    int status = cw_outcome_report_once(history->failed_upload, "into this array");
    cw_history_set_failure(history, NULL);
    return status;
}

static void remove_at(cw_history *history, size_t index) {
    cw_point_release(history->items[index].point);
    history->count--;
    memmove(&history->items[index], &history->items[index + 1],
            (history->count - index) * sizeof(cw_use));
}

int cw_history_order(cw_history *history, cw_span span, cw_stream *stream) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    cw_context *context = stream->context;
    if (history->failed_upload && cw_history_report_failure(history))
        return -1;
    if (!context->records_points)
        return 0;
    // Newest first: waiting for that often makes the older waits needless.
    for (size_t i = history->count; i-- > 0;) {
        const cw_use *use = &history->items[i];
        if (cw_span_conflicts(use->span, span) &&
            cw_point_precede(stream, use->point ? use->point : context->early_work_end))
            return -1;
    }
    return 0;
}

CW_APART static int grow(cw_history *history, size_t extra) {
    if (history->count >= PRUNE_FROM) {
        cw_entry queries = {0};
        cw_context_relax(&queries);
        for (size_t i = history->count; i-- > 0;)
            if (history->items[i].point && cw_point_poll(history->items[i].point) == 1)
                remove_at(history, i);
        cw_context_leave(&queries);
    }
    size_t capacity = 2 * (history->count + extra);
    if (capacity <= history->capacity)
        return 0;
    cw_use *items = malloc(capacity * sizeof *items);
    if (!items)
        return CW_FAIL_NO_MEMORY();
    memcpy(items, history->items, history->count * sizeof *items);
    if (history->items != history->inline_items)
        free(history->items);
    history->items = items;
    history->capacity = capacity;
    return 0;
}

int cw_history_reserve(cw_history *history, size_t extra) {
    return history->count + extra <= history->capacity ? 0 : grow(history, extra);
}

// Whether reaching `later` means that `earlier` has been reached too.
static bool in_line(const cw_stream_point *earlier, const cw_stream_point *later) {
    if (!earlier || !later)
        return earlier == later;
    return earlier->stream == later->stream && later->stream->handle != CU_STREAM_PER_THREAD;
}

// Merges the stream's oldest two reads, or its oldest two writes, into the later of them.
CW_APART static void merge_oldest(cw_history *history, const cw_stream_point *point) {
    size_t oldest[2] = {SIZE_MAX, SIZE_MAX};
    for (size_t i = 0; i < history->count; i++) {
        cw_span *span = &history->items[i].span;
        if (!in_line(history->items[i].point, point))
            continue;
        size_t earlier = oldest[span->writes];
        if (earlier != SIZE_MAX) {
            span->begin = CW_MIN(span->begin, history->items[earlier].span.begin);
            span->end = CW_MAX(span->end, history->items[earlier].span.end);
            remove_at(history, earlier);
            return;
        }
        oldest[span->writes] = i;
    }
}

void cw_history_add(cw_history *history, cw_span span, cw_stream_point *point) {
    size_t kept = 0, on_stream = 0;
    cw_point_retain_fresh(point);
    for (size_t i = 0; i < history->count; i++) {
        cw_use use = history->items[i];
        bool same_stream = in_line(use.point, point);
        bool covered = span.begin <= use.span.begin && use.span.end <= span.end;
        if (covered && (span.writes || (same_stream && !use.span.writes))) {
            cw_point_release(use.point);
        } else {
            history->items[kept++] = use;
            on_stream += same_stream;
        }
    }
    history->items[kept] = (cw_use){span, point};
    history->count = kept + 1;
    if (on_stream >= MAX_USES_PER_STREAM)
        merge_oldest(history, point);
}

cw_stream *cw_history_sole_stream(const cw_history *history, cw_context *context) {
    CW_ASSERT_LOCKED(&context->lock);
    cw_stream *sole = NULL;
    for (size_t i = 0; i < history->count; i++) {
        cw_stream *stream =
            history->items[i].point ? history->items[i].point->stream : context->legacy;
        if (sole && stream != sole)
            return NULL;
        sole = stream;
    }
    return sole;
}

// Gives unmarked work a point, late, unless it has all finished.
static int record_late_point(cw_history *history, cw_context *context) {
    cw_stream_point *late = cw_point_retain(context->early_work_end);
    if (!late && cw_point_record_if_busy(context->legacy, &late))
        return -1;
    for (size_t i = 0; i < history->count; i++)
        if (!history->items[i].point)
            history->items[i].point = cw_point_retain(late);
    cw_point_release(late);
    return 0;
}

int cw_history_find_unfinished(cw_history *history, cw_span span, cw_context *context,
                               cw_stream_point **found) {
    CW_ASSERT_LOCKED(&context->lock);
    *found = NULL;
    for (size_t i = history->count; i-- > 0;) {
        cw_use *use = &history->items[i];
        if (!cw_span_conflicts(use->span, span))
            continue;
        int state =
            use->point || record_late_point(history, context) == 0 ? cw_point_poll(use->point) : -1;
        if (state == 0)
            *found = cw_point_retain(use->point);
        if (state != 1)
            return state;
        remove_at(history, i);
    }
    return 0;
}
