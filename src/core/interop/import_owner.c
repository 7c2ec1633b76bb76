#include "core/interop/import_owner.h"

#include <stdlib.h>
#include <time.h>

#include "core/base/cleanup.h"
#include "core/base/runtime.h"
#include "core/order/access_wait.h"
#include "core/order/pending_transfer.h"
#include "core/order/resource.h"

#define BATCH 64
// Each launch on another library's array ends an import. Gathering them for this long spares the
// launching thread the start of a clean-up thread, and a contest for the GIL, at each one.
#define GATHER_NS 300000

struct cw_import_owner {
    cw_task task;
    cw_access bytes;
    void *owner;
    cw_owners_release release;
    unsigned holds_before; // the allocation's `holds_taken` when the import began
    // The work that was unfinished when it ended. Later work on the bytes has its own import.
    cw_stream_point **points;
    size_t point_count;
    bool points_unknown; // noting them failed, so all work on the bytes is waited for
    cw_link link;
};

static cw_lock lock = CW_LOCK(CW_RANK_ENDED_IMPORTS);
static cw_link ended = {&ended, &ended}; // oldest first

static void destroy(cw_import_owner *import) {
    for (size_t i = 0; i < import->point_count; i++)
        cw_point_release(import->points[i]);
    free((void *)import->points);
    cw_resource_release(import->bytes.resource);
    free(import);
}

// Needs the context entered and locked.
static int note_unfinished(cw_import_owner *import) {
    CW_ASSERT_LOCKED(&import->bytes.resource->context->lock);
    cw_context *context = import->bytes.resource->context;
    cw_history *history = &import->bytes.resource->history;
    cw_stream_point *newest = NULL;
    int status = cw_history_find_unfinished(history, import->bytes.span, context, &newest);
    if (!newest)
        return status;
    cw_point_release(newest);
    if (!(import->points = (cw_stream_point **)malloc(history->count * sizeof(cw_stream_point *))))
        return CW_FAIL_NO_MEMORY();
    for (size_t i = 0; i < history->count; i++) {
        const cw_use *use = &history->items[i];
        if (cw_span_conflicts(use->span, import->bytes.span))
            import->points[import->point_count++] =
                cw_point_retain(use->point ? use->point : context->early_work_end);
    }
    return 0;
}

static cw_footprint footprint_of(const cw_import_owner *import) {
    return (cw_footprint){.accesses = &import->bytes, .access_count = 1};
}

static bool awaits_transfer(const cw_import_owner *import) {
    cw_footprint footprint = footprint_of(import);
    return cw_pending_blocks(&footprint);
}

static bool is_ready(const cw_import_owner *import) {
    cw_entry entry;
    if (import->points_unknown || cw_context_enter(import->bytes.resource->context, &entry))
        return false;
    bool ready = !awaits_transfer(import);
    for (size_t i = 0; ready && i < import->point_count; i++)
        ready = cw_point_poll(import->points[i]) == 1;
    cw_context_leave(&entry);
    return ready;
}

// If the wait fails, leaking the owner is the safe course; but after a fault nothing runs any more.
static bool wait_until_ready(const cw_import_owner *import) {
    cw_footprint footprint = footprint_of(import);
    int status = import->points_unknown ? -1 : cw_pending_join(&footprint);
    for (size_t i = 0; status == 0 && i < import->point_count; i++)
        status = cw_point_wait_in(import->bytes.resource->context, import->points[i]);
    return status == 0 || cw_access_wait(import->bytes) == 0 ||
           cw_driver_is_fatal(cw_error_last()->code);
}

// Waits for the oldest import, and releases it with those behind it that are ready too.
static void release_batch(cw_link *imports) {
    void *owners[BATCH];
    size_t count = 0;
    cw_owners_release release = CW_CONTAINER(imports->next, cw_import_owner, link)->release;
    while (count < BATCH && !cw_link_is_alone(imports)) {
        cw_import_owner *import = CW_CONTAINER(imports->next, cw_import_owner, link);
        if (import->release != release || (count && !is_ready(import)))
            break;
        if (count || wait_until_ready(import))
            owners[count++] = import->owner;
        cw_link_remove(&import->link);
        destroy(import);
    }
    release(owners, count);
}

static void collect(cw_task *task) {
    (void)task;
    nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
    cw_link imports;
    cw_lock_take(&lock);
    cw_link_append(&ended, &imports);
    cw_link_remove(&ended);
    cw_lock_release(&lock);
    while (!cw_link_is_alone(&imports))
        release_batch(&imports);
}

static void leave_to_cleanup(cw_import_owner *import) {
    static cw_task collection = {.run = collect};
    cw_lock_take(&lock);
    if (cw_link_is_alone(&ended))
        cw_cleanup_defer(&collection);
    cw_link_append(&ended, &import->link);
    cw_lock_release(&lock);
}

// Gives 1 if a graph or a texture that was made meanwhile may hold these very bytes. The import
// then ends again when the holds do.
static int survey(cw_import_owner *import) {
    cw_resource *resource = import->bytes.resource;
    cw_context *context = resource->context;
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    cw_lock_take(&context->lock);
    int state = 1;
    if (resource->holds && resource->holds_taken != import->holds_before) {
        import->task.next = resource->after_holds;
        resource->after_holds = &import->task;
    } else {
        state = note_unfinished(import);
    }
    cw_lock_release(&context->lock);
    cw_context_leave(&entry);
    return state;
}

static void end(cw_task *task) {
    cw_import_owner *import = CW_CONTAINER(task, cw_import_owner, task);
    int state = survey(import);
    if (state == 1)
        return;
    import->points_unknown = state < 0;
    if (import->points_unknown || import->point_count || awaits_transfer(import)) {
        leave_to_cleanup(import);
    } else {
        import->release(&import->owner, 1);
        destroy(import);
    }
}

cw_import_owner *cw_import_owner_create(cw_access bytes, void *owner, cw_owners_release release) {
    cw_import_owner *import = malloc(sizeof *import);
    if (!import) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    *import = (cw_import_owner){.task.run = end,
                                .bytes = bytes,
                                .owner = owner,
                                .release = release,
                                .holds_before = cw_resource_retain(bytes.resource)->holds_taken};
    import->bytes.span.writes = true;
    return import;
}

void cw_import_owner_end(cw_import_owner *import) {
    cw_cleanup_run(&import->task);
}

void cw_import_owner_poll(cw_import_owner *import) {
    cw_resource *resource = import->bytes.resource;
    cw_error before = *cw_error_last();
    cw_entry entry;
    if (!cw_runtime_leaks() && cw_context_enter(resource->context, &entry) == 0) {
        cw_stream_point *unfinished = NULL;
        cw_lock_take(&resource->context->lock);
        (void)cw_history_find_unfinished(&resource->history, import->bytes.span, resource->context,
                                         &unfinished);
        cw_lock_release(&resource->context->lock);
        cw_point_release(unfinished);
        cw_context_leave(&entry);
    }
    *cw_error_last() = before;
}

bool cw_import_owner_is_unused(const cw_import_owner *import) {
    const cw_resource *resource = import->bytes.resource;
    if (cw_runtime_leaks() || !cw_lock_try(&resource->context->lock))
        return false;
    bool is_unused = !resource->transfers && !resource->holds;
    for (size_t i = 0; is_unused && i < resource->history.count; i++)
        is_unused = !cw_span_conflicts(resource->history.items[i].span, import->bytes.span);
    cw_lock_release(&resource->context->lock);
    return is_unused;
}
