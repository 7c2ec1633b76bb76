#include "core/memory/memory.h"

#include "core/base/cleanup.h"
#include "core/base/runtime.h"
#include "core/host/page_cache.h"
#include "core/memory/device_memory.h"
#include "core/memory/managed_memory.h"
#include "core/memory/pinned_memory.h"
#include "core/memory/pool.h"
#include "core/memory/pool_trim.h"
#include "core/staging/double_buffer.h"
#include "core/staging/small_transfer.h"

cw_allocation *cw_memory_allocate(cw_memory memory, cw_stream *stream, size_t size) {
    if (memory == CW_MEMORY_DEVICE)
        return cw_device_memory_allocate(stream, size);
    return (memory == CW_MEMORY_MANAGED ? cw_managed_memory_allocate
                                        : cw_pinned_memory_allocate)(stream->context, size);
}

int cw_memory_trim(cw_context *context) {
    cw_entry entry;
    if (cw_pool_trim(context) || cw_context_enter(context, &entry))
        return -1;
    cw_small_buffers_trim(context);
    cw_context_leave(&entry);
    cw_double_buffers_trim();
    cw_page_cache_trim();
    return cw_cleanup_wait();
}

int cw_memory_set_limit(cw_context *context, size_t limit, bool for_spills) {
    if (cw_runtime_check())
        return -1;
    cw_lock_take(&context->lock);
    *(for_spills ? &context->pool->spill_limit : &context->pool->limit) = limit;
    cw_lock_release(&context->lock);
    return 0;
}
