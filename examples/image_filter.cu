// Pixels are read through textures, which deal with the edges and interpolate.
// The centre of pixel (x, y) is at (x + 0.5, y + 0.5).
#include <cuda/std/mdspan>
#include <cuda/std/span>

// Strided, so that its rows may be padded.
using Picture = cuda::std::mdspan<float4, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;

// Blurs along one direction, with an odd number of weights.
__global__ void blur(cudaTextureObject_t source, Picture out, cuda::std::span<const float> weights,
                     int2 step) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= out.extent(1) || y >= out.extent(0))
        return;
    int radius = weights.size() / 2;
    float4 sum = {};
    for (int i = -radius; i <= radius; i++) {
        float4 pixel = tex2D<float4>(source, x + i * step.x + 0.5f, y + i * step.y + 0.5f);
        float weight = weights[i + radius];
        sum.x += weight * pixel.x;
        sum.y += weight * pixel.y;
        sum.z += weight * pixel.z;
        sum.w += weight * pixel.w;
    }
    out(y, x) = sum;
}

// Turns the picture anticlockwise about its centre. `turn` is the angle's cosine and sine.
__global__ void rotate(cudaTextureObject_t source, Picture out, float2 turn) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= out.extent(1) || y >= out.extent(0))
        return;
    float2 centre = {0.5f * out.extent(1), 0.5f * out.extent(0)};
    float u = x + 0.5f - centre.x, v = y + 0.5f - centre.y;
    out(y, x) = tex2D<float4>(source, turn.x * u - turn.y * v + centre.x,
                              turn.y * u + turn.x * v + centre.y);
}
