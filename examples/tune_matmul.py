"""Tunes a tiled matrix multiply over its tile and block sizes, and prints the gain."""

import argparse

import numpy as np

import cudawrap as cw

# A block of BLOCK x BLOCK threads computes TILE x TILE results, in steps of DEPTH.
SOURCE = """
constexpr int EACH = TILE / BLOCK;
static_assert(EACH >= 1, "a tile must have a result for each thread");

__global__ void __launch_bounds__(BLOCK * BLOCK)
matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float rows[TILE][DEPTH + 1], columns[DEPTH][TILE];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x, y = threadIdx.y;
    float sums[EACH][EACH] = {};
    for (int start = 0; start < n; start += DEPTH) {
        for (int i = y * BLOCK + x; i < TILE * DEPTH; i += BLOCK * BLOCK) {
            int row = top + i / DEPTH, k = start + i % DEPTH;
            rows[i / DEPTH][i % DEPTH] = row < n && k < n ? a[row * n + k] : 0;
            int column = left + i % TILE, l = start + i / TILE;
            columns[i / TILE][i % TILE] = column < n && l < n ? b[l * n + column] : 0;
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += rows[y + i * BLOCK][k] * columns[k][x + j * BLOCK];
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) {
            int row = top + y + i * BLOCK, column = left + x + j * BLOCK;
            if (row < n && column < n)
                c[row * n + column] = sums[i][j];
        }
}
"""
# The first combination is the textbook's: one result a thread, in tiles of 16.
SPACE = {"tile": [16, 32, 64, 128], "block": [16, 32], "depth": [16, 32]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048, help="the side of the matrices")
    n = parser.parse_args().size

    def make_launch(tile: int, block: int, depth: int) -> cw.Launch:
        flags = [f"-DTILE={tile}", f"-DBLOCK={block}", f"-DDEPTH={depth}"]
        tiles = -(-n // tile)
        return cw.compile(SOURCE, flags=flags)["matmul"][(tiles, tiles), (block, block)]

    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    args = cw.to_device(a), cw.to_device(b), cw.zeros((n, n), np.float32), n
    best = cw.tune(make_launch, SPACE, args)
    print(best)

    untuned = make_launch(**best.trials[0].params).benchmark(*args)
    tuned = best.launch.benchmark(*args)
    print(f"\nuntuned {untuned}\ntuned   {tuned}")
    print(
        f"Tuning made it {untuned.median_ms / tuned.median_ms:.1f} times as fast: "
        f"{2 * n**3 / tuned.median_ms / 1e9:.1f} TFLOP/s on {cw.current_device().name}."
    )

    best.launch(*args)
    np.testing.assert_allclose(args[2].get(), a @ b, rtol=1e-4)
    print("The product agrees with NumPy's.")


if __name__ == "__main__":
    main()
