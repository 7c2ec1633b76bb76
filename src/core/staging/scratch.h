// Pageable memory for small uploads. The driver sends such bytes with the command itself, which
// beats any DMA, but it does not promise to have read them on return. So they stay until the copy
// has run.
#pragma once

#include "core/order/operation.h"

typedef struct cw_scratch_block cw_scratch_block;

// A context's. Guarded by its lock.
typedef struct {
    cw_scratch_block *oldest, *newest;
} cw_scratch;

// Gives a place for an upload's bytes, or NULL. The operation has begun.
char *cw_scratch_take(cw_scratch *scratch, cw_op *op, size_t bytes);
// Ends the operation, as cw_op_end does, and keeps the place until its work is done.
int cw_scratch_end(cw_scratch *scratch, cw_op *op, int status);
// Releases the blocks that no upload needs any more. Needs the context entered and locked.
void cw_scratch_trim(cw_scratch *scratch, cw_context *context);
