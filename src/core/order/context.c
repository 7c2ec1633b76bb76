#include "core/order/context.h"

#include <stdlib.h>

#include "core/base/cleanup.h"
#include "core/base/runtime.h"

static cw_lock contexts_lock = CW_LOCK(CW_RANK_CONTEXT_LIST);
static cw_link contexts = {&contexts, &contexts};
static _Atomic(cw_context *) primaries[CW_MAX_DEVICES];
static const cw_context_builder *builder;

void cw_context_set_builder(const cw_context_builder *given) {
    builder = given;
}

int cw_context_switch(cw_context *context, cw_entry *entry) {
    CW_ASSERT_NO_GIL();
    if (cw_runtime_check() || CW_CALL(cuCtxGetCurrent, &entry->previous))
        return -1;
    entry->restores = entry->relaxed = false;
    if (entry->previous != context->handle) {
        if (CW_CALL(cuCtxSetCurrent, context->handle))
            return -1;
        // Other libraries would pick this very context in a thread that has none, so it may stay.
        entry->restores = entry->previous || !context->primary || context->ordinal != 0;
    }
    return 0;
}

void cw_context_relax(cw_entry *entry) {
    if (entry->relaxed)
        return;
    entry->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    entry->relaxed = cw_cu.cuThreadExchangeStreamCaptureMode(&entry->capture_mode) == CUDA_SUCCESS;
}

int cw_context_enter(cw_context *context, cw_entry *entry) {
    if (cw_context_switch(context, entry))
        return -1;
    cw_context_relax(entry);
    return 0;
}

void cw_context_leave(const cw_entry *entry) {
    CUstreamCaptureMode mode = entry->capture_mode;
    if (entry->relaxed)
        cw_cu.cuThreadExchangeStreamCaptureMode(&mode);
    // The previous one may have been destroyed, but ours must not stay current in its place.
    if (entry->restores && cw_cu.cuCtxSetCurrent(entry->previous) != CUDA_SUCCESS)
        cw_cu.cuCtxSetCurrent(NULL);
}

static void destroy(cw_context *context) {
    builder->destroy(context);
    if (context->handle && !context->primary)
        cw_cu.cuCtxDestroy(context->handle);
    free(context);
}

static void tear_down(cw_task *task) {
    cw_context *context = CW_CONTAINER(task, cw_context, teardown);
    cw_lock_take(&contexts_lock);
    cw_link_remove(&context->link);
    cw_lock_release(&contexts_lock);
    destroy(context);
}

static int connect(cw_context *context) {
    if (CW_CALL(cuDeviceGet, &context->device, context->ordinal) ||
        cw_device_traits_read(&context->traits, context->device))
        return -1;
    CUcontext handle = NULL;
    if (context->primary ? CW_CALL(cuDevicePrimaryCtxRetain, &handle, context->device)
                         : CW_CALL(cuCtxCreate, &handle, 0, context->device))
        return -1;
    context->handle = handle;
    return !context->primary && CW_CALL(cuCtxPopCurrent, &handle) ? -1 : builder->build(context);
}

static cw_context *make(int ordinal, bool primary) {
    CW_ASSERT_LOCKED(&contexts_lock);
    cw_context *context = malloc(sizeof *context);
    if (!context) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    // An `early_work_end` would keep its context alive, so others record points from the start.
    *context = (cw_context){.refs = 1,
                            .ordinal = ordinal,
                            .primary = primary,
                            .records_points = !primary,
                            .teardown.run = tear_down,
                            .graph_copies_lock = CW_LOCK(CW_RANK_GRAPH_COPIES),
                            .lock = CW_LOCK(CW_RANK_CONTEXT)};
    cw_link_init(&context->streams);
    if (connect(context)) {
        cw_error cause = *cw_error_last();
        destroy(context);
        *cw_error_last() = cause;
        return NULL;
    }
    cw_link_append(&contexts, &context->link);
    return context;
}

static cw_context *get(int ordinal, bool primary) {
    if (cw_runtime_init())
        return NULL;
    if (ordinal < 0 || ordinal >= CW_MIN(cw_runtime_device_count(), CW_MAX_DEVICES)) {
        cw_error_set(CW_ERROR_VALUE, "there is no device %d", ordinal);
        return NULL;
    }
    cw_lock_take(&contexts_lock);
    cw_context *context = primary ? primaries[ordinal] : NULL;
    if (!context)
        context = make(ordinal, primary);
    if (primary)
        primaries[ordinal] = context;
    cw_lock_release(&contexts_lock);
    return context;
}

cw_context *cw_context_primary_if_started(int ordinal) {
    return ordinal >= 0 && ordinal < CW_MAX_DEVICES ? primaries[ordinal] : NULL;
}

cw_context *cw_context_primary(int ordinal) {
    cw_context *context = cw_context_primary_if_started(ordinal);
    return context ? context : get(ordinal, true);
}

cw_context *cw_context_create(int ordinal) {
    return get(ordinal, false);
}

static int ordinal_of(CUcontext handle, CUgreenCtx *green) {
    CUcontext previous = NULL;
    CUdevice device = 0;
    if (CW_CALL(cuCtxGetCurrent, &previous) || CW_CALL(cuCtxSetCurrent, handle))
        return -1;
    int status = CW_CALL(cuCtxGetDevice, &device);
    if (cw_cu.cuStreamGetGreenCtx(CU_STREAM_LEGACY, green) != CUDA_SUCCESS)
        *green = NULL;
    cw_cu.cuCtxSetCurrent(previous);
    return status ? -1 : device;
}

cw_context *cw_context_find(CUcontext handle) {
    cw_context *found = NULL;
    cw_lock_take(&contexts_lock);
    for (cw_link *link = contexts.next; !found && link != &contexts; link = link->next) {
        cw_context *context = CW_CONTAINER(link, cw_context, link);
        if (context->handle == handle && (context->primary || cw_refs_revive(&context->refs)))
            found = context;
    }
    cw_lock_release(&contexts_lock);
    if (found)
        return found;

    CUgreenCtx green = NULL;
    int ordinal = ordinal_of(handle, &green);
    found = ordinal < 0 ? NULL : cw_context_primary(ordinal);
    if (found && found->handle != handle && !green) {
        cw_error_set(CW_ERROR_VALUE, "this belongs to a context that another library created; "
                                     "cudawrap shares only each device's primary context");
        return NULL;
    }
    return found;
}

void cw_context_release(cw_context *context) {
    if (context && !context->primary && --context->refs == 0)
        cw_cleanup_defer(&context->teardown);
}

cw_context *cw_context_find_neighbour(const cw_context *context, int nth) {
    cw_context *found = NULL;
    cw_lock_take(&contexts_lock);
    for (cw_link *link = contexts.next; !found && link != &contexts; link = link->next) {
        cw_context *other = CW_CONTAINER(link, cw_context, link);
        if (other != context && other->ordinal == context->ordinal && --nth <= 0 &&
            (other->primary || cw_refs_revive(&other->refs)))
            found = other;
    }
    cw_lock_release(&contexts_lock);
    return found;
}

int cw_context_free_memory(cw_context *context, struct cw_room *room) {
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    int state = builder->make_room(context, room);
    cw_context_leave(&entry);
    return state;
}
