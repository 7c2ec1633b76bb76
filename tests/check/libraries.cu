// More correct kernels, as in correct.cu, from the toolkit's own headers.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(const float *in, float *out, int *ints, int n)
#define I ((int)(blockIdx.x * blockDim.x + threadIdx.x))
namespace cg = cooperative_groups;

KERNEL(cub_reduce_and_scan) {
    using Reduce = cub::BlockReduce<float, 128>;
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Reduce::TempStorage for_reduce;
    __shared__ Scan::TempStorage for_scan;
    float sum = Reduce(for_reduce).Sum(in[I], 100);
    Scan(for_scan).ExclusiveSum(ints[I], ints[I]);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

KERNEL(cub_sort) {
    using Load = cub::BlockLoad<float, 128, 5, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<float, 128, 5>;
    using Store = cub::BlockStore<float, 128, 5, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } temporary;
    float keys[5];
    Load(temporary.load).Load(in, keys, n, 2.0f);
    __syncthreads();
    Sort(temporary.sort).Sort(keys);
    __syncthreads();
    Store(temporary.store).Store(out, keys, n);
}

KERNEL(cub_histogram) {
    using Histogram = cub::BlockHistogram<unsigned char, 128, 4, 128>;
    __shared__ Histogram::TempStorage temporary;
    __shared__ int counts[128];
    float values[4];
    cub::LoadDirectBlockedVectorized(threadIdx.x, (float *)in, values);
    unsigned char bins[4];
    for (int j = 0; j < 4; j++)
        bins[j] = values[j] * 128;
    Histogram(temporary).Histogram(bins, counts);
    __syncthreads();
    ints[I] = counts[threadIdx.x];
}

KERNEL(groups) {
    __shared__ cg::block_tile_memory<128> scratch;
    __shared__ __align__(16) float tile[128];
    cg::thread_block block = cg::this_thread_block(scratch);
    cg::memcpy_async(block, tile, in + blockIdx.x * 128, cuda::aligned_size_t<16>(sizeof tile));
    cg::wait(block);
    out[I] = cg::reduce(cg::tiled_partition<64>(block), tile[127 - threadIdx.x], cg::plus<float>());
    cg::this_grid().sync();
    ints[I] = __float_as_int(out[n - 1 - I]);
}

KERNEL(atomics) {
    cuda::atomic_ref<int, cuda::thread_scope_device>(ints[n - 1]).fetch_max(I);
    cuda::atomic_ref<char, cuda::thread_scope_device>(((char *)ints)[I]).fetch_add(1);
    atomicAdd((__half *)out + (2 * n - 1 - I % 3), __float2half(1));
    atomicAdd((double *)out + I % 8, 1.0);
}

KERNEL(tensor_cores) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) __half tile[256];
    for (int j = threadIdx.x; j < 256; j += 128)
        tile[j] = in[j];
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, tile, 16);
    load_matrix_sync(b, tile, 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(out + 256, c, 16, mem_row_major);
}

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void __cluster_dims__(2)
    clusters(const float *in, float *out, int *ints, int n) {
    __shared__ float tile[128];
    cg::cluster_group cluster = cg::this_cluster();
    tile[threadIdx.x] = in[I];
    cluster.sync();
    unsigned own = __cvta_generic_to_shared(tile + threadIdx.x) ^ 4;
    float swizzled;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(swizzled) : "r"(own));
    out[I] = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x] + swizzled;
    cluster.sync();
}
#endif
