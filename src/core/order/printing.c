#include "core/order/printing.h"

#include "core/order/room.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define NAP_NS 500000
#define MAX_NAPS 100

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

// Jupyter's kernel makes the standard output a pipe, and a thread of its own passes that on. It
// must have its turn before the cell ends.
static void let_notebook_read(bool has_printed) {
    for (int nap = 0; nap < MAX_NAPS && getenv("JPY_PARENT_PID"); nap++) {
        int unread = 0;
        bool has_unread = ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread;
        if (!has_unread && !has_printed)
            return;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        has_printed = has_unread;
    }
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
    bool has_printed = __fpending(stdout) != 0;
    (void)fflush(stdout);
    let_notebook_read(has_printed);
}
