#include "core/interop/pinned_block.h"

#include <stdlib.h>

#include "core/base/interruptible_lock.h"
#include "core/base/runtime.h"
#include "core/host/pinned.h"
#include "core/interop/imported_memory.h"
#include "core/interop/pointer.h"
#include "core/order/access_wait.h"
#include "core/order/pending_transfer.h"
#include "core/order/room.h"

struct cw_pinned_block {
    cw_span addresses;
    cw_context *owner;
    int depth;
    cw_link link;
};

// Guards the list and the depths.
static cw_interruptible_lock lock = {.rank = CW_RANK_PINNED_BLOCKS};
static cw_link blocks = {&blocks, &blocks};

static int lock_blocks(void) {
    if (cw_runtime_check())
        return -1;
    return cw_interruptible_lock_take(
        &lock, "a signal handler used pinned() while it was leaving another block");
}

static int fail_overlap(void) {
    return CW_FAIL(CW_ERROR_VALUE, "part of this array is pinned already, and the rest is not. "
                                   "Pin the whole of it in the outer block.");
}

// Gives 1 if it is pinned or managed without a block, 0 if its start is not, or -1.
static int is_pinned_otherwise(cw_span addresses, cw_context *user) {
    cw_pointer_info info;
    if (cw_pointer_query(user, addresses.begin, &info))
        return -1;
    if (info.memory_type && addresses.end - info.range_start > info.range_size)
        return fail_overlap();
    return info.memory_type != 0;
}

static cw_context *pin(cw_span addresses, cw_context *user) {
    void *start = (void *)addresses.begin;
    size_t size = addresses.end - addresses.begin;
    cw_context *owner = NULL;
    (void)CW_WITH_ROOM(user, CW_LITTLE_ROOM,
                       (owner = cw_pinned_register(start, size, user)) ? 0 : -1);
    if (!owner && cw_error_last()->code == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
        (void)fail_overlap();
        return NULL;
    }
    // The pages themselves may be read-only.
    if (!owner && !addresses.writes)
        owner = cw_pinned_register_read_only(start, size, user);
    if (!owner)
        cw_error_append(" These %zu bytes could not be pinned; a mapped file often can't be. "
                        "Transfers work without pinning.",
                        size);
    return owner;
}

static int enter(cw_span addresses, cw_context *user, cw_pinned_block **entered) {
    for (cw_link *link = blocks.next; link != &blocks; link = link->next) {
        cw_pinned_block *block = CW_CONTAINER(link, cw_pinned_block, link);
        if (block->addresses.begin <= addresses.begin && addresses.end <= block->addresses.end) {
            block->depth++;
            *entered = block;
            return 0;
        }
    }
    int state = is_pinned_otherwise(addresses, user);
    if (state)
        return state < 0 ? -1 : 0;
    cw_pinned_block *block = malloc(sizeof *block);
    if (!block)
        return CW_FAIL_NO_MEMORY();
    *block = (cw_pinned_block){.addresses = addresses, .owner = pin(addresses, user), .depth = 1};
    if (!block->owner) {
        free(block);
        return -1;
    }
    cw_link_append(&blocks, &block->link);
    *entered = block;
    return 0;
}

int cw_pinned_block_enter(cw_span addresses, cw_context *user, cw_pinned_block **block) {
    *block = NULL;
    // Transfers work without pinning, so where there is none the block does nothing.
    if (addresses.begin == addresses.end || !user->traits.registers_host_memory)
        return 0;
    if (lock_blocks())
        return -1;
    int status = enter(addresses, user, block);
    cw_interruptible_lock_release(&lock);
    return status;
}

// After a fault nothing uses the memory any more, and the next call reports the fault.
static bool is_cuda_alive(void) {
    return !cw_driver_is_fatal(cw_error_last()->code);
}

// Kernels reach the memory through from_pointer.
static int wait_for_users(const cw_pinned_block *block) {
    cw_span all = {block->addresses.begin, block->addresses.end, true};
    cw_allocation *imported =
        cw_imported_memory_share(block->owner, CW_MEMORY_PINNED, all.begin, all.end - all.begin);
    int status = !imported || cw_pending_join(&(cw_footprint){.host = all}) ||
                 cw_access_wait(cw_allocation_whole(imported, true));
    cw_allocation_release(imported);
    return status && is_cuda_alive() ? -1 : 0;
}

int cw_pinned_block_leave(cw_pinned_block *block) {
    if (!block || cw_runtime_is_forked())
        return 0;
    // The long wait comes before the lock, so that other blocks go on meanwhile.
    if (wait_for_users(block) || lock_blocks())
        return -1;
    void *start = (void *)block->addresses.begin;
    int status = 0;
    if (block->depth == 1) {
        cw_pinned_forget(start);
        if (wait_for_users(block) || (cw_pinned_unregister(start, block->owner) && is_cuda_alive()))
            status = -1;
    }
    if (status == 0 && --block->depth == 0) {
        cw_link_remove(&block->link);
        free(block);
    }
    cw_interruptible_lock_release(&lock);
    return status;
}
