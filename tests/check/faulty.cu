// Kernels that go wrong for some arguments. Tests find a line by the word in its comment.
#define KERNEL extern "C" __global__ void

KERNEL saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i]; // saxpy
}

KERNEL put(int *data, long long i, int value) {
    data[i] = value; // put
}

KERNEL take(const int *data, long long i, int *out) {
    *out = data[i]; // take
}

KERNEL count(int *bins, int i) {
    atomicAdd(bins + i, 1); // count
}

KERNEL take_vector(const float *data, int i, float4 *out) {
    *out = *(const float4 *)(data + i); // take_vector
}

KERNEL take_at_byte(const int *data, int byte, int *out) {
    *out = *(const int *)((const char *)data + byte);
}

KERNEL ignore_const(const int *data) {
    ((int *)data)[1] = 5;
}

KERNEL one_of_3d(int *data, int x, int y, int z) {
    bool is_block = blockIdx.x == 1 && blockIdx.y == 2 && blockIdx.z == 3;
    data[is_block && threadIdx.x == x && threadIdx.y == y && threadIdx.z == z] = 1;
}

KERNEL in_shared(int *out, int i, int j) {
    __shared__ int tile[32], next[32];
    extern __shared__ int staged[];
    tile[threadIdx.x] = next[threadIdx.x] = staged[threadIdx.x] = out[0];
    __syncthreads();
    out[1] = tile[i] + next[threadIdx.x] + staged[j];
}

KERNEL swizzled(int *out, int i) {
    __shared__ int tile[32];
    tile[threadIdx.x] = out[0];
    __syncthreads();
    unsigned address = (__cvta_generic_to_shared(tile) ^ 4) + 4 * i;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(out[1]) : "r"(address));
}

KERNEL copies_ahead(const int *data, int i, int bytes, int *out) {
#if __CUDA_ARCH__ >= 800
    __shared__ int staged;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2; cp.async.wait_all;"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared(&staged)), "l"(data + i), "r"(bytes)
                 : "memory");
    *out = staged;
#endif
}

KERNEL ping_pong(int *from, int *to, int steps, int n) {
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < n; i++)
            to[i] = from[0] + 1;
        int *spare = from;
        from = to, to = spare;
    }
}

KERNEL through_table(int *a, int *b, int which, int i) {
    int *volatile both[2] = {a, b};
    both[which][i] = 1;
}

KERNEL overflowing(const char *data, int stride, int turns, int *out) {
    for (int j = 0; j < turns; j++)
        *out += data[(int)((unsigned)j * stride)];
}

KERNEL search(const int *data, int key, int *out) {
    long long i = 0;
    while (data[i] != key)
        i++;
    *out = i;
}

__device__ __noinline__ int positive(int x) {
    assert(x > 0); // positive
    return x;
}

KERNEL asserts(int *data) {
    __shared__ int tile[256];
    tile[threadIdx.x] = positive(data[threadIdx.x]);
    __syncthreads();
    data[threadIdx.x] = __shfl_xor_sync(~0u, tile[255 - threadIdx.x], 1);
}

KERNEL asserts_in_line(const int *data) {
    assert(data[threadIdx.x] > 0);
}

KERNEL traps(int *data, int who) {
    if (blockIdx.x * blockDim.x + threadIdx.x == who)
        __trap(); // traps
    __syncthreads();
    atomicAdd(data, 1);
    // This waits for the thread that trapped.
    while (*(volatile int *)data < gridDim.x * blockDim.x) {
    }
}

KERNEL traps_at_counted_barrier(int *data, int first, int end) {
    for (int round = 0; round < 3; round++) {
        if (round == 1 && threadIdx.x >= first && threadIdx.x < end)
            __trap();
        if (threadIdx.x < 128)
            asm volatile("bar.sync 1, 128;");
        else
            asm volatile("bar.sync 2, 128;");
        data[threadIdx.x] = round;
    }
}

KERNEL forever(volatile int *flag) {
    while (!*flag)
        __syncthreads();
}

KERNEL forever_sleeping(volatile int *flag) {
    while (!*flag)
        __nanosleep(1000000);
}

__device__ __noinline__ float churn(const float *x, int n) {
    float sum = 0;
    for (int j = 0; j < n; j++)
        sum += x[j % 2] * j;
    return sum;
}

KERNEL forever_nested(volatile int *flag) {
    for (float sum = 0; sum >= 0 && !*flag;)
        for (int j = 0; j < 60000; j++)
            sum += churn((const float *)flag, 50 + flag[0]);
}
