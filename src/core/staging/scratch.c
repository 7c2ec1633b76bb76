#include "core/staging/scratch.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/cleanup.h"
#include "core/order/history.h"

// Many uploads share a block, so that asking whether it is free again is rare.
#define BLOCK_BYTES (256 * CW_KIB)
#define ALIGNMENT 64
#define READ ((cw_span){0, 1, false})
#define OVERWRITE ((cw_span){0, 1, true})

struct cw_scratch_block {
    char *bytes;
    size_t used;
    uint64_t stream; // the serial of the one that its first upload was on
    bool is_mixed;   // others may have been on another
    cw_history history;
    cw_scratch_block *newer;
    cw_task teardown;
};

static void destroy(cw_scratch_block *block) {
    cw_history_clear(&block->history);
    free(block->bytes);
    free(block);
}

static bool is_idle(cw_scratch_block *block, cw_context *context) {
    cw_stream_point *point = NULL;
    int status = cw_history_find_unfinished(&block->history, OVERWRITE, context, &point);
    cw_point_release(point);
    return status == 0 && !point;
}

static cw_scratch_block *unlist_oldest(cw_scratch *scratch) {
    cw_scratch_block *block = scratch->oldest;
    if (!(scratch->oldest = block->newer))
        scratch->newest = NULL;
    return block;
}

// Whole pages, since one that the caller has pinned in part could not be copied from.
static cw_scratch_block *create(size_t size) {
    size_t page = (size_t)getpagesize();
    cw_scratch_block *block = malloc(sizeof *block);
    if (!block || !(block->bytes = aligned_alloc(page, (size + page - 1) / page * page))) {
        free(block);
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    block->is_mixed = true;
    cw_history_init(&block->history);
    return block;
}

CW_APART static cw_scratch_block *start_block(cw_scratch *scratch, cw_context *context,
                                              size_t bytes) {
    // Asking marks the end of its uses, which else would be that of all later work.
    if (scratch->newest != scratch->oldest)
        (void)is_idle(scratch->newest, context);
    cw_scratch_block *block = scratch->oldest && is_idle(scratch->oldest, context)
                                  ? unlist_oldest(scratch)
                                  : create(context->primary ? BLOCK_BYTES : bytes);
    if (!block)
        return NULL;
    block->used = 0;
    block->newer = NULL;
    *(scratch->newest ? &scratch->newest->newer : &scratch->oldest) = block;
    return scratch->newest = block;
}

// A caller that waits after each upload so gets the same bytes, which are still in the cache.
static bool has_been_waited_for(const cw_scratch_block *block, const cw_stream *stream) {
    return !block->is_mixed && block->stream == stream->serial &&
           stream->finished_uploads == stream->uploads;
}

char *cw_scratch_take(cw_scratch *scratch, cw_op *op, size_t bytes) {
    cw_stream *stream = op->stream;
    cw_context *context = stream->context;
    cw_scratch_block *block = scratch->newest;
    if (block && has_been_waited_for(block, stream))
        block->used = 0;
    if (!block || block->used + bytes > BLOCK_BYTES)
        block = start_block(scratch, context, bytes);
    if (!block || cw_history_reserve(&block->history, 1))
        return NULL;
    op->wants_point = context->records_points;
    if (block->used == 0) {
        block->stream = stream->serial;
        block->is_mixed = false;
    }
    block->is_mixed |= block->stream != stream->serial || stream->handle == CU_STREAM_PER_THREAD;
    stream->uploads++;
    char *place = block->bytes + block->used;
    block->used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return place;
}

static void destroy_when_idle(cw_task *task) {
    cw_scratch_block *block = CW_CONTAINER(task, cw_scratch_block, teardown);
    cw_stream_point *point = block->history.items[0].point;
    if (cw_point_wait_in(point->stream->context, point))
        block->bytes = NULL;
    destroy(block);
}

// A point holds its context, which must keep none but a primary one alive.
CW_APART static void hand_over(cw_scratch_block *block) {
    block->teardown = (cw_task){.run = destroy_when_idle};
    if (block->history.count)
        cw_cleanup_defer(&block->teardown);
    else
        destroy(block);
}

int cw_scratch_end(cw_scratch *scratch, cw_op *op, int status) {
    cw_scratch_block *block = scratch->newest, *single = NULL;
    status = cw_op_record(op, status);
    if (status == 0 && (op->point || !cw_history_covers(&block->history, READ)))
        cw_history_add(&block->history, READ, op->point);
    if (!op->stream->context->primary && block)
        single = unlist_oldest(scratch);
    cw_op_abandon(op);
    cw_point_release(op->point);
    if (single)
        hand_over(single);
    return status;
}

void cw_scratch_trim(cw_scratch *scratch, cw_context *context) {
    while (scratch->oldest && is_idle(scratch->oldest, context))
        destroy(unlist_oldest(scratch));
}
