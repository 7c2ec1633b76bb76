#include "core/order/access_wait.h"

#include "core/base/wait.h"
#include "core/order/pending_transfer.h"
#include "core/order/printing.h"
#include "core/order/resource.h"

// Gives the point of some unfinished work that conflicts with the access, or NULL.
static int find_unfinished(cw_access access, cw_stream_point **point) {
    cw_context *context = access.resource->context;
    cw_lock_take(&context->lock);
    int status = cw_history_find_unfinished(&access.resource->history, access.span, context, point);
    cw_lock_release(&context->lock);
    return status;
}

static int is_stream_idle(void *stream) {
    return cw_stream_query(stream);
}

int cw_access_wait(cw_access access) {
    cw_entry entry;
    if (cw_context_enter(access.resource->context, &entry))
        return -1;
    int status = cw_pending_join(&(cw_footprint){.accesses = &access, .access_count = 1});
    while (status == 0) {
        cw_stream_point *point = NULL;
        status = find_unfinished(access, &point);
        // With no event to be had, the only stream there is must go idle.
        if (status && cw_error_last()->kind == CW_ERROR_DEVICE_MEMORY) {
            status = cw_wait_until(is_stream_idle, access.resource->context->legacy);
            break;
        }
        if (!point)
            break;
        status = cw_point_wait(point);
        cw_point_release(point);
    }
    cw_context_leave(&entry);
    cw_printing_flush(access.resource->context);
    return status;
}

bool cw_resource_is_idle(cw_resource *resource) {
    cw_stream_point *point = NULL;
    int status = cw_history_find_unfinished(&resource->history, cw_access_all(resource, true).span,
                                            resource->context, &point);
    cw_point_release(point);
    return status == 0 && !point;
}
