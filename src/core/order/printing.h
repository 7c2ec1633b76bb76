// The output of kernels' printf. The driver holds it back until one of its blocking waits, which
// cudawrap's own waits do without.
#pragma once

#include "core/order/context.h"

// For a module that prints. Needs the context entered and not locked.
int cw_printing_start(cw_context *context);
void cw_printing_end(cw_context *context);

CW_COLD void cw_printing_flush_now(cw_context *context);
// Follows a wait. Needs the context not locked.
static inline void cw_printing_flush(cw_context *context) {
    if (context->print_stream)
        cw_printing_flush_now(context);
}
