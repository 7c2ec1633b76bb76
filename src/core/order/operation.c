#include "core/order/operation.h"

#include "core/graph/capture.h"
#include "core/memory/allocation.h"
#include "core/memory/spill.h"
#include "core/order/pending_transfer.h"

// Gives 1 if all operands are resident, 0 if some must be restored, and -1 if one was freed.
static int check_residence(const cw_op *op) {
    int state = 1;
    for (size_t i = 0; i < op->access_count; i++) {
        cw_residence residence = op->accesses[i].allocation->residence;
        if (residence == CW_FREED)
            return cw_allocation_fail_freed();
        if (residence != CW_RESIDENT)
            state = 0;
    }
    return state;
}

static bool is_ready(const cw_op *op) {
    bool ready = !cw_pending_any();
    for (size_t i = 0; i < op->access_count; i++)
        ready &= op->accesses[i].allocation->residence == CW_RESIDENT;
    return ready;
}

// Needs the lock, and keeps it only if it succeeds. Waiting drops it, so all is checked anew.
CW_APART static int wait_until_ready(cw_op *op) {
    cw_context *context = op->stream->context;
    cw_footprint footprint = {
        .stream = op->stream, .accesses = op->accesses, .access_count = op->access_count};
    for (;;) {
        bool blocked = !op->defers && cw_pending_any() && cw_pending_blocks(&footprint);
        int state = blocked ? 0 : check_residence(op);
        if (state == 1)
            return 0;
        pthread_mutex_unlock(&context->lock);
        cw_context_relax(&op->entry);
        if (state < 0 || (blocked ? cw_pending_join(&footprint)
                                  : cw_spill_restore(context, op->accesses, op->access_count)))
            return -1;
        pthread_mutex_lock(&context->lock);
        // The turn is kept until here, so that no one spills the operands again first.
        if (!blocked)
            cw_interruptible_lock_release(&context->pool.spill_lock);
    }
}

static int order(cw_op *op) {
    for (size_t i = 0; i < op->access_count; i++) {
        cw_allocation *allocation = op->accesses[i].allocation;
        // One allocation may be several operands.
        size_t times = 1;
        for (size_t j = i; j-- > 0;) {
            if (op->accesses[j].allocation == allocation)
                times++;
            else if (op->is_grouped)
                break;
        }
        if (cw_history_reserve(&allocation->history, times) ||
            cw_history_order(&allocation->history, op->accesses[i].span, op->stream))
            return -1;
    }
    return 0;
}

// Another library's graph will use these addresses whenever it likes.
CW_APART static void fix_operands(const cw_op *op) {
    for (size_t i = 0; i < op->access_count; i++) {
        op->accesses[i].allocation->fixed = true;
        cw_pool_touch(op->accesses[i].allocation);
    }
}

CW_APART static int check_capture(cw_op *op) {
    int state = cw_stream_is_capturing(op->stream);
    op->capturing = state == 1;
    if (op->capturing && op->unrecordable)
        return cw_capture_refuse(op->unrecordable);
    if (op->capturing && op->access_count) {
        state = cw_capture_fence(op->stream, op->accesses, op->access_count);
        op->fenced = state == 1;
    }
    return state < 0 ? -1 : 0;
}

static bool is_routine(const cw_op *op) {
    const cw_stream *stream = op->stream;
    bool records_points = stream->context->records_points;
    if (op->capturing || stream->failed_transfer || cw_pending_any())
        return false;
    for (const cw_access *access = op->accesses; access < op->accesses + op->access_count;
         access++) {
        const cw_history *history = &access->allocation->history;
        if (access->allocation->residence != CW_RESIDENT || history->failed_upload ||
            !(records_points ? cw_history_repeats(history, access->span, stream)
                             : cw_history_covers(history, access->span)))
            return false;
    }
    return true;
}

// The rest of beginning an operation that is not routine.
CW_APART CW_FLAT static int prepare(cw_op *op) {
    if (!is_ready(op) && wait_until_ready(op)) {
        cw_context_leave(&op->entry);
        return -1;
    }
    int status = op->stream->failed_transfer ? cw_pending_report_failure(op->stream) : 0;
    if (status == 0 && op->capturing && !op->fenced)
        fix_operands(op);
    else if (status == 0 && !op->capturing)
        status = order(op);
    if (status)
        cw_op_abandon(op);
    return status;
}

int cw_op_begin(cw_op *op) {
    if (cw_context_switch(op->stream->context, &op->entry))
        return -1;
    if (!op->only_launches)
        cw_context_relax(&op->entry);
    if (op->stream->kind != CW_STREAM_LEGACY && check_capture(op)) {
        cw_context_leave(&op->entry);
        return -1;
    }
    pthread_mutex_lock(&op->stream->context->lock);
    op->routine = is_routine(op);
    return op->routine ? 0 : prepare(op);
}

void cw_op_abandon(cw_op *op) {
    pthread_mutex_unlock(&op->stream->context->lock);
    // Nothing can be ordered after work that has no point, so it has to finish now.
    if (op->lacks_point) {
        cw_context_relax(&op->entry);
        cw_cu.cuStreamSynchronize(op->stream->handle);
    }
    cw_context_leave(&op->entry);
}

// Work that failed may have been queued in part, so it is recorded too.
CW_APART CW_FLAT static int record(cw_op *op, int status) {
    bool records_points = op->stream->context->records_points;
    cw_stream_point *point = NULL;
    if ((op->wants_point || (records_points && op->access_count)) &&
        !(point = cw_point_record(op->stream))) {
        op->lacks_point = true;
        return -1;
    }
    for (size_t i = 0; i < op->access_count; i++) {
        const cw_access *access = &op->accesses[i];
        if (op->routine && records_points)
            cw_history_renew(&access->allocation->history, point);
        else if (!op->routine && access->span.begin < access->span.end)
            cw_history_add(&access->allocation->history, access->span, point);
        cw_pool_note_use(access->allocation);
    }
    if (op->wants_point && status == 0)
        op->point = point;
    else
        cw_point_release(point);
    return status;
}

int cw_op_record(cw_op *op, int status) {
    if (!op->routine || op->wants_point || op->stream->context->records_points)
        return op->capturing ? status : record(op, status);
    for (size_t i = 0; i < op->access_count; i++)
        cw_pool_note_use(op->accesses[i].allocation);
    return status;
}

int cw_op_end(cw_op *op, int status) {
    status = cw_op_record(op, status);
    cw_op_abandon(op);
    if (op->fenced && status == 0)
        return cw_capture_fence(op->stream, op->accesses, op->access_count) < 0 ? -1 : 0;
    return status;
}

int cw_op_hold(cw_op *op, const cw_access *nothing) {
    *op = (cw_op){.stream = &nothing->allocation->context->legacy,
                  .accesses = nothing,
                  .access_count = 1,
                  .defers = true};
    return cw_op_begin(op);
}

int cw_op_fence(cw_stream *stream, const cw_access *accesses, size_t count) {
    cw_op op = {.stream = stream, .accesses = accesses, .access_count = count};
    if (cw_op_begin(&op))
        return -1;
    // Nothing was queued since the first fence, so a capture needs no second.
    op.fenced = false;
    return cw_op_end(&op, 0);
}
