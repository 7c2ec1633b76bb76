#include "core/memory/evict.h"

#include "core/base/runtime.h"
#include "core/host/page_cache.h"
#include "core/order/context.h"
#include "core/staging/staging.h"
#include "sys/machine.h"

// How many of the least recently used are looked at for one that is idle already.
#define CANDIDATES_CONSIDERED 8

// All pools share the default limit, or a few devices together could take the whole host.
static atomic_size_t spilled_by_all, default_limit;

size_t cw_evict_host_room(const cw_context *context, size_t leaving) {
    size_t limit = context->pool.spill_limit, spilled = context->pool.spilled;
    if (limit == CW_DEFAULT_LIMIT) {
        spilled = spilled_by_all;
        if (!spilled || !default_limit)
            default_limit = (cw_machine_available_memory() + spilled) / 2;
        limit = default_limit;
    }
    return limit ? limit + leaving - CW_MIN(limit + leaving, spilled) : 0;
}

void cw_evict_discard_copy(cw_allocation *allocation) {
    cw_page_cache_free(allocation->spill);
    allocation->spill = NULL;
    allocation->context->pool.spilled -= allocation->size;
    spilled_by_all -= allocation->size;
}

static bool is_idle(cw_allocation *allocation) {
    cw_stream_point *point = NULL;
    bool idle =
        !allocation->transfers &&
        cw_history_find_unfinished(&allocation->history, cw_access_whole(allocation, true).span,
                                   allocation->context, &point) == 0 &&
        !point;
    cw_point_release(point);
    return idle;
}

// Needs the context locked. One that another thread is dropping is the last resort.
static cw_allocation *choose(cw_pool *pool, size_t host_room) {
    cw_allocation *oldest = NULL, *dying = NULL;
    int considered = 0;
    for (cw_link *link = pool->spillable.next;
         link != &pool->spillable && considered < CANDIDATES_CONSIDERED; link = link->next) {
        cw_allocation *candidate = CW_CONTAINER(link, cw_allocation, link);
        if (candidate->refs == 0) {
            dying = candidate;
        } else if (candidate->size <= host_room) {
            // The oldest may have finished since it was asked.
            if (is_idle(candidate))
                return oldest && is_idle(oldest) ? oldest : candidate;
            oldest = oldest ? oldest : candidate;
            considered++;
        }
    }
    return oldest ? oldest : dying;
}

static int copy_whole(cw_allocation *allocation, void *host, bool upload) {
    cw_copy_plan plan = {.context = allocation->context,
                         .upload = upload,
                         .device = allocation->address,
                         .host = host};
    cw_pairing_init_dense(&plan.device_side, allocation->size);
    cw_pairing_init_dense(&plan.host_side, allocation->size);
    cw_page_cache_pin_if_recycled(host, allocation->context);
    return cw_staging_run(&plan);
}

static int move_out(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    void *host = NULL;
    bool copied = cw_hooks.warn_of_spill() == 0 &&
                  cw_access_wait(cw_access_whole(allocation, true)) == 0 &&
                  (host = cw_page_cache_allocate(allocation->size)) &&
                  copy_whole(allocation, host, false) == 0;
    pthread_mutex_lock(&context->lock);
    int status = copied ? cw_pool_vacate(allocation) : -1;
    if (status == 0) {
        allocation->spill = host;
        context->pool.spilled += allocation->size;
        spilled_by_all += allocation->size;
    } else {
        cw_page_cache_free(host);
    }
    allocation->residence = status ? CW_RESIDENT : CW_SPILLED;
    cw_pool_touch(allocation);
    pthread_mutex_unlock(&context->lock);
    return status;
}

int cw_evict_one(cw_context *context, size_t host_room) {
    pthread_mutex_lock(&context->lock);
    cw_allocation *allocation = choose(&context->pool, host_room);
    bool claimed = allocation && cw_refs_revive(&allocation->refs);
    if (claimed) {
        allocation->residence = CW_MOVING;
        cw_pool_touch(allocation);
    }
    pthread_mutex_unlock(&context->lock);
    if (!claimed)
        return allocation != NULL;
    int status = move_out(allocation);
    cw_allocation_release(allocation);
    return status ? -1 : 1;
}

int cw_evict_undo(cw_allocation *allocation) {
    int status = copy_whole(allocation, allocation->spill, true);
    pthread_mutex_lock(&allocation->context->lock);
    if (status == 0)
        cw_evict_discard_copy(allocation);
    else
        cw_pool_unplace(allocation, allocation->context->pool.ready_stream);
    pthread_mutex_unlock(&allocation->context->lock);
    return status;
}
