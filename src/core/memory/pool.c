#include "core/memory/pool.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/memory/evict.h"
#include "core/memory/spill.h"
#include "core/order/context.h"
#include "core/order/context_sync.h"

int cw_pool_init(cw_context *context) {
    cw_pool *pool = &context->pool;
    pool->limit = pool->spill_limit = CW_DEFAULT_LIMIT;
    cw_link_init(&pool->spillable);
    cw_link_init(&pool->reuse_cache.allocations);
    cw_link_init(&pool->quarantine.allocations);
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                 .location.id = context->device};
    cuuint64_t keep_all = UINT64_MAX;
    int hidden_waits = 0;
    if (CW_CALL(cuDeviceTotalMem, &pool->device_size, context->device) ||
        CW_CALL(cuMemPoolCreate, &pool->handle, &properties) ||
        CW_CALL(cuMemPoolSetAttribute, pool->handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                &keep_all) ||
        CW_CALL(cuMemPoolSetAttribute, pool->handle,
                CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &hidden_waits) ||
        CW_CALL(cuStreamCreateWithPriority, &pool->ready_stream, CU_STREAM_NON_BLOCKING, 0))
        return -1;
    return CW_CALL(cuStreamCreateWithPriority, &pool->release_stream, CU_STREAM_NON_BLOCKING, 0);
}

void cw_pool_destroy(cw_context *context) {
    cw_pool *pool = &context->pool;
    cw_quarantine_destroy(context);
    if (pool->ready_stream) {
        cw_cu.cuStreamSynchronize(pool->ready_stream);
        cw_cu.cuStreamDestroy(pool->ready_stream);
    }
    if (pool->release_stream)
        cw_cu.cuStreamDestroy(pool->release_stream);
    if (pool->handle)
        cw_cu.cuMemPoolDestroy(pool->handle);
}

void cw_pool_set_spillable(cw_allocation *allocation, bool spillable) {
    cw_pool *pool = &allocation->context->pool;
    if (allocation->spillable) {
        cw_link_remove(&allocation->link);
        pool->spillable_bytes -= allocation->size;
    }
    allocation->spillable = spillable;
    if (spillable) {
        cw_link_append(&pool->spillable, &allocation->link);
        pool->spillable_bytes += allocation->size;
    }
}

void cw_pool_note_use(cw_allocation *allocation) {
    if (allocation->spillable) {
        cw_link_remove(&allocation->link);
        cw_link_append(&allocation->context->pool.spillable, &allocation->link);
    }
}

void cw_pool_touch(cw_allocation *allocation) {
    cw_pool_set_spillable(allocation, !allocation->fixed && !allocation->holds &&
                                          allocation->size && allocation->residence == CW_RESIDENT);
}

bool cw_pool_has_room(const cw_pool *pool, size_t size) {
    return size <= pool->limit && pool->in_use <= pool->limit - size;
}

void cw_pool_count_in(cw_pool *pool, size_t size) {
    pool->in_use += size;
    pool->peak = CW_MAX(pool->peak, pool->in_use);
}

void cw_pool_count_out(cw_allocation *allocation) {
    cw_pool *pool = &allocation->context->pool;
    cw_pool_set_spillable(allocation, false);
    pool->in_use -= allocation->size;
    pool->retired++;
}

int cw_pool_place(cw_allocation *allocation, CUstream stream) {
    cw_pool *pool = &allocation->context->pool;
    if (!cw_pool_has_room(pool, allocation->size))
        return 0;
    CUresult result =
        cw_cu.cuMemAllocFromPoolAsync(&allocation->address, allocation->size, pool->handle, stream);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return 0;
    if (cw_driver_check(result, "cuMemAllocFromPoolAsync"))
        return -1;
    cw_pool_count_in(pool, allocation->size);
    return 1;
}

void cw_pool_unplace(cw_allocation *allocation, CUstream stream) {
    allocation->context->pool.in_use -= allocation->size;
    cw_cu.cuMemFreeAsync(allocation->address, stream);
}

// A stream on which a free follows all uses. Freeing on the one stream that used the memory lets
// that stream have it again at once. NULL on failure.
static CUstream stream_after_uses(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    if (allocation->history.count == 0)
        return context->pool.ready_stream;
    cw_stream *sole = cw_history_sole_stream(&allocation->history, context);
    if (sole && sole->kind != CW_STREAM_FOREIGN && cw_stream_is_capturing(sole) == 0)
        return sole->handle;
    for (size_t i = 0; i < allocation->history.count; i++) {
        cw_stream_point *point = allocation->history.items[i].point;
        if (CW_CALL(cuStreamWaitEvent, context->pool.release_stream,
                    (point ? point : context->early_work_end)->event, 0))
            return NULL;
    }
    return context->pool.release_stream;
}

static int free_memory(cw_allocation *allocation) {
    CUstream stream = stream_after_uses(allocation);
    if (!stream || CW_CALL(cuMemFreeAsync, allocation->address, stream))
        return -1;
    cw_history_forget_work(&allocation->history);
    return 0;
}

int cw_pool_vacate(cw_allocation *allocation) {
    if (free_memory(allocation))
        return -1;
    allocation->context->pool.in_use -= allocation->size;
    return 0;
}

void cw_pool_discard(cw_allocation *allocation) {
    if (free_memory(allocation)) {
        cw_quarantine_add(allocation);
        return;
    }
    allocation->residence = CW_FREED;
    allocation->refs = 1;
    cw_allocation_release(allocation);
}

