#include "core/launch/walk.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BLOCKS (1 << 20)
#define SINGLE_UNITS_PER_BLOCK ((size_t)4 * CW_KERNEL_THREADS)
// A tile that is mostly empty loses to the other walks.
#define SHORTEST_TILED_AXIS 16
// So that the number of tiles fits their divisors.
#define MOST_TILED_UNITS ((1ULL << CW_BATCH_INDEX_BITS) * SHORTEST_TILED_AXIS * SHORTEST_TILED_AXIS)
// A warp writes no less than this to the L2 cache.
#define LONGEST_PIECE 32
#define MOST_REREADS 4

static void take_axes(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src) {
    walk->dst = dst + (CUdeviceptr)pairing->dst_offset;
    walk->src = src + (CUdeviceptr)pairing->src_offset;
    walk->ndim = pairing->ndim;
    memcpy(walk->axes, pairing->axes, (size_t)pairing->ndim * sizeof(cw_axis));
}

void cw_walk_of_bytes(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                      size_t first, size_t count) {
    take_axes(walk, pairing, dst, src);
    uint64_t bits = 16 | walk->dst | walk->src | first | count | (uint64_t)pairing->run;
    for (int i = 0; i < walk->ndim; i++)
        bits |= (uint64_t)(walk->axes[i].dst_stride | walk->axes[i].src_stride);
    int unit = walk->unit = 1 << __builtin_ctzll(bits);
    if (pairing->run > unit || walk->ndim == 0)
        walk->axes[walk->ndim++] = (cw_axis){pairing->run / unit, unit, unit};
    walk->first = first / (size_t)unit;
    walk->count = count / (size_t)unit;
}

void cw_walk_of_numbers(cw_walk *walk, const cw_pairing *pairing, CUdeviceptr dst, CUdeviceptr src,
                        int src_size) {
    take_axes(walk, pairing, dst, src);
    walk->unit = src_size;
    if (walk->ndim == 0)
        walk->axes[walk->ndim++] = (cw_axis){1, pairing->run, src_size};
    walk->count = pairing->bytes / (size_t)pairing->run;
}

void cw_walk_swap_sides(cw_walk *walk) {
    unsigned long long dst = walk->dst;
    walk->dst = walk->src;
    walk->src = dst;
    for (cw_axis *axis = walk->axes; axis < walk->axes + walk->ndim; axis++)
        *axis = (cw_axis){axis->extent, axis->src_stride, axis->dst_stride};
}

static void move_axis(cw_walk *walk, int from, int to) {
    cw_axis moved = walk->axes[from];
    memmove(&walk->axes[from], &walk->axes[from + 1], (size_t)(to - from) * sizeof moved);
    walk->axes[to] = moved;
}

bool cw_walk_arrange(cw_walk *walk, int dst_size) {
    int last = walk->ndim - 1, fastest = cw_axes_fastest_in_src(walk->axes, walk->ndim);
    if (fastest < 0 || fastest == last || walk->axes[last].extent < SHORTEST_TILED_AXIS)
        return false;
    // Walked last, a short axis gives each of dst's few planes its part of every line of src.
    bool is_short = walk->axes[fastest].extent < SHORTEST_TILED_AXIS;
    bool is_tiled = !is_short && walk->axes[fastest].src_stride == walk->unit &&
                    walk->axes[last].dst_stride == dst_size && walk->count < MOST_TILED_UNITS;
    if (is_short || is_tiled)
        move_axis(walk, fastest, last - is_tiled);
    return is_tiled;
}

static bool is_packed(const cw_walk *walk, bool is_dst, int size) {
    long long expected = size;
    for (int i = walk->ndim; i-- > 0; expected *= walk->axes[i].extent)
        if ((is_dst ? walk->axes[i].dst_stride : walk->axes[i].src_stride) != expected)
            return false;
    return ((is_dst ? walk->dst : walk->src) + walk->first * (size_t)size) % CW_PACKED_ALIGNMENT ==
           0;
}

// The multiplier is the part of 2^(32 + shift) / extent, rounded up, that lies below 2^32.
static cw_divisor divisor_for(uint64_t extent) {
    unsigned shift = extent > 1 ? 64 - (unsigned)__builtin_clzll(extent - 1) : 0;
    return (cw_divisor){(unsigned)((1ULL << (32 + shift)) / extent + 1), shift};
}

