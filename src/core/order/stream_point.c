#include "core/order/stream_point.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/context.h"

#define MAX_CACHED 4096

static void destroy(cw_stream_point *point) {
    cw_cu.cuEventDestroy(point->event);
    free(point);
}

CW_APART static cw_stream_point *take_listed(cw_point_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    cw_stream_point *point = cache->first;
    if (point) {
        cache->first = point->next_cached;
        cache->count--;
    }
    pthread_mutex_unlock(&cache->lock);
    if (point)
        return point;

    point = malloc(sizeof *point);
    if (point ? CW_CALL(cuEventCreate, &point->event, CU_EVENT_DISABLE_TIMING)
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
    pthread_mutex_lock(&cache->lock);
    bool kept = cache->count < MAX_CACHED || cw_runtime_in_callback();
    if (kept) {
        point->next_cached = cache->first;
        cache->first = point;
        cache->count++;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!kept)
        destroy(point);
}

static void put_back(cw_point_cache *cache, cw_stream_point *point) {
    cw_stream_point *displaced = atomic_exchange(&cache->latest, point);
    if (displaced)
        list(cache, displaced);
}

cw_stream_point *cw_point_record(cw_stream *stream) {
    cw_point_cache *cache = &stream->context->point_cache;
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
    put_back(&stream->context->point_cache, point);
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
    pthread_mutex_destroy(&cache->lock);
}
