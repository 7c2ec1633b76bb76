#include "core/order/pending_transfer.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/resource.h"

// A stream's backlog takes about 3 KiB of host memory for each.
#define MAX_PER_STREAM 32768

static cw_lock lock = CW_LOCK(CW_RANK_PENDING_TRANSFERS);
static cw_link unfinished = {&unfinished, &unfinished};
static atomic_size_t unfinished_count;
static atomic_uint_fast64_t serials;

static cw_interval *host_spans[2]; // by whether they write

enum {
    IN_HOST,
    IN_RESOURCE,
    IN_STREAM
};

static cw_interval *find_conflict(cw_interval *const trees[2], cw_span span, uint64_t before) {
    cw_interval *found = cw_interval_find(trees[true], span.begin, span.end, before);
    return found || !span.writes ? found
                                 : cw_interval_find(trees[false], span.begin, span.end, before);
}

// A transfer with a serial below `before` that such work must follow, retained, or NULL.
static cw_pending *find_earlier(const cw_footprint *footprint, uint64_t before) {
    cw_lock_take(&lock);
    cw_interval *found =
        footprint->stream ? cw_interval_find(footprint->stream->unqueued, 0, 1, before) : NULL;
    if (!found)
        found = find_conflict(host_spans, footprint->host, before);
    for (size_t i = 0; !found && i < footprint->access_count; i++)
        found = find_conflict(footprint->accesses[i].resource->pending, footprint->accesses[i].span,
                              before);
    cw_pending *transfer = found ? ((struct cw_pending_place *)found)->transfer : NULL;
    if (transfer)
        cw_outcome_retain(&transfer->outcome);
    cw_lock_release(&lock);
    return transfer;
}

static void place(cw_pending *transfer, int where, cw_interval **tree, cw_span span) {
    struct cw_pending_place *own = &transfer->places[where];
    if (span.begin >= span.end)
        return;
    *own = (struct cw_pending_place){
        {.begin = span.begin, .end = span.end, .serial = transfer->serial}, tree, transfer};
    cw_interval_insert(tree, &own->interval);
}

static void unplace(cw_pending *transfer, int where) {
    struct cw_pending_place *own = &transfer->places[where];
    if (own->tree)
        cw_interval_remove(own->tree, &own->interval);
}

static int is_done(void *transfer) {
    return ((cw_pending *)transfer)->done;
}

int cw_pending_wait(cw_pending *transfer) {
    if (transfer->done)
        return 0;
    if (cw_runtime_check())
        return -1;
    if (!transfer->blocks_stream && pthread_equal(transfer->issuer, pthread_self()))
        return CW_FAIL(CW_ERROR_STATE, "a signal handler used an array in the middle of the "
                                       "transfer that it interrupted");
    return cw_wait_until(is_done, transfer);
}

bool cw_pending_any(void) {
    return unfinished_count != 0;
}

bool cw_pending_blocks(const cw_footprint *footprint) {
    cw_pending *found = cw_pending_any() ? find_earlier(footprint, UINT64_MAX) : NULL;
    cw_pending_release(found);
    return found != NULL;
}

bool cw_pending_on_stream(const cw_stream *stream) {
    return stream->unfinished_transfers != 0;
}

static int join(const cw_footprint *footprint, uint64_t before) {
    int status = 0;
    for (cw_pending *transfer;
         status == 0 && cw_pending_any() && (transfer = find_earlier(footprint, before));) {
        status = cw_pending_wait(transfer);
        cw_pending_release(transfer);
    }
    return status;
}

// Not those issued meanwhile, or other threads could keep this one here for good.
int cw_pending_join(const cw_footprint *footprint) {
    return join(footprint, serials + 1);
}

static bool holds_dropped_array(const cw_pending *transfer, const cw_context *context) {
    const cw_resource *resource = transfer->access.resource;
    if (transfer->stream->context != context)
        return false;
    // With none, it is about to let go of one.
    return !resource || (resource->kind->restore && resource->residence == CW_RESIDENT &&
                         resource->refs <= (size_t)resource->transfers);
}

cw_pending *cw_pending_find_last_user(const cw_context *context) {
    CW_ASSERT_LOCKED(&context->lock);
    cw_pending *found = NULL;
    cw_lock_take(&lock);
    for (cw_link *link = unfinished.prev; !found && link != &unfinished; link = link->prev)
        if (holds_dropped_array(CW_CONTAINER(link, cw_pending, link), context))
            found = CW_CONTAINER(link, cw_pending, link);
    if (found)
        cw_outcome_retain(&found->outcome);
    cw_lock_release(&lock);
    return found;
}

static int has_place(void *stream) {
    return ((cw_stream *)stream)->unfinished_transfers < MAX_PER_STREAM;
}

int cw_pending_wait_for_place(cw_stream *stream) {
    return cw_wait_until(has_place, stream);
}

void cw_pending_add(cw_pending *transfer) {
    CW_ASSERT_LOCKED(&transfer->stream->context->lock);
    cw_access access = transfer->access;
    cw_resource_retain(access.resource)->transfers++;
    transfer->issuer = pthread_self();
    cw_lock_take(&lock);
    transfer->serial = ++serials;
    cw_link_append(&unfinished, &transfer->link);
    place(transfer, IN_HOST, &host_spans[transfer->host.writes], transfer->host);
    if (!transfer->queued)
        place(transfer, IN_RESOURCE, &access.resource->pending[access.span.writes], access.span);
    if (!transfer->queued && transfer->blocks_stream)
        place(transfer, IN_STREAM, &transfer->stream->unqueued, (cw_span){0, 1, true});
    transfer->stream->unfinished_transfers += transfer->blocks_stream;
    unfinished_count++;
    cw_lock_release(&lock);
}

int cw_pending_wait_for_earlier(cw_pending *transfer) {
    cw_footprint footprint = cw_pending_footprint(transfer);
    return join(&footprint, transfer->serial);
}

void cw_pending_finish(cw_pending *transfer) {
    cw_resource *resource = transfer->access.resource;
    cw_context *context = resource->context;
    cw_outcome *outcome = &transfer->outcome, *none = NULL;
    if (outcome->failed && transfer->blocks_stream &&
        !atomic_compare_exchange_strong(&transfer->stream->failed_transfer, &none,
                                        cw_outcome_retain(outcome)))
        outcome->refs--;
    cw_lock_take(&context->lock);
    resource->transfers--;
    if (outcome->failed && transfer->access.span.writes)
        cw_history_set_failure(&resource->history, outcome);
    // Releasing may free the resource.
    cw_lock_take(&lock);
    unplace(transfer, IN_RESOURCE);
    transfer->access.resource = NULL;
    cw_lock_release(&lock);
    cw_lock_release(&context->lock);

    // Before it is done, so that whoever joins it finds the memory given back.
    cw_point_release(transfer->after);
    cw_resource_release(resource);

    cw_lock_take(&lock);
    cw_link_remove(&transfer->link);
    unplace(transfer, IN_HOST);
    unplace(transfer, IN_STREAM);
    transfer->stream->unfinished_transfers -= transfer->blocks_stream;
    unfinished_count--;
    transfer->done = true;
    cw_lock_release(&lock);
}

int cw_pending_report(cw_pending *transfer) {
    if (!transfer->outcome.failed)
        return 0;
    transfer->outcome.reported = true;
    *cw_error_last() = transfer->outcome.error;
    return -1;
}
