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
