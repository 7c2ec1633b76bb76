#include "core/host/copy_bytes.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define SHORTEST_STREAMED_RUN 1024

__attribute__((target("avx2"))) static void stream_avx2(char *dst, const char *src, size_t count) {
    size_t done = -(uintptr_t)dst % 64;
    memcpy(dst, src, done);
    for (; done + 64 <= count; done += 64) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(src + done));
        __m256i high = _mm256_loadu_si256((const __m256i *)(src + done + 32));
        _mm256_stream_si256((__m256i *)(dst + done), low);
        _mm256_stream_si256((__m256i *)(dst + done + 32), high);
    }
    memcpy(dst + done, src + done, count - done);
    _mm_sfence();
}
#endif

void cw_copy_bytes(char *dst, const char *src, size_t count, bool streams) {
#ifdef __x86_64__
    if (streams && count >= SHORTEST_STREAMED_RUN && __builtin_cpu_supports("avx2")) {
        stream_avx2(dst, src, count);
        return;
    }
#endif
    (void)streams;
    memcpy(dst, src, count);
}

// Inlined with a constant `run`, the memcpy is one move.
static inline void copy_short_runs(char *dst, int64_t dst_step, const char *src, int64_t src_step,
                                   size_t run, int64_t runs) {
    for (int64_t i = 0; i < runs; i++)
        memcpy(dst + i * dst_step, src + i * src_step, run);
}

// For a run of more than `half` bytes, and less than twice that: two moves that overlap.
static inline void copy_odd_runs(char *dst, int64_t dst_step, const char *src, int64_t src_step,
                                 size_t run, size_t half, int64_t runs) {
    for (int64_t i = 0; i < runs; i++) {
        memcpy(dst + i * dst_step, src + i * src_step, half);
        memcpy(dst + i * dst_step + run - half, src + i * src_step + run - half, half);
    }
}

void cw_copy_runs(char *dst, int64_t dst_step, const char *src, int64_t src_step, size_t run,
                  int64_t runs, bool streams) {
    if (run == 1)
        copy_short_runs(dst, dst_step, src, src_step, 1, runs);
    else if (run == 2)
        copy_short_runs(dst, dst_step, src, src_step, 2, runs);
    else if (run == 3)
        copy_odd_runs(dst, dst_step, src, src_step, 3, 2, runs);
    else if (run == 4)
        copy_short_runs(dst, dst_step, src, src_step, 4, runs);
    else if (run < 8)
        copy_odd_runs(dst, dst_step, src, src_step, run, 4, runs);
    else if (run == 8)
        copy_short_runs(dst, dst_step, src, src_step, 8, runs);
    else if (run < 16)
        copy_odd_runs(dst, dst_step, src, src_step, run, 8, runs);
    else if (run == 16)
        copy_short_runs(dst, dst_step, src, src_step, 16, runs);
    else if (run <= 32)
        copy_odd_runs(dst, dst_step, src, src_step, run, 16, runs);
    else
        for (int64_t i = 0; i < runs; i++)
            cw_copy_bytes(dst + i * dst_step, src + i * src_step, run, streams);
}
