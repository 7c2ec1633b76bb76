#include "core/order/hold.h"

#include "core/base/cleanup.h"
#include "core/base/runtime.h"
#include "core/order/operation.h"
#include "core/order/resource.h"

int cw_resource_hold(cw_resource *resource) {
    cw_op op;
    cw_access nothing = {.resource = resource};
    if (cw_op_hold(&op, &nothing))
        return -1;
    resource->holds++;
    int status = cw_resource_note_holds(resource);
    if (status)
        resource->holds--;
    else
        resource->holds_taken++;
    cw_op_abandon(&op);
    return status;
}

void cw_resource_unhold(cw_resource *resource) {
    if (cw_runtime_leaks())
        return;
    cw_lock_take(&resource->context->lock);
    cw_task *waiting = NULL;
    if (--resource->holds == 0) {
        waiting = resource->after_holds;
        resource->after_holds = NULL;
    }
    (void)cw_resource_note_holds(resource);
    cw_lock_release(&resource->context->lock);
    while (waiting) {
        cw_task *task = waiting;
        waiting = task->next;
        cw_cleanup_run(task);
    }
}
