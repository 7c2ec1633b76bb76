// The caller's own memory, page-locked for the length of a `with pinned()` block.
#pragma once

#include "core/base/types.h"

// Blocks that lie within another share its registration.
typedef struct cw_pinned_block cw_pinned_block;

// Gives NULL in `block` for memory that is pinned already, by whoever allocated it.
int cw_pinned_block_enter(cw_span addresses, cw_context *user, cw_pinned_block **block);
// Waits for what still uses the memory. If that fails the block has not been left.
int cw_pinned_block_leave(cw_pinned_block *block);
