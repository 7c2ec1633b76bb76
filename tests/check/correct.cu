// Correct kernels that a checker might take for wrong. Each runs as 4 blocks of 128 threads, with
// 512 bytes of dynamic shared memory and arrays of exactly n = 512 elements.
#include <stdarg.h>
#define KERNEL(name) extern "C" __global__ void name(const float *in, float *out, int *ints, int n)
#define I ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define T ((int)threadIdx.x)

__constant__ float weights[5] = {1, 2, 3, 4, 5};
__device__ int table[7] = {3, 1, 4, 1, 5, 9, 2};
__device__ int *table_end = table + 7;

KERNEL(libdevice) {
    float x = in[I], s, c;
    sincosf(x * 1e7f, &s, &c);
    int exponent;
    double d = frexp(tgamma(1.5 + x) + sin(x * 1e18) + pow(x + 1.0, 2.5), &exponent);
    out[I] = s + c + tanf(x * 1e9f) + erfinvf(x * 0.5f) + j0f(x) + fmodf(x * 1e9f, 3) + (float)d;
    ints[I] = exponent;
}

KERNEL(fused_products) {
    float a = in[I], b = in[n - 1 - I], c = in[(I + 7) % n], product = a * b;
    out[I] = product - c * a;
    float sum = 0;
    for (int j = 0; j < n / 32; j++)
        sum += (product - in[j] * c) * in[n - 1 - j];
    ints[I] = __float_as_int(sum - in[ints[I] % n] * in[3] + b * c * out[I]);
}

KERNEL(swapped_pointers) {
    float *from = out + blockIdx.x * 128, *to = (float *)ints + blockIdx.x * 128;
    from[T] = in[I];
    for (int step = 0; step < n / 100; step++) {
        __syncthreads();
        to[T] = from[T] + from[(T + 1) % 128];
        float *spare = from;
        from = to, to = spare;
    }
}

KERNEL(swapped_spaces) {
    __shared__ float fixed[128];
    extern __shared__ float dynamic[];
    float *places[] = {fixed, dynamic, out + blockIdx.x * 128};
    fixed[T] = in[I];
    for (int step = 0; step < n / 64; step++) {
        __syncthreads();
        places[(step + 1) % 3][T] = places[step % 3][127 - T] + 1;
    }
}

KERNEL(pointer_table) {
    __shared__ const float *ends[4];
    if (T < 4)
        ends[T] = T % 2 ? in + n : (const float *)ints + n;
    __syncthreads();
    out[I] = ends[T % 4][-1 - I] + table_end[-1 - I % 7];
}

KERNEL(one_based) {
    const float *x = in - 1;
    float sum = 0;
    for (int j = n; j >= 1; j -= 3)
        sum += x[j];
    for (const float *p = in + n; p != in;)
        sum += *--p;
    (out - 1)[I + 1] = sum;
}

KERNEL(pointer_differences) {
    ptrdiff_t distance = (const float *)ints - in;
    const volatile float *rebased = in + distance;
    size_t bytes = (char *)out - (char *)ints;
    *(float *)((char *)(ints + I) + bytes) = rebased[I];
}

KERNEL(pointer_bits) {
    size_t tagged = (size_t)(in + I) | 1, both = (size_t)in ^ (size_t)out;
    float *other = (float *)(both ^ (size_t)in);
    size_t neighbour = __shfl_xor_sync(~0u, (unsigned long long)(in + I), 1);
    other[I] = *(const float *)(tagged & ~size_t(3)) + *(const float *)neighbour;
}

KERNEL(byte_atomics) {
    char *byte = (char *)ints + (I * 4 + I % 4);
    atomicOr((unsigned *)((size_t)byte & ~size_t(3)), 0x80u << 8 * ((size_t)byte & 3));
}

KERNEL(vectors) {
    if (I < n / 4) {
        float4 v = ((const float4 *)in)[I];
        ((float4 *)out)[n / 4 - 1 - I] = make_float4(v.w, v.z, v.y, v.x);
        ((long long *)ints)[2 * I + 1] = ((const short2 *)in)[n - 1 - I].y;
    }
}

KERNEL(short_shared_array) {
    __shared__ __align__(16) float three[3];
    if (T < 3)
        three[T] = in[T];
    __syncthreads();
    out[I] = three[0] * three[1] + three[2] * weights[I % 5];
}

KERNEL(partitioned_shared) {
    extern __shared__ char raw[];
    short *first = (short *)raw;
    char *second = (char *)(((size_t)(first + 127) + 63) & ~size_t(63));
    first[T] = I, second[255 - T] = T;
    __syncthreads();
    ints[I] = first[T ^ 5] + second[128 + T];
}

KERNEL(early_return) {
    __shared__ float tile[45];
    out[I] = in[I];
    if (T >= 45)
        return;
    tile[T] = in[I];
    __syncthreads();
    out[I] = tile[44 - T];
}

