#include "core/order/resource.h"

#include <stdlib.h>

#include "core/base/cleanup.h"

static void tear_down(cw_task *task) {
    cw_resource *resource = CW_CONTAINER(task, cw_resource, teardown);
    (resource->residence == CW_FREED ? cw_resource_destroy : resource->kind->dispose)(resource);
}

void *cw_resource_new(const cw_resource_kind *kind, cw_context *context, size_t size) {
    cw_resource *resource = calloc(1, size);
    if (!resource) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    atomic_init(&resource->refs, 1);
    resource->kind = kind;
    resource->context = cw_context_retain(context);
    resource->teardown.run = tear_down;
    cw_history_init(&resource->history);
    cw_link_init(&resource->link);
    return resource;
}

void cw_resource_destroy(cw_resource *resource) {
    cw_history_clear(&resource->history);
    cw_context_release(resource->context);
    free(resource);
}

void cw_resource_release(cw_resource *resource) {
    if (resource && atomic_fetch_sub(&resource->refs, 1) == 1)
        cw_cleanup_run(&resource->teardown);
}

int cw_resource_fail_freed(void) {
    return CW_FAIL(CW_ERROR_VALUE, "this array's memory has been released by free()");
}

int cw_resource_note_holds(cw_resource *resource) {
    CW_ASSERT_LOCKED(&resource->context->lock);
    return resource->kind->note_holds ? resource->kind->note_holds(resource) : 0;
}
