#include "core/mark.h"

#include <stdlib.h>

#include "core/context.h"
#include "core/runtime.h"
#include "core/wait.h"

#define MAX_SPARES 4096

static void destroy(cw_mark *mark) {
    cw_cu.cuEventDestroy(mark->event);
    free(mark);
}

CW_APART static cw_mark *take_listed(cw_spare_marks *spares) {
    pthread_mutex_lock(&spares->lock);
    cw_mark *mark = spares->first;
    if (mark) {
        spares->first = mark->next_spare;
        spares->count--;
    }
    pthread_mutex_unlock(&spares->lock);
    if (mark)
        return mark;

    mark = malloc(sizeof *mark);
    if (mark ? CW_CALL(cuEventCreate, &mark->event, CU_EVENT_DISABLE_TIMING)
             : CW_FAIL_NO_MEMORY()) {
        free(mark);
        return NULL;
    }
    return mark;
}

static cw_mark *take(cw_spare_marks *spares) {
    cw_mark *mark = atomic_exchange(&spares->latest, NULL);
    return mark ? mark : take_listed(spares);
}

CW_APART static void list(cw_spare_marks *spares, cw_mark *mark) {
    pthread_mutex_lock(&spares->lock);
    bool kept = spares->count < MAX_SPARES || cw_runtime_in_callback();
    if (kept) {
        mark->next_spare = spares->first;
        spares->first = mark;
        spares->count++;
    }
    pthread_mutex_unlock(&spares->lock);
    if (!kept)
        destroy(mark);
}

static void put_back(cw_spare_marks *spares, cw_mark *mark) {
    cw_mark *displaced = atomic_exchange(&spares->latest, mark);
    if (displaced)
        list(spares, displaced);
}

cw_mark *cw_mark_record(cw_stream *stream) {
    cw_spare_marks *spares = &stream->context->spare_marks;
    cw_mark *mark = take(spares);
    if (!mark)
        return NULL;
    if (CW_CALL(cuEventRecord, mark->event, stream->handle)) {
        put_back(spares, mark);
        return NULL;
    }
    atomic_init(&mark->refs, 1);
    atomic_init(&mark->reached, false);
    mark->stream = cw_stream_retain(stream);
    mark->position = ++stream->marks;
    return mark;
}

void cw_mark_release(cw_mark *mark) {
    if (!mark || atomic_fetch_sub(&mark->refs, 1) != 1 || cw_runtime_leaks())
        return;
    cw_stream *stream = mark->stream;
    put_back(&stream->context->spare_marks, mark);
    cw_stream_release(stream);
}

int cw_mark_poll(cw_mark *mark) {
    if (!mark || mark->reached)
        return 1;
    int state = cw_wait_query_result(cw_cu.cuEventQuery(mark->event), "cuEventQuery");
    if (state == 1)
        mark->reached = true;
    return state;
}

static int poll(void *mark) {
    return cw_mark_poll(mark);
}

int cw_mark_wait(cw_mark *mark) {
    return cw_wait_until(poll, mark);
}

void cw_spare_marks_destroy(cw_spare_marks *spares) {
    if (spares->latest)
        destroy(spares->latest);
    while (spares->first) {
        cw_mark *mark = spares->first;
        spares->first = mark->next_spare;
        destroy(mark);
    }
    pthread_mutex_destroy(&spares->lock);
}