KERNEL(local_arrays) {
    float sorted[9];
    for (int j = 0; j < 9; j++) {
        int k = j;
        float x = in[(I + j) % n];
        for (; k > 0 && sorted[k - 1] > x; k--)
            sorted[k] = sorted[k - 1];
        sorted[k] = x;
    }
    out[I] = sorted[I % 9];
}

struct View {
    const float *data;
    size_t skip;
    __device__ __noinline__ const float &operator[](int i) const {
        return data[skip + i];
    }
};

__device__ __noinline__ View shifted(View view, size_t by) {
    return {view.data + by, view.skip};
}
__device__ __noinline__ float *either(float *a, float *b, int which) {
    return which ? a : b;
}
__device__ __noinline__ char *bytes_on(size_t bytes, char *p) {
    return p + bytes;
}
__device__ __noinline__ float sum_of(const float *p, int n) {
    return n == 1 ? *p : sum_of(p, n / 2) + sum_of(p + n / 2, n - n / 2);
}

KERNEL(calls) {
    float own[3] = {in[I], 1, 2};
    float x = shifted(View{in, 1}, n - 2)[-I % (n - 1)] + sum_of(own, 1 + I % 3) + sum_of(in, 8);
    *either(out + I, (float *)ints + I, I % 2) = x;
    *(float *)bytes_on(4 * I, (char *)either(out, (float *)ints, I % 2 == 0)) = sum_of(weights, 5);
}

struct Shape {
    __device__ virtual float at(const float *p, int i) const = 0;
};
struct Forward : Shape {
    __device__ float at(const float *p, int i) const override {
        return p[i];
    }
};
struct Backward : Shape {
    int last;
    __device__ float at(const float *p, int i) const override {
        return p[last - i];
    }
};
__device__ float twice(float x) {
    return 2 * x;
}
__device__ float halved(float x) {
    return x / 2;
}
__device__ float (*steps[2])(float) = {twice, halved};

KERNEL(indirect_calls) {
    Forward forward;
    Backward backward;
    backward.last = n - 1;
    const Shape *shape = ints[I] % 2 ? (Shape *)&forward : &backward;
    out[I] = steps[I % 2](shape->at(in, I));
}

__device__ __noinline__ float picked(const float *p, int count, ...) {
    va_list rest;
    va_start(rest, count);
    float sum = 0;
    while (count--)
        sum += p[va_arg(rest, int)];
    va_end(rest);
    return sum;
}

KERNEL(variadic) {
    out[I] = picked(in, 2, I, n - 1);
}

struct Node {
    Node *next;
    float value;
};

KERNEL(heap) {
    Node *list = nullptr;
    for (int j = 0; j < 3; j++)
        list = new Node{list, in[(I + j) % n]};
    float *sum = (float *)malloc(4 * (1 + I % 3));
    sum[I % 3] = 0;
    while (Node *first = list) {
        sum[I % 3] += first->value;
        list = first->next;
        delete first;
    }
    out[I] = sum[I % 3];
    free(sum);
}

KERNEL(printing) {
    assert(n == 512 && in[I] >= 0);
    if (I == 0)
        printf("%s %d %.1f\n", n ? "checked" : "no", table[n % 7], weights[n % 5]);
    memcpy(out + I, in + I, n / 128);
    memset(ints + I, 1, n / 256);
}

KERNEL(loops) {
    float sum = 0;
    for (long long j = n - 1; j >= I; j--)
        sum += in[j];
    for (unsigned j = I; j <= n - 1u; j += 3)
        sum += in[j] * in[n - 1 - j];
    for (int j = 0; j < n && in[j] < 0.99f; j++)
        sum += 1;
    for (int j = 0; j < 1000 * n; j += 1000)
        sum += in[j / 1000];
    for (int j = 0; j < n / 8; j++)
        sum += *(const float *)((const char *)in + j * (size_t)(n / 16));
    out[I] = sum;
}

KERNEL(many_registers) {
    float x[40];
#pragma unroll
    for (int j = 0; j < 40; j++)
        x[j] = in[(I * 3 + j * 5) % n];
    for (int step = 0; step < n / 128; step++)
#pragma unroll
        for (int j = 0; j < 40; j++)
            x[j] = x[j] * x[(j + 13) % 40] + in[(step * j + I) % n];
    float sum = 0;
#pragma unroll
    for (int j = 0; j < 40; j++)
        sum += x[j];
    out[I % n] = sum;
}

KERNEL(inline_ptx) {
    __shared__ float tile[128];
    unsigned address = __cvta_generic_to_shared(tile + T);
    float x = 5;
    asm volatile("st.shared.f32 [%0], %1;" ::"r"(address), "f"(in[I]));
    asm volatile("bar.sync 1, 128;");
    // The load is far out of range whenever its predicate is false.
    asm volatile("{ .reg .pred p; .reg .b64 a; setp.lt.s32 p, %2, %3; mov.b64 a, %1;"
                 "@p ld.global.f32 %0, [a]; }"
                 : "+f"(x)
                 : "l"(__cvta_generic_to_global(in + 100 * I)), "r"(100 * I), "r"(n));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(in + n));
    out[I] = x + *(float *)__cvta_shared_to_generic(address ^ 4);
}
