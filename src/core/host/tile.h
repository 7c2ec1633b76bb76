// A tile is the runs of a layout's short inner axes, such as the channels of a pixel. Moving a row
// of tiles at once spares the walk over those axes, which would cost more than the bytes.
#pragma once

#include "core/base/layout.h"
#include "core/host/shuffle.h"

#define CW_TILE_RUNS 32

typedef struct {
    size_t run, bytes;
    int outer_ndim; // the axes that are not in it; its rows lie along the last of them
    int64_t step;   // from one to the next
    int run_count;
    int64_t offsets[CW_TILE_RUNS];

    // If this is not 0, one shuffle packs that many tiles, from `shuffle_offset` beyond the first.
    int64_t shuffled, shuffle_offset;
    int64_t margin; // how many tiles from a row's ends a shuffle stays within the row
    cw_shuffle shuffle;
} cw_tile;

// The side is from cw_pairing_with_packed, and has an axis.
void cw_tile_init(cw_tile *tile, const cw_pairing *side);
void cw_tiles_pack(const cw_tile *tile, char *packed, char *strided, int64_t count, bool streams);
void cw_tiles_unpack(const cw_tile *tile, char *packed, char *strided, int64_t count, bool streams);
