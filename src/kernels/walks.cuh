// The ways in which a kernel walks a cw_walk: singly, in batches, and in transposed tiles.
//
// Each takes a `Change`, which has `from_size` and `to_size` and turns one Unit into another. The
// sizes are constants by the time that the driver compiles the PTX, but may be none before, so they
// never index an array. Nor do they divide, since that compiler does not fold a division.
#pragma once

#include "kernels/params.h"

typedef unsigned long long u64;

// Up to 16 bytes, in the lowest bits. The others are zero.
typedef uint4 Unit;

__device__ __forceinline__ Unit load(const char *address, int size) {
    if (size == 16)
        return *(const uint4 *)address;
    if (size == 8) {
        uint2 words = *(const uint2 *)address;
        return {words.x, words.y};
    }
    if (size == 4)
        return {*(const unsigned *)address};
    if (size == 2)
        return {*(const unsigned short *)address};
    return {*(const unsigned char *)address};
}

__device__ __forceinline__ void store(char *address, int size, Unit unit) {
    if (size == 16)
        *(uint4 *)address = unit;
    else if (size == 8)
        *(uint2 *)address = {unit.x, unit.y};
    else if (size == 4)
        *(unsigned *)address = unit.x;
    else if (size == 2)
        *(unsigned short *)address = unit.x;
    else
        *(unsigned char *)address = unit.x;
}

