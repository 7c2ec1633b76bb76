__device__ int fib(int n) {
    return n < 2 ? n : 3 * fib(n - 1) + fib(n - 2);
}
__device__ __noinline__ int pick(int n) {
    volatile int b[20];
    b[n % 20] = n;
    return b[n % 7];
}
extern "C" __global__ void recurses(int *p) {
    *p = fib(*p);
}
extern "C" __global__ void calls(int *p) {
    *p = pick(*p) / p[1];
}
