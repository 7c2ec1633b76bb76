// The kernels that copy and fill. After a change in this folder, run tools/build_kernels.py.
// The driver compiles them on first use, so they are kept small: few loops are unrolled.
#include "kernels/bytes.cuh"

// With one unit in flight for each thread, it takes all that a multiprocessor can hold.
#define FULL_OCCUPANCY __maxnreg__(32)

struct Keep {
    int from_size, to_size;

    __device__ explicit Keep(int size) : from_size(size), to_size(size) {
    }
    __device__ Unit operator()(Unit unit) const {
        return unit;
    }
};

extern "C" __global__ void FULL_OCCUPANCY cw_copy(const __grid_constant__ cw_walk walk) {
    move_singly(walk, global(walk.src), Keep(walk.unit));
}

extern "C" __global__ void __launch_bounds__(CW_KERNEL_THREADS)
    cw_copy_batches(const __grid_constant__ cw_walk walk) {
    if (walk.unit == 4)
        move_batches<false>(walk, Keep(4));
    else if (walk.unit == 2)
        move_batches<false>(walk, Keep(2));
    else
        move_batches<false>(walk, Keep(1));
    move_singly(walk, global(walk.src), Keep(walk.unit));
}

extern "C" __global__ void FULL_OCCUPANCY cw_fill(const __grid_constant__ cw_walk walk,
                                                  const __grid_constant__ cw_pattern pattern) {
    move_singly(walk, (const char *)pattern.bytes + walk.src, Keep(walk.unit));
}

extern "C" __global__ void __launch_bounds__(CW_KERNEL_THREADS, 4)
    cw_transpose(const __grid_constant__ cw_walk walk) {
    for_tiles(walk, CW_TILE_SIDE(walk.unit), [&](const Tile &tile, Unit *shared) {
        if (walk.unit == 4)
            transpose<16>(tile, shared, Keep(4));
        else if (walk.unit == 8)
            transpose<16>(tile, shared, Keep(8));
        else if (walk.unit == 16)
            transpose<16>(tile, shared, Keep(16));
        else
            transpose<16>(tile, shared, Keep(2));
    });
}

extern "C" __global__ void __launch_bounds__(CW_KERNEL_THREADS)
    cw_gather_bytes(const __grid_constant__ cw_walk walk) {
    if (walk.ndim > 1 && walk.axes[walk.ndim - 1].extent % 4)
        gather_batches<true>(walk);
    else
        gather_batches<false>(walk);
    move_singly(walk, global(walk.src), Keep(1));
}

extern "C" __global__ void __launch_bounds__(CW_KERNEL_THREADS, 4)
    cw_transpose_bytes(const __grid_constant__ cw_walk walk) {
    for_tiles(walk, CW_BYTE_TILE_SIDE, transpose_bytes);
}
