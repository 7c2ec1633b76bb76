#include "core/pool.h"

#include <stdlib.h>

#include "core/context.h"
#include "core/runtime.h"
#include "core/spill.h"
#include "core/victim.h"
#include "core/wait.h"

#define MAX_SPARES 16
#define MAX_SPARE_BYTES (256 * CW_MIB)
#define MAX_QUARANTINED 4096
// The quarantine may hold this share of the device before an allocation waits to empty it.
#define QUARANTINE_SHARE 16

int cw_pool_init(cw_context *context) {
    cw_pool *pool = &context->pool;
    pool->limit = pool->spill_limit = CW_DEFAULT_LIMIT;
    cw_link_init(&pool->spillable);
    cw_link_init(&pool->spares);
    cw_link_init(&pool->quarantine);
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
        CW_CALL(cuStreamCreateWithPriority, &pool->idle_stream, CU_STREAM_NON_BLOCKING, 0))
        return -1;
    return CW_CALL(cuStreamCreateWithPriority, &pool->release_stream, CU_STREAM_NON_BLOCKING, 0);
}

void cw_pool_destroy(cw_context *context) {
    cw_pool *pool = &context->pool;
    for (cw_link *link = pool->quarantine.next; pool->quarantine_count; pool->quarantine_count--) {
        cw_allocation *allocation = CW_CONTAINER(link, cw_allocation, link);
        link = link->next;
        cw_cu.cuMemFreeAsync(allocation->address, pool->idle_stream);
        free(allocation);
    }
    if (pool->idle_stream) {
        cw_cu.cuStreamSynchronize(pool->idle_stream);
        cw_cu.cuStreamDestroy(pool->idle_stream);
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

static bool fits_limit(const cw_pool *pool, size_t size) {
    return size <= pool->limit && pool->in_use <= pool->limit - size;
}

static void count_in(cw_pool *pool, size_t size) {
    pool->in_use += size;
    pool->peak = CW_MAX(pool->peak, pool->in_use);
}

int cw_pool_place(cw_allocation *allocation, CUstream stream) {
    cw_pool *pool = &allocation->context->pool;
    if (!fits_limit(pool, allocation->size))
        return 0;
    CUresult result =
        cw_cu.cuMemAllocFromPoolAsync(&allocation->address, allocation->size, pool->handle, stream);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return 0;
    if (cw_driver_check(result, "cuMemAllocFromPoolAsync"))
        return -1;
    count_in(pool, allocation->size);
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
    if (allocation->uses.count == 0)
        return context->pool.idle_stream;
    cw_stream *sole = cw_uses_sole_stream(&allocation->uses, context);
    if (sole && sole->kind != CW_STREAM_FOREIGN && cw_stream_is_capturing(sole) == 0)
        return sole->handle;
    for (size_t i = 0; i < allocation->uses.count; i++) {
        cw_mark *mark = allocation->uses.items[i].mark;
        if (CW_CALL(cuStreamWaitEvent, context->pool.release_stream,
                    (mark ? mark : context->handover)->event, 0))
            return NULL;
    }
    return context->pool.release_stream;
}

static int free_memory(cw_allocation *allocation) {
    CUstream stream = stream_after_uses(allocation);
    if (!stream || CW_CALL(cuMemFreeAsync, allocation->address, stream))
        return -1;
    cw_uses_forget_work(&allocation->uses);
    return 0;
}

int cw_pool_vacate(cw_allocation *allocation) {
    if (free_memory(allocation))
        return -1;
    allocation->context->pool.in_use -= allocation->size;
    return 0;
}

// The record lets go of its context, which it must not keep alive, so the caller has to hold that.
static void quarantine(cw_allocation *allocation) {
    cw_pool *pool = &allocation->context->pool;
    cw_uses_clear(&allocation->uses);
    cw_context_release(allocation->context);
    cw_link_append(&pool->quarantine, &allocation->link);
    pool->quarantine_count++;
    pool->quarantine_bytes += allocation->size;
}

// Frees a dropped allocation that the pool had kept, or else keeps it for another try. Needs the
// context entered and locked.
static void discard(cw_allocation *allocation) {
    cw_link_remove(&allocation->link);
    if (free_memory(allocation)) {
        quarantine(allocation);
        return;
    }
    allocation->residence = CW_FREED;
    allocation->refs = 1;
    cw_allocation_release(allocation);
}

static void forget_spare(cw_pool *pool, cw_allocation *spare) {
    cw_link_remove(&spare->link);
    pool->spare_count--;
    pool->spare_bytes -= spare->size;
}

static void discard_spares(cw_pool *pool, size_t count_kept, size_t bytes_kept) {
    while (pool->spare_count > count_kept || pool->spare_bytes > bytes_kept) {
        cw_allocation *oldest = CW_CONTAINER(pool->spares.next, cw_allocation, link);
        forget_spare(pool, oldest);
        discard(oldest);
    }
}

static cw_allocation *take_spare(cw_stream *stream, size_t size) {
    cw_pool *pool = &stream->context->pool;
    for (cw_link *link = pool->spares.prev; link != &pool->spares; link = link->prev) {
        cw_allocation *spare = CW_CONTAINER(link, cw_allocation, link);
        if (spare->size == size && fits_limit(pool, size) &&
            (spare->uses.count == 0 ||
             cw_uses_sole_stream(&spare->uses, stream->context) == stream)) {
            forget_spare(pool, spare);
            count_in(pool, size);
            spare->refs = 1;
            spare->fixed = false;
            if (spare->uses.failed_upload)
                cw_uses_set_failure(&spare->uses, NULL);
            cw_pool_touch(spare);
            return spare;
        }
    }
    return NULL;
}

// Whether the pool keeps the record. Needs the context locked.
static bool keep(cw_allocation *allocation) {
    cw_pool *pool = &allocation->context->pool;
    if (allocation->exported) {
        quarantine(allocation);
        return true;
    }
    // A spare holds its context, and must not keep a mortal one alive.
    if (!allocation->context->primary || allocation->size > MAX_SPARE_BYTES)
        return false;
    cw_link_append(&pool->spares, &allocation->link);
    pool->spare_count++;
    pool->spare_bytes += allocation->size;
    return true;
}

// Needs the context locked.
static bool count_out_and_keep(cw_allocation *allocation) {
    cw_pool *pool = &allocation->context->pool;
    cw_pool_set_spillable(allocation, false);
    pool->in_use -= allocation->size;
    pool->retired++;
    return keep(allocation);
}

cw_allocation *cw_pool_try_reuse(cw_stream *stream, size_t size) {
    if (cw_runtime_leaks() || cw_runtime_in_callback() ||
        pthread_mutex_trylock(&stream->context->lock))
        return NULL;
    cw_allocation *spare = take_spare(stream, size);
    pthread_mutex_unlock(&stream->context->lock);
    return spare;
}

bool cw_pool_try_keep(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    if (!context->primary || cw_runtime_leaks() || pthread_mutex_trylock(&context->lock))
        return false;
    // What is spillable is resident pool memory whose address no one else has.
    size_t last = 1;
    bool kept = allocation->spillable && !allocation->syncs_memops &&
                context->pool.spare_count < MAX_SPARES &&
                context->pool.spare_bytes + allocation->size <= MAX_SPARE_BYTES &&
                atomic_compare_exchange_strong(&allocation->refs, &last, 0) &&
                count_out_and_keep(allocation);
    pthread_mutex_unlock(&context->lock);
    return kept;
}

bool cw_pool_retire(cw_allocation *allocation) {
    cw_context *context = allocation->context;
    cw_pool *pool = &context->pool;
    if (allocation->size == 0)
        return false;
    cw_entry entry;
    cw_context_retain(context);
    pthread_mutex_lock(&context->lock);
    bool kept = false;
    if (allocation->residence == CW_SPILLED) {
        cw_victim_discard_copy(allocation);
    } else {
        kept = count_out_and_keep(allocation);
        bool crowded = pool->spare_count > MAX_SPARES || pool->spare_bytes > MAX_SPARE_BYTES;
        bool freed = false;
        if ((!kept || crowded) && cw_context_enter(context, &entry) == 0) {
            freed = !kept && free_memory(allocation) == 0;
            discard_spares(pool, MAX_SPARES, MAX_SPARE_BYTES);
            cw_context_leave(&entry);
        }
        if (!kept && !freed) {
            quarantine(allocation);
            kept = true;
        }
    }
    pthread_mutex_unlock(&context->lock);
    cw_context_release(context);
    return kept;
}

// Allocating is a write on its stream. Gives 1, 0 or -1 as cw_pool_place does.
static int place_on_stream(cw_allocation *allocation, cw_stream *stream) {
    cw_context *context = stream->context;
    pthread_mutex_lock(&context->lock);
    int state = cw_pool_place(allocation, stream->handle);
    cw_mark *mark = NULL;
    if (state == 1 && context->marks_work && !(mark = cw_mark_record(stream))) {
        cw_pool_unplace(allocation, stream->handle);
        state = -1;
    }
    if (state == 1) {
        cw_uses_add(&allocation->uses, cw_access_whole(allocation, true).span, mark);
        allocation->residence = CW_RESIDENT;
        cw_pool_touch(allocation);
    }
    cw_mark_release(mark);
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
        state = settles && cw_pool_settle(stream->context) < 0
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
    cw_allocation *allocation = take_spare(stream, size);
    bool settles =
        !pool->captures && (pool->quarantine_count > MAX_QUARANTINED ||
                            pool->quarantine_bytes > pool->device_size / QUARANTINE_SHARE);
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

int cw_pool_settle(cw_context *context) {
    cw_pool *pool = &context->pool;
    // Only what was dropped before the wait is safe after it.
    cw_link dropped;
    cw_link_init(&dropped);
    pthread_mutex_lock(&context->lock);
    while (!cw_link_is_alone(&pool->quarantine)) {
        cw_link *link = pool->quarantine.next;
        cw_link_remove(link);
        cw_link_append(&dropped, link);
        cw_context_retain(context);
    }
    pool->quarantine_count = pool->quarantine_bytes = 0;
    pthread_mutex_unlock(&context->lock);

    int status = cw_context_wait_idle(context);

    pthread_mutex_lock(&context->lock);
    while (!cw_link_is_alone(&dropped)) {
        cw_allocation *allocation = CW_CONTAINER(dropped.next, cw_allocation, link);
        cw_link_remove(&allocation->link);
        (status ? quarantine : discard)(allocation);
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

int cw_pool_shrink(cw_context *context) {
    cw_pool *pool = &context->pool;
    pthread_mutex_lock(&context->lock);
    discard_spares(pool, 0, 0);
    pthread_mutex_unlock(&context->lock);
    // The driver counts a free as done only once the host has seen it happen.
    if (CW_CALL(cuStreamSynchronize, pool->idle_stream))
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

static int try_turn(void *subject) {
    cw_pool *pool = subject;
    unsigned long holder = 0;
    if (atomic_compare_exchange_strong(&pool->turn, &holder, pthread_self()))
        return 1;
    if (holder == pthread_self())
        return CW_FAIL(CW_ERROR_STATE, "device memory was asked for by a signal handler or a "
                                       "warning hook, in the middle of a spill");
    return 0;
}

int cw_pool_take_turn(cw_pool *pool) {
    return cw_wait_until(try_turn, pool);
}

void cw_pool_end_turn(cw_pool *pool) {
    pool->turn = 0;
}
