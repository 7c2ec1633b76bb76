#include "core/host/pack.h"

#include "core/host/copy_bytes.h"
#include "core/host/tile.h"

// The address of the numbered index of the first `ndim` axes, and how many the last of those has
// from there on.
static char *locate(const cw_packing *packing, int ndim, int64_t number, int64_t *left_in_row) {
    const cw_pairing *side = packing->side;
    char *address = packing->strided + side->src_offset;
    *left_in_row = side->axes[ndim - 1].extent - number % side->axes[ndim - 1].extent;
    for (int i = ndim; i-- > 0; number /= side->axes[i].extent)
        address += number % side->axes[i].extent * side->axes[i].src_stride;
    return address;
}

// The buffer may begin and end inside a tile, and inside a run. Gives the bytes that it moved.
static size_t move_part_of_run(const cw_packing *packing, size_t done, bool to_buffer) {
    size_t run = (size_t)packing->side->run, at = packing->first + done, inside = at % run;
    size_t length = CW_MIN(run - inside, packing->count - done);
    char *strided = locate(packing, packing->side->ndim, (int64_t)(at / run), &(int64_t){0});
    char *packed = packing->buffer + done;
    cw_copy_bytes(to_buffer ? packed : strided + inside, to_buffer ? strided + inside : packed,
                  length, packing->streams);
    return length;
}

CW_APART static void walk(const cw_packing *packing, bool to_buffer) {
    cw_tile tile;
    cw_tile_init(&tile, packing->side);
    for (size_t done = 0; done < packing->count;) {
        size_t at = packing->first + done, left = packing->count - done;
        if (at % tile.bytes || left < tile.bytes) {
            done += move_part_of_run(packing, done, to_buffer);
            continue;
        }
        int64_t tiles = 0;
        char *strided = locate(packing, tile.outer_ndim, (int64_t)(at / tile.bytes), &tiles);
        tiles = CW_MIN(tiles, (int64_t)(left / tile.bytes));
        (to_buffer ? cw_tiles_pack : cw_tiles_unpack)(&tile, packing->buffer + done, strided, tiles,
                                                      packing->streams);
        done += tile.bytes * (size_t)tiles;
    }
}

static char *dense_start(const cw_packing *packing) {
    return packing->strided + packing->side->src_offset + packing->first;
}

void cw_pack(const cw_packing *packing) {
    if (packing->side->ndim)
        walk(packing, true);
    else
        cw_copy_bytes(packing->buffer, dense_start(packing), packing->count, packing->streams);
}

void cw_unpack(const cw_packing *packing) {
    if (packing->side->ndim)
        walk(packing, false);
    else
        cw_copy_bytes(dense_start(packing), packing->buffer, packing->count, packing->streams);
}
