// GELU is x times the standard normal distribution function of x.
#include <cuda/std/span>

using cuda::std::span;

__global__ void forward(span<const float> x, span<float> y) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < y.size())
        y[i] = x[i] * normcdff(x[i]);
}

__global__ void backward(span<const float> x, span<const float> grad_y, span<float> grad_x) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < grad_x.size()) {
        float density = 0.39894228f * expf(-0.5f * x[i] * x[i]);
        grad_x[i] = grad_y[i] * (normcdff(x[i]) + x[i] * density);
    }
}
