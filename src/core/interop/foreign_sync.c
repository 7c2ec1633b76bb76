#include "core/interop/foreign_sync.h"

#include "core/order/access_wait.h"
#include "core/order/operation.h"
#include "core/order/resource.h"
#include "core/order/stream_list.h"
#include "core/order/stream_sync.h"

int cw_foreign_order_stream(cw_access access, cw_stream *consumer) {
    if (consumer->context != access.resource->context)
        return cw_access_wait(access);
    // The consumer's work is still to come, so there is nothing to record.
    cw_op op = {.stream = consumer, .accesses = &access, .access_count = 1};
    if (cw_op_begin(&op))
        return -1;
    cw_op_abandon(&op);
    return 0;
}

int cw_foreign_order_handle(cw_access access, CUstream consumer) {
    cw_context *context = access.resource->context;
    if (!context->primary)
        return cw_access_wait(access);
    cw_stream *stream = cw_stream_wrap(consumer, context);
    int status = stream ? cw_foreign_order_stream(access, stream) : -1;
    cw_stream_release(stream);
    return status;
}

int cw_foreign_record_writes(cw_access bytes, cw_stream *producer) {
    bytes.span.writes = true;
    return producer->context == bytes.resource->context ? cw_op_fence(producer, &bytes, 1)
                                                        : cw_stream_synchronize(producer);
}