// Whether the pool keeps the record. Needs the context locked.
static bool retire_resident(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    cw_spares *reuse_cache = &context->pool.reuse_cache;
    cw_pool_count_out(allocation);
    bool is_cached = !allocation->exported && cw_reuse_cache_keep(allocation), is_freed = false;
    bool frees = !allocation->exported && !is_cached;
    cw_entry entry;
    if ((frees || cw_reuse_cache_is_over_limit(reuse_cache)) &&
        cw_context_enter(context, &entry) == 0) {
        is_freed = frees && free_memory(allocation) == 0;
        cw_reuse_cache_discard_excess(reuse_cache);
        cw_context_leave(&entry);
    }
    if (!is_cached && !is_freed)
        cw_quarantine_add(allocation);
    return !is_freed;
}

bool cw_pool_retire(cw_allocation *allocation) {
    if (allocation->size == 0)
        return false;
    cw_context *context = cw_context_retain(allocation->context);
    pthread_mutex_lock(&context->lock);
    bool kept = false;
    if (allocation->residence == CW_SPILLED)
        cw_evict_discard_copy(allocation);
    else
        kept = retire_resident(allocation);
    pthread_mutex_unlock(&context->lock);
    cw_context_release(context);
    return kept;
}

// Allocating is a write on its stream. Gives 1, 0 or -1 as cw_pool_place does.
static int place_on_stream(cw_allocation *allocation, cw_stream *stream) {
    cw_context *context = stream->context;
    pthread_mutex_lock(&context->lock);
    int state = cw_pool_place(allocation, stream->handle);
    cw_stream_point *point = NULL;
    if (state == 1 && context->records_points && !(point = cw_point_record(stream))) {
        cw_pool_unplace(allocation, stream->handle);
        state = -1;
    }
    if (state == 1) {
        cw_history_add(&allocation->history, cw_access_whole(allocation, true).span, point);
        allocation->residence = CW_RESIDENT;
        cw_pool_touch(allocation);
    }
    cw_point_release(point);
    pthread_mutex_unlock(&context->lock);
    return state;
}

static int place_new(cw_allocation *allocation, cw_stream *stream, bool settles) {
    cw_entry entry;
    if (cw_context_enter(stream->context, &entry))
        return -1;
    // On a capturing stream the allocation would become a node of the graph.
    int capturing = cw_stream_is_capturing(stream), state = capturing < 0 ? -1 : 0;
    if (capturing == 0 && allocation->size <= stream->context->pool.device_size)
        state = settles && cw_quarantine_empty(stream->context) < 0
                    ? -1
                    : place_on_stream(allocation, stream);
    if (state == 0)
        state = cw_spill_place(allocation, !capturing);
    cw_context_leave(&entry);
    return state < 0 ? -1 : 0;
}

cw_allocation *cw_pool_allocate(cw_stream *stream, size_t size) {
    cw_context *context = stream->context;
    cw_pool *pool = &context->pool;
    if (cw_runtime_check())
        return NULL;
    pthread_mutex_lock(&context->lock);
    cw_allocation *allocation = cw_reuse_cache_take(stream, size);
    bool settles = !pool->captures && cw_quarantine_is_full(context);
    pthread_mutex_unlock(&context->lock);
    if (allocation || !(allocation = cw_allocation_new(context, CW_MEMORY_DEVICE, size)))
        return allocation;
    if (size == 0) {
        allocation->residence = CW_RESIDENT;
    } else if (place_new(allocation, stream, settles)) {
        cw_allocation_release(allocation);
        return NULL;
    }
    return allocation;
}

int cw_pool_shrink(cw_context *context) {
    cw_pool *pool = &context->pool;
    pthread_mutex_lock(&context->lock);
    cw_reuse_cache_discard_all(&pool->reuse_cache);
    pthread_mutex_unlock(&context->lock);
    // The driver counts a free as done only once the host has seen it happen.
    if (CW_CALL(cuStreamSynchronize, pool->ready_stream))
        return -1;
    return CW_CALL(cuMemPoolTrimTo, pool->handle, 0);
}

int cw_pool_trim(cw_context *context) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    // Spares are freed on their streams, so they go before the wait as well as after it.
    int status = cw_pool_shrink(context) || cw_context_synchronize(context) ||
                         cw_pool_shrink(context) || cw_context_wait_idle(context) ||
                         CW_CALL(cuMemPoolTrimTo, context->pool.handle, 0)
                     ? -1
                     : 0;
    cw_context_leave(&entry);
    return status;
}

int cw_pool_read_stats(cw_context *context, cw_pool_stats *stats) {
    cw_pool *pool = &context->pool;
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    size_t total = 0;
    cuuint64_t reserved = 0;
    int status = CW_CALL(cuMemGetInfo, &stats->free, &total);
    pthread_mutex_lock(&context->lock);
    if (status == 0)
        status = CW_CALL(cuMemPoolGetAttribute, pool->handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                         &reserved);
    stats->in_use = pool->in_use;
    stats->cached = reserved - CW_MIN(reserved, pool->in_use);
    stats->spilled = pool->spilled;
    stats->peak = pool->peak;
    stats->unspillable = pool->in_use - pool->spillable_bytes;
    pthread_mutex_unlock(&context->lock);
    cw_context_leave(&entry);
    return status;
}

int cw_pool_share(cw_context *context, cw_context *peer) {
    int reachable = 0;
    if (context->device == peer->device)
        return 0;
    if (CW_CALL(cuDeviceCanAccessPeer, &reachable, peer->device, context->device))
        return -1;
    CUmemAccessDesc access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                              .location.id = peer->device,
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return reachable ? CW_CALL(cuMemPoolSetAccess, context->pool.handle, &access, 1) : 0;
}

int cw_pool_lock_spills(cw_pool *pool) {
    return cw_interruptible_lock_take(
        &pool->spill_lock, "device memory was asked for by a signal handler or a warning "
                           "hook, in the middle of a spill");
}
