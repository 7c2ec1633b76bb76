// Plans how a built-in kernel walks its two sides. Nothing here blocks.
#pragma once

#include "core/base/layout.h"

// Both fill in a walk that is all zeros. Addresses are those of first elements.
// The pairing's bytes [first, first + count), in the widest unit that all is aligned to.
void cw_walk_of_bytes(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                      size_t first, size_t count);
// All the numbers of a pairing by item.
void cw_walk_of_numbers(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                        int src_size);
void cw_walk_swap_sides(cw_walk *walk);

// Orders the axes of a walk over all units so that both sides are used a cache line at a time.
// Gives true if that takes tiles.
bool cw_walk_arrange(cw_walk *walk, int dst_size);
// Makes batches of as many units as can be.
void cw_walk_plan_batches(cw_walk *walk, int dst_size);
// In place of both, if cw_gather_bytes suits the walk, which is otherwise left as it is.
bool cw_walk_plan_gathering(cw_walk *walk);

// Enough blocks that each moves so many units.
unsigned cw_walk_blocks_of(const cw_walk *walk, size_t units);
// The blocks for a walk without tiles.
unsigned cw_walk_blocks(const cw_walk *walk);
// Counts the tiles, which takes divisions that would hold up each block. Gives the blocks.
unsigned cw_walk_plan_tiles(cw_walk *walk, size_t side);
