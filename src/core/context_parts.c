#include "core/context_parts.h"

#include <stdlib.h>

#include "core/launch/builtin.h"
#include "core/memory/driver_room.h"
#include "core/memory/pool.h"
#include "core/memory/quarantine.h"
#include "core/order/printing.h"
#include "core/order/stream_list.h"
#include "core/staging/double_buffer.h"
#include "core/staging/small_transfer.h"

typedef struct {
    cw_stream legacy;
    cw_point_cache point_cache;
    cw_builtins builtins;
    cw_buffer_stream buffer_streams[CW_DOUBLE_BUFFERS];
    cw_small_buffers small_buffers;
    cw_pool pool;
} parts;

static int build(cw_context *context) {
    parts *own = malloc(sizeof *own);
    if (!own)
        return CW_FAIL_NO_MEMORY();
    *own = (parts){.point_cache.lock = CW_LOCK(CW_RANK_POINT_CACHE),
                   .builtins.lock = CW_LOCK(CW_RANK_BUILTINS)};
    cw_stream_init_legacy(&own->legacy, context);
    context->legacy = &own->legacy;
    context->point_cache = &own->point_cache;
    context->builtins = &own->builtins;
    context->buffer_streams = own->buffer_streams;
    context->small_buffers = &own->small_buffers;
    context->pool = &own->pool;
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    // Spilling can then do without new streams and events.
    int status = cw_pool_init(context) || cw_buffer_stream_create(&own->buffer_streams[0]) ? -1 : 0;
    cw_context_leave(&entry);
    return status;
}

static void destroy(cw_context *context) {
    if (!context->legacy)
        return;
    parts *own = CW_CONTAINER(context->legacy, parts, legacy);
    cw_entry entry;
    if (cw_context_enter(context, &entry) == 0) {
        cw_cu.cuCtxSynchronize();
        cw_small_buffers_trim(context);
        cw_quarantine_destroy(context);
        cw_pool_destroy(context);
        cw_builtins_destroy(&own->builtins);
        for (int i = 0; i < CW_DOUBLE_BUFFERS; i++)
            cw_buffer_stream_destroy(&own->buffer_streams[i]);
        cw_printing_end(context);
        cw_pace_destroy(&own->legacy.pace);
        cw_point_cache_destroy(&own->point_cache);
        cw_context_leave(&entry);
    }
    cw_outcome_release(own->legacy.failed_transfer);
    free(own);
}

void cw_context_parts_install(void) {
    static const cw_context_builder builder = {build, destroy, cw_driver_room_make};
    cw_context_set_builder(&builder);
}
