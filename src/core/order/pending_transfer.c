#include "core/order/pending_transfer.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/resource.h"

static cw_lock lock = CW_LOCK(CW_RANK_PENDING_TRANSFERS);
static cw_link unfinished = {&unfinished, &unfinished};
static atomic_size_t unfinished_count;
static atomic_uint_fast64_t serials;

typedef bool (*matcher)(const cw_pending *transfer, const void *subject);

static bool precedes_footprint(const cw_pending *transfer, const void *subject) {
    const cw_footprint *footprint = subject;
    if (cw_span_conflicts(transfer->host, footprint->host))
        return true;
    if (transfer->queued)
        return false;
    if (transfer->blocks_stream && transfer->stream == footprint->stream)
        return true;
    for (size_t i = 0; i < footprint->access_count; i++)
        if (footprint->accesses[i].resource == transfer->access.resource &&
            cw_span_conflicts(footprint->accesses[i].span, transfer->access.span))
            return true;
    return false;
}

static bool is_on_stream(const cw_pending *transfer, const void *stream) {
    return transfer->blocks_stream && transfer->stream == stream;
}

static bool holds_dropped_array(const cw_pending *transfer, const void *subject) {
    const cw_context *context = subject;
    const cw_resource *resource = transfer->access.resource;
    CW_ASSERT_LOCKED(&context->lock);
    if (transfer->stream->context != context)
        return false;
    // With none, it is about to let go of one.
    return !resource || (resource->kind->restore && resource->residence == CW_RESIDENT &&
                         resource->refs <= (size_t)resource->transfers);
}

// The latest transfer that matches, retained, or NULL: before `end`, and no later than `serial`.
static cw_pending *find_last(const cw_link *end, uint64_t serial, matcher matches,
                             const void *subject) {
    cw_pending *found = NULL;
    cw_lock_take(&lock);
    for (cw_link *link = end->prev; !found && link != &unfinished; link = link->prev) {
        cw_pending *transfer = CW_CONTAINER(link, cw_pending, link);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): whoever runs it holds a listed transfer
        if (transfer->serial <= serial && matches(transfer, subject))
            found = transfer;
    }
    if (found)
        cw_outcome_retain(&found->outcome);
    cw_lock_release(&lock);
    return found;
}

static bool any_matches(matcher matches, const void *subject) {
    cw_pending *found =
        cw_pending_any() ? find_last(&unfinished, UINT64_MAX, matches, subject) : NULL;
    cw_pending_release(found);
    return found != NULL;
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

static int join(const cw_link *end, matcher matches, const void *subject) {
    // Not those issued meanwhile, or other threads could keep this one here for good.
    for (uint64_t serial = serials; cw_pending_any();) {
        cw_pending *transfer = find_last(end, serial, matches, subject);
        if (!transfer)
            break;
        int status = cw_pending_wait(transfer);
        cw_pending_release(transfer);
        if (status)
            return -1;
    }
    return 0;
}

bool cw_pending_any(void) {
    return unfinished_count != 0;
}

bool cw_pending_blocks(const cw_footprint *footprint) {
    return any_matches(precedes_footprint, footprint);
}

bool cw_pending_on_stream(const cw_stream *stream) {
    return any_matches(is_on_stream, stream);
}

int cw_pending_join(const cw_footprint *footprint) {
    return join(&unfinished, precedes_footprint, footprint);
}

cw_pending *cw_pending_find_last_user(const cw_context *context) {
    return find_last(&unfinished, UINT64_MAX, holds_dropped_array, context);
}

void cw_pending_add(cw_pending *transfer) {
    CW_ASSERT_LOCKED(&transfer->stream->context->lock);
    cw_resource_retain(transfer->access.resource)->transfers++;
    transfer->issuer = pthread_self();
    cw_lock_take(&lock);
    transfer->serial = ++serials;
    cw_link_append(&unfinished, &transfer->link);
    unfinished_count++;
    cw_lock_release(&lock);
}

int cw_pending_wait_for_earlier(cw_pending *transfer) {
    cw_footprint footprint = cw_pending_footprint(transfer);
    return join(&transfer->link, precedes_footprint, &footprint);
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
    // Releasing may free the allocation, and a new one at its address must not seem to conflict.
    cw_lock_take(&lock);
    transfer->access.resource = NULL;
    cw_lock_release(&lock);
    cw_lock_release(&context->lock);

    // Before it is done, so that whoever joins it finds the memory given back.
    cw_point_release(transfer->after);
    cw_resource_release(resource);

    cw_lock_take(&lock);
    cw_link_remove(&transfer->link);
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
