#include "core/memory/device_memory.h"

#include "core/base/runtime.h"
#include "core/memory/evict.h"
#include "core/memory/quarantine.h"
#include "core/memory/reuse_cache.h"
#include "core/memory/spill.h"

// Whether the pool keeps the record. Needs the context locked.
static bool retire_resident(cw_allocation *allocation) {
    cw_context *context = allocation->resource.context;
    cw_dropped_list *reuse_cache = &context->pool->reuse_cache;
    cw_pool_count_out(allocation);
    bool is_cached = !allocation->exported && cw_reuse_cache_keep(allocation), is_freed = false;
    bool frees = !allocation->exported && !is_cached;
    cw_entry entry;
    if ((frees || cw_reuse_cache_is_over_limit(reuse_cache)) &&
        cw_context_enter(context, &entry) == 0) {
        is_freed = frees && cw_pool_free_after_uses(allocation) == 0;
        cw_reuse_cache_discard_excess(reuse_cache);
        cw_context_leave(&entry);
    }
    if (!is_cached && !is_freed)
        cw_quarantine_add(allocation);
    return !is_freed;
}

static bool retire(cw_allocation *allocation) {
    if (allocation->size == 0)
        return false;
    cw_context *context = cw_context_retain(allocation->resource.context);
    cw_lock_take(&context->lock);
    bool kept = false;
    if (allocation->resource.residence == CW_SPILLED)
        cw_evict_discard_copy(allocation);
    else
        kept = retire_resident(allocation);
    cw_lock_release(&context->lock);
    cw_context_release(context);
    return kept;
}

// Allocating is a write on its stream. Gives 1, 0 or -1 as cw_pool_place does.
static int place_on_stream(cw_allocation *allocation, cw_stream *stream) {
    cw_context *context = stream->context;
    cw_lock_take(&context->lock);
    int state = cw_pool_place(allocation, stream->handle);
    cw_stream_point *point = NULL;
    if (state == 1 && context->records_points && !(point = cw_point_record(stream))) {
        cw_pool_unplace(allocation, stream->handle);
        state = cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY ? 0 : -1;
    }
    if (state == 1) {
        cw_history_add(&allocation->resource.history, cw_allocation_whole(allocation, true).span,
                       point);
        allocation->resource.residence = CW_RESIDENT;
        cw_pool_touch(allocation);
    }
    cw_point_release(point);
    cw_lock_release(&context->lock);
    return state;
}

static int place_new(cw_allocation *allocation, cw_stream *stream, bool empties_quarantine) {
    cw_entry entry;
    if (cw_context_enter(stream->context, &entry))
        return -1;
    // On a capturing stream the allocation would become a node of the graph.
    int capturing = cw_stream_is_capturing(stream), state = capturing < 0 ? -1 : 0;
    if (capturing == 0 && allocation->size <= stream->context->pool->device_size)
        state = empties_quarantine && cw_quarantine_empty(stream->context) < 0
                    ? -1
                    : place_on_stream(allocation, stream);
    if (state == 0)
        state = cw_spill_place(allocation, !capturing);
    cw_context_leave(&entry);
    return state < 0 ? -1 : 0;
}

static void clear_sync_memops(cw_allocation *allocation) {
    cw_entry entry;
    allocation->syncs_memops = false;
    if (allocation->resource.residence != CW_RESIDENT ||
        cw_context_enter(allocation->resource.context, &entry))
        return;
    cw_cu.cuPointerSetAttribute(&(unsigned){0}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                allocation->resource.address);
    cw_context_leave(&entry);
}

static void dispose(cw_resource *resource) {
    cw_allocation *allocation = (cw_allocation *)resource;
    cw_allocation_unlist(allocation);
    if (allocation->syncs_memops)
        clear_sync_memops(allocation);
    if (!retire(allocation))
        cw_resource_destroy(resource);
}

static int note_holds(cw_resource *resource) {
    int status = cw_allocation_note_holds(resource);
    if (status == 0)
        cw_pool_touch((cw_allocation *)resource);
    return status;
}

static void end_restore(cw_context *context) {
    cw_interruptible_lock_release(&context->pool->spill_lock);
}

static const cw_resource_kind kind = {.dispose = dispose,
                                      .note_holds = note_holds,
                                      .restore = cw_spill_restore,
                                      .end_restore = end_restore};

cw_allocation *cw_device_memory_allocate(cw_stream *stream, size_t size) {
    cw_context *context = stream->context;
    if (cw_runtime_check())
        return NULL;
    cw_lock_take(&context->lock);
    cw_allocation *allocation = cw_reuse_cache_take(stream, size);
    bool empties_quarantine = !context->captures && cw_quarantine_is_full(context);
    cw_lock_release(&context->lock);
    if (allocation || !(allocation = cw_allocation_new(&kind, context, CW_MEMORY_DEVICE, 0, size)))
        return allocation;
    allocation->is_pooled = true;
    allocation->resource.fixed = false;
    if (size == 0)
        return allocation;
    atomic_init(&allocation->resource.residence, CW_FREED);
    if (place_new(allocation, stream, empties_quarantine) == 0)
        return allocation;
    cw_allocation_release(allocation);
    return NULL;
}
