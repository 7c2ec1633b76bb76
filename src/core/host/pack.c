#include "core/host/pack.h"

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

static void copy_run(char *dst, const char *src, size_t count, bool streams) {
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

static void copy_runs(char *dst, int64_t dst_step, const char *src, int64_t src_step, size_t run,
                      int64_t runs, bool streams) {
    switch (run) {
    case 1:
        copy_short_runs(dst, dst_step, src, src_step, 1, runs);
        break;
    case 2:
        copy_short_runs(dst, dst_step, src, src_step, 2, runs);
        break;
    case 4:
        copy_short_runs(dst, dst_step, src, src_step, 4, runs);
        break;
    case 8:
        copy_short_runs(dst, dst_step, src, src_step, 8, runs);
        break;
    case 16:
        copy_short_runs(dst, dst_step, src, src_step, 16, runs);
        break;
    default:
        for (int64_t i = 0; i < runs; i++)
            copy_run(dst + i * dst_step, src + i * src_step, run, streams);
    }
}

// The address of the numbered run, and how many runs its row has from there on.
static char *locate(const cw_packing *packing, int64_t number, int64_t *left_in_row) {
    const cw_pairing *side = packing->side;
    char *address = packing->strided + side->src_offset;
    *left_in_row = 1;
    for (int i = side->ndim; i-- > 0;) {
        int64_t index = number % side->axes[i].extent;
        number /= side->axes[i].extent;
        address += index * side->axes[i].src_stride;
        if (i == side->ndim - 1)
            *left_in_row = side->axes[i].extent - index;
    }
    return address;
}

CW_APART static void walk(const cw_packing *packing, bool to_buffer) {
    const cw_pairing *side = packing->side;
    size_t run = (size_t)side->run;
    int64_t step = side->axes[side->ndim - 1].src_stride;
    for (size_t done = 0; done < packing->count;) {
        size_t at = packing->first + done, left = packing->count - done, inside = at % run;
        int64_t runs = 0;
        char *strided = locate(packing, (int64_t)(at / run), &runs) + inside;
        char *packed = packing->buffer + done;
        // The buffer may begin and end inside a run.
        size_t length = CW_MIN(run - inside, left);
        runs = length < run ? 1 : CW_MIN(runs, (int64_t)(left / run));
        if (to_buffer)
            copy_runs(packed, side->run, strided, step, length, runs, packing->streams);
        else
            copy_runs(strided, step, packed, side->run, length, runs, packing->streams);
        done += length * (size_t)runs;
    }
}

static char *dense_start(const cw_packing *packing) {
    return packing->strided + packing->side->src_offset + packing->first;
}

void cw_pack(const cw_packing *packing) {
    if (packing->side->ndim)
        walk(packing, true);
    else
        copy_run(packing->buffer, dense_start(packing), packing->count, packing->streams);
}

void cw_unpack(const cw_packing *packing) {
    if (packing->side->ndim)
        walk(packing, false);
    else
        copy_run(dense_start(packing), packing->buffer, packing->count, packing->streams);
}

static inline void reverse_groups(char *buffer, size_t count, size_t width) {
    for (char *group = buffer; group < buffer + count; group += width) {
        uint64_t value = 0;
        memcpy(&value, group, width);
        value = __builtin_bswap64(value) >> (64 - 8 * width);
        memcpy(group, &value, width);
    }
}

void cw_swap_bytes(char *buffer, size_t count, int width) {
    if (width == 2) {
        reverse_groups(buffer, count, 2);
    } else if (width == 4) {
        reverse_groups(buffer, count, 4);
    } else if (width == 8) {
        reverse_groups(buffer, count, 8);
    } else if (width == 16) {
        for (char *group = buffer; group < buffer + count; group += 16) {
            uint64_t halves[2];
            memcpy(halves, group, 16);
            uint64_t swapped[2] = {__builtin_bswap64(halves[1]), __builtin_bswap64(halves[0])};
            memcpy(group, swapped, 16);
        }
    }
}
