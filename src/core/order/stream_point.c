#include "core/order/stream_point.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/context.h"
#include "core/order/stream.h"

#define MAX_CACHED 4096

static void destroy(cw_stream_point *point) {
    cw_cu.cuEventDestroy(point->event);
    free(point);
}

CW_APART static cw_stream_point *take_listed(cw_point_cache *cache) {
    cw_lock_take(&cache->lock);
    cw_stream_point *point = cache->first;
    if (point) {
        cache->first = point->next_cached;
        cache->count--;
    }
    cw_lock_release(&cache->lock);
    if (point)
        return point;

    point = malloc(sizeof *point);
    if (point ? CW_CREATE(cuEventCreate, &point->event, CU_EVENT_DISABLE_TIMING)
              : CW_FAIL_NO_MEMORY()) {
        free(point);
        return NULL;
    }
    return point;
}

static cw_stream_point *take(cw_point_cache *cache) {
    cw_stream_point *point = atomic_exchange(&cache->latest, NULL);
    return point ? point : take_listed(cache);
}

CW_APART static void list(cw_point_cache *cache, cw_stream_point *point) {
    cw_lock_take(&cache->lock);
    bool kept = cache->count < MAX_CACHED || cw_runtime_in_callback();
    if (kept) {
        point->next_cached = cache->first;
        cache->first = point;
        cache->count++;
    }
    cw_lock_release(&cache->lock);
    if (!kept)
        destroy(point);
}

static void put_back(cw_point_cache *cache, cw_stream_point *point) {
    cw_stream_point *displaced = atomic_exchange(&cache->latest, point);
    if (displaced)
        list(cache, displaced);
}

int cw_point_reserve(cw_context *context) {
    CW_ASSERT_LOCKED(&context->lock);
    cw_stream_point *point = take(context->point_cache);
    if (point)
        put_back(context->point_cache, point);
    return point ? 0 : -1;
}

cw_stream_point *cw_point_record(cw_stream *stream) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    cw_point_cache *cache = stream->context->point_cache;
    cw_stream_point *point = take(cache);
    if (!point)
        return NULL;
    if (CW_CALL(cuEventRecord, point->event, stream->handle)) {
        put_back(cache, point);
        return NULL;
    }
    atomic_init(&point->refs, 1);
    atomic_init(&point->reached, false);
    point->stream = cw_stream_retain(stream);
    point->position = ++stream->points;
    return point;
}

void cw_point_release(cw_stream_point *point) {
    if (!point || atomic_fetch_sub(&point->refs, 1) != 1 || cw_runtime_leaks())
        return;
    cw_stream *stream = point->stream;
    put_back(stream->context->point_cache, point);
    cw_stream_release(stream);
}

int cw_point_poll(cw_stream_point *point) {
    if (!point || point->reached)
        return 1;
    int state = cw_wait_query_result(cw_cu.cuEventQuery(point->event), "cuEventQuery");
    if (state == 1)
        point->reached = true;
    return state;
}

static int poll(void *point) {
    return cw_point_poll(point);
}

int cw_point_wait(cw_stream_point *point) {
    return cw_wait_until(poll, point);
}

void cw_point_cache_destroy(cw_point_cache *cache) {
    if (cache->latest)
        destroy(cache->latest);
    while (cache->first) {
        cw_stream_point *point = cache->first;
        cache->first = point->next_cached;
        destroy(point);
    }
}

int cw_point_precede(cw_stream *stream, cw_stream_point *point) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    if (point->reached)
        return 0;
    // This handle names another stream in each thread, so nothing is known of its past.
    if (stream->handle == CU_STREAM_PER_THREAD || point->stream->handle == CU_STREAM_PER_THREAD)
        return CW_CALL(cuStreamWaitEvent, stream->handle, point->event, 0);

    uint64_t serial = point->stream->serial;
    size_t slot = serial % CW_WAITS_REMEMBERED;
    if (point->stream == stream ||
        (stream->waited[slot].serial == serial && stream->waited[slot].position >= point->position))
        return 0;
    if (CW_CALL(cuStreamWaitEvent, stream->handle, point->event, 0))
        return -1;
    stream->waited[slot].serial = serial;
    stream->waited[slot].position = point->position;
    return 0;
}

int cw_point_record_if_busy(cw_stream *stream, cw_stream_point **end) {
    CW_ASSERT_LOCKED(&stream->context->lock);
    int state = cw_stream_query(stream);
    *end = state == 0 ? cw_point_record(stream) : NULL;
    return state == 1 || *end ? 0 : -1;
}

int cw_points_start_recording(cw_context *context) {
    cw_lock_take(&context->lock);
    if (!context->records_points) {
        context->early_work_end = cw_point_record(context->legacy);
        context->records_points = context->early_work_end != NULL;
    }
    int status = context->records_points ? 0 : -1;
    cw_lock_release(&context->lock);
    return status;
}

int cw_point_wait_in(cw_context *context, cw_stream_point *point) {
    cw_entry entry;
    if (!point)
        return 0;
    if (cw_context_enter(context, &entry))
        return -1;
    int status = cw_point_wait(point);
    cw_context_leave(&entry);
    return status;
}
