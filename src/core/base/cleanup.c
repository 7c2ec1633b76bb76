#include "core/base/cleanup.h"

#include "core/base/runtime.h"

// Clean-up defers more of it: a graph lets go of a texture, and that of its array's owner.
#define CLEAN_UP_DEPTH 3

static cw_queue queue;

void cw_cleanup_defer(cw_task *task) {
    if (!cw_runtime_leaks() && !cw_queues_are_closed())
        (void)cw_queue_push(&queue, task);
}

void cw_cleanup_run(cw_task *task) {
    if (cw_runtime_in_callback())
        cw_cleanup_defer(task);
    else if (!cw_runtime_leaks())
        task->run(task);
}

int cw_cleanup_wait(void) {
    for (int round = 0; round < CLEAN_UP_DEPTH && !cw_queue_is_served_here(&queue); round++)
        if (cw_queue_wait(&queue))
            return -1;
    return 0;
}

int cw_cleanup_collect_garbage(void) {
    for (int round = 0; round <= cw_hooks.defers_drops; round++) {
        cw_hooks.collect_garbage();
        if (cw_cleanup_wait())
            return -1;
    }
    return 0;
}