static void find_divisors(cw_walk *walk) {
    for (int i = 0; i < walk->ndim; i++)
        walk->divisors[i] = divisor_for((uint64_t)walk->axes[i].extent);
}

void cw_walk_plan_batches(cw_walk *walk, int dst_size) {
    walk->dst_is_packed = is_packed(walk, true, dst_size);
    walk->src_is_packed = is_packed(walk, false, walk->unit);
    if (!walk->dst_is_packed || !walk->src_is_packed) {
        uint64_t units = 1;
        for (int i = 0; i < walk->ndim; i++)
            units *= (uint64_t)walk->axes[i].extent;
        if (walk->ndim > CW_BATCH_AXES || units >> CW_BATCH_INDEX_BITS)
            return;
        find_divisors(walk);
    }
    walk->batches = walk->count / CW_BATCH_UNITS;
}

static bool offsets_fit_int(const cw_walk *walk) {
    long long dst = 0, src = 0;
    for (const cw_axis *axis = walk->axes; axis < walk->axes + walk->ndim; axis++) {
        dst += axis->extent * llabs(axis->dst_stride);
        src += axis->extent * llabs(axis->src_stride);
    }
    return CW_MAX(dst, src) <= INT_MAX;
}

static bool writes_whole_words(const cw_walk *walk) {
    long long run = 1, bits = (long long)walk->dst;
    int i = walk->ndim - 1;
    for (; i >= 0 && walk->axes[i].dst_stride == run; i--)
        run *= walk->axes[i].extent;
    for (; i >= 0; i--)
        bits |= run | walk->axes[i].dst_stride;
    return bits % 4 == 0;
}

// Takes dst's few planes in turn, a piece of each, so that src is read once. Gives false if they
// are too many to read it again for each, and have no such pieces.
static bool interleave_planes(cw_walk *walk) {
    int last = walk->ndim - 1, planes = cw_axes_fastest_in_src(walk->axes, walk->ndim);
    if (planes < 0 || planes == last || walk->axes[last].extent < SHORTEST_TILED_AXIS)
        return true;
    cw_axis *along = &walk->axes[last];
    long long piece = CW_MIN(along->extent & -along->extent, LONGEST_PIECE);
    if (piece < 4 || walk->axes[planes].extent >= SHORTEST_TILED_AXIS)
        return walk->axes[planes].extent <= MOST_REREADS;
    walk->axes[walk->ndim++] = (cw_axis){piece, along->dst_stride, along->src_stride};
    *along = (cw_axis){along->extent / piece, along->dst_stride * piece, along->src_stride * piece};
    move_axis(walk, planes, last);
    return true;
}

bool cw_walk_plan_gathering(cw_walk *walk) {
    size_t blocks = walk->count / CW_GATHERED_BATCHES / CW_BATCH_UNITS;
    if (walk->unit != 1 || !blocks || walk->ndim >= CW_BATCH_AXES ||
        walk->count >> CW_BATCH_INDEX_BITS || !offsets_fit_int(walk) || !writes_whole_words(walk))
        return false;
    cw_walk planned = *walk;
    if (!interleave_planes(&planned) || !writes_whole_words(&planned))
        return false;
    *walk = planned;
    find_divisors(walk);
    walk->batches = blocks * CW_GATHERED_BATCHES;
    return true;
}

unsigned cw_walk_blocks_of(const cw_walk *walk, size_t units) {
    return (unsigned)CW_MIN((walk->count - 1) / units + 1, MAX_BLOCKS);
}

unsigned cw_walk_blocks(const cw_walk *walk) {
    return cw_walk_blocks_of(walk, walk->batches ? CW_BATCH_UNITS : SINGLE_UNITS_PER_BLOCK);
}

unsigned cw_walk_plan_tiles(cw_walk *walk, size_t side) {
    size_t rows = (size_t)walk->axes[walk->ndim - 2].extent;
    size_t columns = (size_t)walk->axes[walk->ndim - 1].extent;
    cw_tiles *tiles = &walk->tiles;
    tiles->down = (unsigned)((rows + side - 1) / side);
    tiles->across = (unsigned)((columns + side - 1) / side);
    tiles->count = (unsigned)(walk->count / (rows * columns)) * tiles->down * tiles->across;
    tiles->by_down = divisor_for(tiles->down);
    tiles->by_across = divisor_for(tiles->across);
    return cw_walk_blocks_of(walk, side * side);
}
