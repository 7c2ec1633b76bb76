#include "core/order/printing.h"

#include <stdio.h>

int cw_printing_start(cw_context *context) {
    CUstream idle = NULL, none = NULL;
    if (context->print_stream)
        return 0;
    if (CW_WITH_ROOM(context, CW_LITTLE_ROOM,
                     CW_CREATE(cuStreamCreateWithPriority, &idle, CU_STREAM_NON_BLOCKING, 0)))
        return -1;
    if (!atomic_compare_exchange_strong(&context->print_stream, &none, idle))
        cw_cu.cuStreamDestroy(idle);
    return 0;
}

void cw_printing_end(cw_context *context) {
    if (context->print_stream)
        cw_cu.cuStreamDestroy(context->print_stream);
}

// A wait for any stream will do, and nothing is ever queued on this one.
void cw_printing_flush_now(cw_context *context) {
    cw_error cause = *cw_error_last();
    cw_entry entry;
    if (cw_context_enter(context, &entry) == 0) {
        cw_cu.cuStreamSynchronize(context->print_stream);
        cw_context_leave(&entry);
    }
    *cw_error_last() = cause;
    (void)fflush(stdout);
}