__device__ __forceinline__ char *global(u64 address) {
    char *pointer = (char *)address;
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// For a size of 1, 2, 4, 8 or 16.
__device__ __forceinline__ int quotient(int number, int size) {
    return number >> ((size >> 1) - (size >> 3) - (size >> 4) * 2);
}

// The `size` bytes at `offset`.
__device__ __forceinline__ Unit extract(Unit group, int offset, int size) {
    if (offset & 8)
        group = {group.z, group.w};
    if (size >= 8)
        return size == 8 ? Unit{group.x, group.y} : group;
    return {(offset & 4 ? group.y : group.x) >> offset % 4 * 8 & ~0U >> (32 - size * 8)};
}

__device__ __forceinline__ Unit insert(Unit group, int offset, Unit unit) {
    unit.x <<= offset % 4 * 8;
    if (offset & 4)
        unit = {0, unit.x};
    if (offset & 8)
        unit = {0, 0, unit.x, unit.y};
    return {group.x | unit.x, group.y | unit.y, group.z | unit.z, group.w | unit.w};
}

__device__ __forceinline__ unsigned divide(unsigned number, cw_divisor by) {
    return (number + __umulhi(number, by.multiplier)) >> by.shift;
}

struct Offsets {
    long long dst, src;
};

// The offsets of the numbered position among axes [0, ndim). `Index` is 32 bits wide where that
// is enough, since 64-bit division is several times slower.
template <class Index> __device__ Offsets locate(const cw_walk &walk, int ndim, Index number) {
    Offsets at = {0, 0};
#pragma unroll 1
    for (int i = ndim - 1; i >= 0; i--) {
        Index index = number;
        if (i > 0) {
            number /= (Index)walk.axes[i].extent;
            index -= number * (Index)walk.axes[i].extent;
        }
        at.dst += (long long)index * walk.axes[i].dst_stride;
        at.src += (long long)index * walk.axes[i].src_stride;
    }
    return at;
}

// Moves the units that follow the batches.
template <class Change>
__device__ void move_singly(const cw_walk &walk, const char *src, const Change &change) {
    // An extent is divided by, so it must fit too, though only a part of it may be walked.
    u64 largest = walk.first + walk.count;
#pragma unroll 1
    for (int i = 1; i < walk.ndim; i++)
        largest |= walk.axes[i].extent;

    u64 own = (u64)blockIdx.x * CW_KERNEL_THREADS + threadIdx.x;
    u64 step = (u64)gridDim.x * CW_KERNEL_THREADS;
#pragma unroll 1
    for (u64 i = walk.batches * CW_BATCH_UNITS + own; i < walk.count; i += step) {
        Offsets at = largest >> 32 ? locate(walk, walk.ndim, walk.first + i)
                                   : locate(walk, walk.ndim, (unsigned)(walk.first + i));
        store(global(walk.dst + at.dst), change.to_size,
              change(load(src + at.src, change.from_size)));
    }
}

// A thread's units of a batch. They come in groups of neighbours, each one access to a packed side.
struct Share {
    u64 start; // the number of the first
    int group;
    Unit units[CW_THREAD_UNITS];

    __device__ int place_in_group(int i) const {
        return i & (group - 1);
    }
    __device__ int distance(int i) const {
        return (i - place_in_group(i)) * CW_KERNEL_THREADS + place_in_group(i);
    }

    __device__ __forceinline__ void load_packed(u64 side, int size) {
        Unit loaded = {};
#pragma unroll
        for (int i = 0; i < CW_THREAD_UNITS; i++) {
            if (place_in_group(i) == 0)
                loaded = load(global(side + start * size) + distance(i) * size, group * size);
            units[i] = extract(loaded, place_in_group(i) * size, size);
        }
    }

    __device__ __forceinline__ void store_packed(u64 side, int size) const {
        Unit joined = {};
#pragma unroll
        for (int i = 0; i < CW_THREAD_UNITS; i++) {
            joined = insert(joined, place_in_group(i) * size, units[i]);
            if (place_in_group(i) == group - 1) {
                store(global(side + start * size) + distance(i & -group) * size, group * size,
                      joined);
                joined = {};
            }
        }
    }

    // Calls `access` with the number and the address of each unit on one side.
    template <class Access>
    __device__ __forceinline__ void visit(const cw_walk &walk, bool is_dst, Access access) const {
        unsigned numbers[CW_THREAD_UNITS];
        u64 addresses[CW_THREAD_UNITS];
#pragma unroll
        for (int i = 0; i < CW_THREAD_UNITS; i++) {
            numbers[i] = start + distance(i);
            addresses[i] = is_dst ? walk.dst : walk.src;
        }
#pragma unroll 1
        for (int axis = walk.ndim - 1; axis > 0; axis--) {
            const cw_axis along = walk.axes[axis];
            const cw_divisor by = walk.divisors[axis];
#pragma unroll
            for (int i = 0; i < CW_THREAD_UNITS; i++) {
                unsigned rest = divide(numbers[i], by);
                unsigned index = numbers[i] - rest * (unsigned)along.extent;
                addresses[i] += index * (is_dst ? along.dst_stride : along.src_stride);
                numbers[i] = rest;
            }
        }
        long long stride = is_dst ? walk.axes[0].dst_stride : walk.axes[0].src_stride;
#pragma unroll
        for (int i = 0; i < CW_THREAD_UNITS; i++)
            access(i, global(addresses[i] + numbers[i] * stride));
    }
};

template <bool both_packed, class Change>
__device__ __forceinline__ void move_batches(const cw_walk &walk, const Change &change) {
    const int from = change.from_size, to = change.to_size;
    // A strided side is best read by neighbouring threads, so there groups only fill a word.
    Share share;
    share.group = min(both_packed ? CW_THREAD_UNITS : max(quotient(4, min(from, to)), 1),
                      quotient(16, max(from, to)));
#pragma unroll 1
    for (u64 batch = blockIdx.x; batch < walk.batches; batch += gridDim.x) {
        share.start = walk.first + batch * CW_BATCH_UNITS + threadIdx.x * share.group;
        if (both_packed || walk.src_is_packed)
            share.load_packed(walk.src, from);
        else
            share.visit(walk, false, [&](int i, char *at) { share.units[i] = load(at, from); });
#pragma unroll
        for (Unit &unit : share.units)
            unit = change(unit);
        if (both_packed || walk.dst_is_packed)
            share.store_packed(walk.dst, to);
        else
            share.visit(walk, true, [&](int i, char *at) { store(at, to, share.units[i]); });
    }
}

// Where a tile starts on both sides, and how much of it lies inside the array.
struct Tile {
    u64 dst, src;
    long long row_stride, column_stride; // in dst and in src
    int height, width;
};

// A tile passes through shared memory, so that both the reads and the writes are coalesced.
// `unrolled` is how many copies of the change's code there may be.
template <int unrolled, class Change>
__device__ __forceinline__ void transpose(const Tile &tile, Unit *shared, const Change &change) {
    const int size = change.from_size, side = CW_TILE_SIDE(size);
    const int lines = quotient(CW_KERNEL_THREADS / 32, side / 32);
    const int along = threadIdx.x & (side - 1), line = quotient(threadIdx.x / 32, side / 32);
    // The odd width spreads a column over all banks.
    auto staged = [&](int y, int x) { return (char *)shared + (y * (side + 1) + x) * size; };

    constexpr int most = CW_TILE_SIDE(1) * CW_TILE_SIDE(1) / CW_KERNEL_THREADS;
    u64 src = tile.src + along * size + line * tile.column_stride;
    Unit loaded[most] = {};
#pragma unroll
    for (int i = 0; i < most; i++, src += lines * tile.column_stride)
        if (i * lines < side && along < tile.height && line + i * lines < tile.width)
            loaded[i] = load(global(src), size);
#pragma unroll
    for (int i = 0; i < most; i++)
        if (i * lines < side)
            store(staged(line + i * lines, along), size, loaded[i]);
    __syncthreads();

    u64 dst = tile.dst + along * change.to_size + line * tile.row_stride;
#pragma unroll unrolled
    for (int i = 0; i < quotient(side, lines); i++, dst += lines * tile.row_stride)
        if (along < tile.width && line + i * lines < tile.height)
            store(global(dst), change.to_size, change(load(staged(along, line + i * lines), size)));
    __syncthreads();
}

// Calls `move` with each of this block's tiles, and shared memory for it.
template <class Move>
__device__ __forceinline__ void for_tiles(const cw_walk &walk, long long side, Move move) {
    __shared__ Unit shared[32 * 33];
    const cw_axis rows = walk.axes[walk.ndim - 2], columns = walk.axes[walk.ndim - 1];
    const cw_tiles &tiles = walk.tiles;

    for (unsigned number = blockIdx.x; number < tiles.count; number += gridDim.x) {
        unsigned band = divide(number, tiles.by_across), plane = divide(band, tiles.by_down);
        long long column = (number - band * tiles.across) * side;
        long long row = (band - plane * tiles.down) * side;
        Offsets at = locate(walk, walk.ndim - 2, plane);
        move(Tile{walk.dst + at.dst + column * columns.dst_stride + row * rows.dst_stride,
                  walk.src + at.src + row * rows.src_stride + column * columns.src_stride,
                  rows.dst_stride, columns.src_stride, (int)min(rows.extent - row, side),
                  (int)min(columns.extent - column, side)},
             shared);
    }
}
