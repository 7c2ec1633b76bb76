#include "core/order/pending_transfer.h"

#include <stdlib.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/context.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cw_link unfinished = {&unfinished, &unfinished};
static atomic_size_t unfinished_count;
static atomic_uint_fast64_t serials;

void cw_transfer_release(cw_transfer *transfer) {
    if (transfer && --transfer->refs == 0)
        free(transfer);
}

typedef bool (*matcher)(const cw_transfer *transfer, const void *subject);

static bool precedes_footprint(const cw_transfer *transfer, const void *subject) {
    const cw_footprint *footprint = subject;
    if (cw_span_conflicts(transfer->host, footprint->host))
        return true;
    if (transfer->queued)
        return false;
    if (transfer->blocks_stream && transfer->stream == footprint->stream)
        return true;
    for (size_t i = 0; i < footprint->access_count; i++)
        if (footprint->accesses[i].allocation == transfer->access.allocation &&
            cw_span_conflicts(footprint->accesses[i].span, transfer->access.span))
            return true;
    return false;
}

static bool is_on_stream(const cw_transfer *transfer, const void *stream) {
    return transfer->blocks_stream && transfer->stream == stream;
}

// Needs the context locked.
static bool holds_dropped_array(const cw_transfer *transfer, const void *context) {
    const cw_allocation *allocation = transfer->access.allocation;
    if (transfer->plan.context != context)
        return false;
    // With none, it is about to let go of one.
    return !allocation || (!allocation->lender && allocation->residence == CW_RESIDENT &&
                           allocation->refs <= (size_t)allocation->transfers);
}

// The latest transfer that matches, retained, or NULL: before `end`, and no later than `serial`.
static cw_transfer *find_last(const cw_link *end, uint64_t serial, matcher matches,
                              const void *subject) {
    cw_transfer *found = NULL;
    pthread_mutex_lock(&lock);
    for (cw_link *link = end->prev; !found && link != &unfinished; link = link->prev) {
        cw_transfer *transfer = CW_CONTAINER(link, cw_transfer, link);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): its carrier holds a listed transfer
        if (transfer->serial <= serial && matches(transfer, subject))
            found = transfer;
    }
    if (found)
        found->refs++;
    pthread_mutex_unlock(&lock);
    return found;
}

static bool any_matches(matcher matches, const void *subject) {
    cw_transfer *found =
        cw_pending_any() ? find_last(&unfinished, UINT64_MAX, matches, subject) : NULL;
    cw_transfer_release(found);
    return found != NULL;
}

static int is_done(void *transfer) {
    return ((cw_transfer *)transfer)->done;
}

int cw_transfer_wait(cw_transfer *transfer) {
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
        cw_transfer *transfer = find_last(end, serial, matches, subject);
        if (!transfer)
            break;
        int status = cw_transfer_wait(transfer);
        cw_transfer_release(transfer);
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

cw_transfer *cw_pending_find_last_user(const cw_context *context) {
    return find_last(&unfinished, UINT64_MAX, holds_dropped_array, context);
}

void cw_pending_add(cw_transfer *transfer) {
    cw_allocation_retain(transfer->access.allocation)->transfers++;
    transfer->issuer = pthread_self();
    pthread_mutex_lock(&lock);
    transfer->serial = ++serials;
    cw_link_append(&unfinished, &transfer->link);
    unfinished_count++;
    pthread_mutex_unlock(&lock);
}

int cw_pending_wait_for_earlier(cw_transfer *transfer) {
    cw_footprint footprint = {transfer->stream, &transfer->access, 1, transfer->host};
    return join(&transfer->link, precedes_footprint, &footprint);
}

void cw_pending_finish(cw_transfer *transfer) {
    cw_allocation *allocation = transfer->access.allocation;
    cw_context *context = allocation->context;
    cw_transfer *none = NULL;
    if (transfer->failed && transfer->blocks_stream) {
        transfer->refs++;
        if (!atomic_compare_exchange_strong(&transfer->stream->failed_transfer, &none, transfer))
            transfer->refs--;
    }
    pthread_mutex_lock(&context->lock);
    allocation->transfers--;
    if (transfer->failed && transfer->plan.upload)
        cw_history_set_failure(&allocation->history, transfer);
    // Releasing may free the allocation, and a new one at its address must not seem to conflict.
    pthread_mutex_lock(&lock);
    transfer->access.allocation = NULL;
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&context->lock);

    // Before it is done, so that whoever joins it finds the memory given back.
    cw_point_release(transfer->after);
    cw_allocation_release(allocation);

    pthread_mutex_lock(&lock);
    cw_link_remove(&transfer->link);
    unfinished_count--;
    transfer->done = true;
    pthread_mutex_unlock(&lock);
}

int cw_transfer_report_once(cw_transfer *failed, const char *where) {
    if (!failed || atomic_exchange(&failed->reported, true))
        return 0;
    *cw_error_last() = failed->error;
    cw_error_append(" This ended an earlier asynchronous transfer %s.", where);
    return -1;
}

int cw_pending_report_failure(cw_stream *stream) {
    cw_transfer *failed = atomic_exchange(&stream->failed_transfer, NULL);
    int status = cw_transfer_report_once(failed, "on the stream");
    cw_transfer_release(failed);
    return status;
}
