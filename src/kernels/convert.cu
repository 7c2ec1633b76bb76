// The kernels that convert. Their PTX serves all pairs of types: see CW_VARIANT in params.h.
#include "kernels/numbers.cuh"

#define KERNEL(name)                                                                               \
    extern "C" __global__ void __launch_bounds__(CW_KERNEL_THREADS)                                \
        name(const __grid_constant__ cw_walk walk, const __grid_constant__ cw_types types)

KERNEL(cw_convert) {
    move_batches<false>(walk, Convert(types));
    move_singly(walk, global(walk.src), Convert(types));
}

KERNEL(cw_convert_packed) {
    move_batches<true>(walk, Convert(types));
    move_singly(walk, global(walk.src), Convert(types));
}

KERNEL(cw_convert_transpose) {
    for_tiles(walk, CW_TILE_SIDE(walk.unit),
              [&](const Tile &tile, Unit *shared) { transpose<4>(tile, shared, Convert(types)); });
}
