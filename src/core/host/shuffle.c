#include "core/host/shuffle.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#define WITH_SHUFFLES __attribute__((target("ssse3")))
#define SHUFFLE(bytes, order) (cw_shuffle) _mm_shuffle_epi8((__m128i)(bytes), (__m128i)(order))
#define IS_QUICK __builtin_cpu_supports("ssse3")
#else
#define WITH_SHUFFLES
#define SHUFFLE __builtin_shuffle
#define IS_QUICK true
#endif

bool cw_shuffle_is_quick(void) {
    return IS_QUICK;
}

WITH_SHUFFLES void cw_shuffle_repeat(cw_shuffle shuffle, char *dst, int64_t dst_step,
                                     const char *src, int64_t src_step, int64_t times) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < times; i++) {
        cw_shuffle bytes;
        memcpy(&bytes, src + i * src_step, sizeof bytes);
        bytes = SHUFFLE(bytes, shuffle);
        memcpy(dst + i * dst_step, &bytes, sizeof bytes);
    }
}

#ifdef __x86_64__
__attribute__((target("avx512bw,avx512vl"))) static void
unshuffle_with_masks(cw_shuffle shuffle, int length, char *dst, int64_t dst_step, const char *src,
                     int64_t times) {
    cw_shuffle inverse = {0};
    __mmask16 read = (__mmask16)((1U << length) - 1), written = 0;
    for (int i = 0; i < length; i++) {
        inverse[shuffle[i]] = (unsigned char)i;
        written |= (__mmask16)(1U << shuffle[i]);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < times; i++) {
        __m128i bytes = _mm_maskz_loadu_epi8(read, src + i * length);
        _mm_mask_storeu_epi8(dst + i * dst_step, written, (__m128i)SHUFFLE(bytes, inverse));
    }
}
#endif

bool cw_unshuffle_repeat(cw_shuffle shuffle, int length, char *dst, int64_t dst_step,
                         const char *src, int64_t times) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        unshuffle_with_masks(shuffle, length, dst, dst_step, src, times);
        return true;
    }
#else
    (void)shuffle, (void)length, (void)dst, (void)dst_step, (void)src, (void)times;
#endif
    return false;
}
