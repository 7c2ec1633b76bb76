#include "py/launch/signal_pool.h"

#include "core/host/pinned.h"

#define BYTES_AT_ONCE (64 * CW_KIB)

typedef union entry {
    cw_check_signals signals;
    union entry *next_unused;
} entry;

static entry *unused;

cw_check_signals *cw_py_signals_take(cw_context *context) {
    if (!unused) {
        cw_pinned_buffer buffer;
        if (CW_RUN(cw_pinned_buffer_create(&buffer, BYTES_AT_ONCE, context)))
            return NULL;
        for (size_t i = 0; i < BYTES_AT_ONCE / sizeof(entry); i++)
            cw_py_signals_give_back(&((entry *)buffer.start + i)->signals);
    }
    entry *taken = unused;
    unused = taken->next_unused;
    taken->signals = (cw_check_signals){0};
    return &taken->signals;
}

void cw_py_signals_give_back(cw_check_signals *signals) {
    if (!signals)
        return;
    ((entry *)signals)->next_unused = unused;
    unused = (entry *)signals;
}
