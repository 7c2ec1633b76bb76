// Parameters of the built-in kernels, shared by their CUDA source and the code that launches them.
#pragma once

#include "kernels/number.h"

// NumPy's 64 axes, and one for the bytes of an item.
#define CW_MAX_AXES 65
#define CW_FILL_BYTES 256
#define CW_KERNEL_THREADS 256
// A transposed tile is this many units on a side.
#define CW_TILE_SIDE(unit) ((unit) <= 4 ? 64 : 32)
#define CW_BYTE_TILE_SIDE 128

// A block moves a batch at once: each thread has several units in flight, and divides by
// multiplying. Unless both sides are packed, that takes few axes and indices of 31 bits.
#define CW_THREAD_UNITS 8
#define CW_BATCH_UNITS (CW_THREAD_UNITS * CW_KERNEL_THREADS)
#define CW_BATCH_AXES 8
#define CW_BATCH_INDEX_BITS 31
// Where bytes are gathered into words, a block moves this many batches at once.
#define CW_GATHERED_BATCHES 4
// A side is packed if the walk takes its units in the order of their addresses, with no gaps, and
// unit `first` is aligned to this.
#define CW_PACKED_ALIGNMENT 16

typedef struct {
    long long extent;
    long long dst_stride; // bytes
    long long src_stride;
} cw_axis;

// n / extent is (n + (n * multiplier >> 32)) >> shift.
typedef struct {
    unsigned multiplier, shift;
} cw_divisor;

// How many tiles cover each of the last two axes, and all axes. The divisors take 31 bits.
typedef struct {
    unsigned down, across, count;
    cw_divisor by_down, by_across;
} cw_tiles;

// Moves units [first, first + count) of an index space, counted in C order, from src to dst.
//   cw_copy(walk)           any strides
//   cw_copy_batches(walk)   the same for units of up to 4 bytes, with batches
//   cw_transpose(walk)      all units; dst is dense along the last axis, src along the one before
//   cw_fill(walk, pattern)  as cw_copy, with `src` an offset into the pattern
// For all units of one byte:
//   cw_gather_bytes(walk)     with batches; dst is aligned words, and offsets fit an int
//   cw_transpose_bytes(walk)  in place of cw_transpose
// In a conversion the units are numbers, and `unit` is the source's size.
//   cw_convert(walk, types)            any strides, with batches
//   cw_convert_packed(walk, types)     both sides are packed
//   cw_convert_transpose(walk, types)  as cw_transpose
typedef struct {
    unsigned long long dst;
    unsigned long long src;
    unsigned long long first;
    unsigned long long count;
    int unit; // 1, 2, 4, 8 or 16 bytes; divides both addresses and all strides
    int ndim;
    unsigned long long batches; // how many whole ones come before the units that are moved singly
    int dst_is_packed, src_is_packed;
    cw_tiles tiles;
    cw_divisor divisors[CW_BATCH_AXES];
    cw_axis axes[CW_MAX_AXES];
} cw_walk;

typedef struct {
    unsigned char bytes[CW_FILL_BYTES];
} __attribute__((aligned(16))) cw_pattern;

// What NumPy would warn of. Each has a byte, which a conversion sets to 1.
enum {
    CW_OVERFLOWED,
    CW_UNDERFLOWED,
    CW_WAS_INVALID,
    CW_COMPLAINTS
};

typedef struct {
    cw_number from, to;
    unsigned long long complaints; // the address of those bytes, or 0
} cw_types;

// The conversions' PTX has this word where it needs a number. With CW_VARIANT's in its place, the
// driver's compiler leaves only the code for one pair of types.
#define CW_VARIANT_WORD "CW_VARIANT"
#define CW_VARIANT(from, to, complains)                                                            \
    ((from).kind | (from).size << 8 | (to).kind << 16 | (to).size << 24 | (complains) << 30)
