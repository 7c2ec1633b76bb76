#include "core/host/tile.h"

#include <stdlib.h>

#include "core/host/copy_bytes.h"

// Longer runs are worth finding one by one.
#define LONGEST_TILED_RUN 64
// So many tiles stay in the cache while each of their runs takes its turn.
#define TILES_AT_ONCE 128

static void plan_shuffle(cw_tile *tile) {
    int64_t lowest = 0, highest = 0, step = tile->step, bytes = (int64_t)tile->bytes;
    for (int i = 0; i < tile->run_count; i++) {
        lowest = CW_MIN(lowest, tile->offsets[i]);
        highest = CW_MAX(highest, tile->offsets[i]);
    }
    int64_t spare = CW_SHUFFLE_BYTES - (highest + (int64_t)tile->run - lowest);
    if (!step || spare < 0 || !cw_shuffle_is_quick())
        return;
    int64_t count = CW_MIN(1 + spare / llabs(step), CW_SHUFFLE_BYTES / bytes);
    if (count * tile->run_count < 2)
        return;
    tile->shuffled = count;
    tile->shuffle_offset = lowest + CW_MIN((count - 1) * step, 0);
    tile->margin = CW_SHUFFLE_BYTES / CW_MIN(bytes, llabs(step)) + 1;
    tile->shuffle = (cw_shuffle){0};
    int place = 0;
    for (int64_t start = 0; place < count * bytes; start += step)
        for (int i = 0; i < tile->run_count; i++)
            for (int64_t byte = 0; byte < (int64_t)tile->run; byte++)
                tile->shuffle[place++] =
                    (unsigned char)(start + tile->offsets[i] + byte - tile->shuffle_offset);
}

void cw_tile_init(cw_tile *tile, const cw_pairing *side) {
    tile->run = (size_t)side->run;
    tile->run_count = 1;
    tile->offsets[0] = tile->shuffled = 0;
    const cw_axis *axis = &side->axes[side->ndim - 1];
    for (; axis != side->axes && side->run <= LONGEST_TILED_RUN &&
           axis->extent <= CW_TILE_RUNS / tile->run_count;
         axis--) {
        int inner = tile->run_count;
        tile->run_count *= (int)axis->extent;
        for (int i = inner; i < tile->run_count; i++)
            tile->offsets[i] = tile->offsets[i - inner] + axis->src_stride;
    }
    tile->bytes = tile->run * (size_t)tile->run_count;
    tile->outer_ndim = (int)(axis - side->axes) + 1;
    tile->step = axis->src_stride;
    plan_shuffle(tile);
}

// Moves tiles [first, end) of a row.
static void move_by_runs(const cw_tile *tile, char *packed, char *strided, int64_t first,
                         int64_t end, bool packs, bool streams) {
    int64_t bytes = (int64_t)tile->bytes, at_once = tile->run_count > 1 ? TILES_AT_ONCE : end;
    for (; first < end; first += at_once) {
        int64_t count = CW_MIN(at_once, end - first);
        for (int i = 0; i < tile->run_count; i++) {
            char *in_buffer = packed + first * bytes + (size_t)i * tile->run;
            char *in_place = strided + first * tile->step + tile->offsets[i];
            if (packs)
                cw_copy_runs(in_buffer, bytes, in_place, tile->step, tile->run, count, streams);
            else
                cw_copy_runs(in_place, tile->step, in_buffer, bytes, tile->run, count, streams);
        }
    }
}

void cw_tiles_pack(const cw_tile *tile, char *packed, char *strided, int64_t count, bool streams) {
    int64_t done = 0, bytes = (int64_t)tile->bytes;
    if (tile->shuffled && count > 2 * tile->margin) {
        // A shuffle reads on towards higher addresses, where a reversed row has its start.
        done = tile->step < 0 ? tile->margin : 0;
        move_by_runs(tile, packed, strided, 0, done, true, false);
        int64_t times = (count - done - tile->margin) / tile->shuffled;
        cw_shuffle_repeat(tile->shuffle, packed + done * bytes, tile->shuffled * bytes,
                          strided + done * tile->step + tile->shuffle_offset,
                          tile->shuffled * tile->step, times);
        done += times * tile->shuffled;
    }
    move_by_runs(tile, packed, strided, done, count, true, streams);
}

void cw_tiles_unpack(const cw_tile *tile, char *packed, char *strided, int64_t count,
                     bool streams) {
    int64_t times = tile->shuffled && count > 2 * tile->margin ? count / tile->shuffled : 0;
    if (times && !cw_unshuffle_repeat(tile->shuffle, (int)(tile->shuffled * (int64_t)tile->bytes),
                                      strided + tile->shuffle_offset, tile->shuffled * tile->step,
                                      packed, times))
        times = 0;
    move_by_runs(tile, packed, strided, times * tile->shuffled, count, false, streams);
}
