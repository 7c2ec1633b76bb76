// An operation: any work put on a stream. Between begin and end the context is entered and
// locked, the operands are resident, and the stream waits for all that they depend on.
#pragma once

#include "core/order/context.h"

typedef struct {
    cw_stream *stream;
    const cw_access *accesses; // all in the stream's context
    size_t access_count;
    // What to call the work in the error, if a graph could not replay it; NULL if one can.
    const char *unrecordable;
    // The caller deals with unfinished transfers, so they are not joined.
    bool defers;
    bool wants_point;
    int queue_cost;     // what it takes of the driver's queue, as order/pace.h counts; or 0
    bool only_launches; // so the capture mode need not be relaxed
    bool is_grouped;    // each resource's accesses are next to each other

    cw_stream_point *point; // after a successful end, if wanted; the caller releases it
    bool capturing, lacks_point;
    bool routine; // it needs no ordering, and adds no use to any operand
    bool fenced;  // the capture is cudawrap's own, and has been told of the operands
    cw_entry entry;
} cw_op;

int cw_op_begin(cw_op *op);
// Records the operation in its operands. `status` is that of queueing it, and is passed on.
int cw_op_end(cw_op *op, int status);
// The two halves of cw_op_end. The second alone ends an operation that queued nothing.
int cw_op_record(cw_op *op, int status);
void cw_op_abandon(cw_op *op);

// Begins an operation that is ordered after nothing, and only keeps the resource resident until
// cw_op_abandon. The access has an empty span.
int cw_op_hold(cw_op *op, const cw_access *nothing);

// Begins and ends an operation, for work that is queued by someone else. Called before that work
// it orders it, and called after it, it records it.
int cw_op_fence(cw_stream *stream, const cw_access *accesses, size_t count);
