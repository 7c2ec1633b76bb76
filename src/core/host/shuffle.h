// Rearranges 16 bytes at a time, with one instruction where the CPU has it.
#pragma once

#include "core/base/types.h"

#define CW_SHUFFLE_BYTES 16

// For each byte of the result, the one of the source that it is.
typedef unsigned char cw_shuffle __attribute__((vector_size(CW_SHUFFLE_BYTES)));

bool cw_shuffle_is_quick(void);
// Reads and writes all 16 bytes each time, so a step may be shorter only if more is to follow.
void cw_shuffle_repeat(cw_shuffle shuffle, char *dst, int64_t dst_step, const char *src,
                       int64_t src_step, int64_t times);

// The reverse: reads `length` bytes each time, and puts each where the shuffle would take it from.
// The bytes between those may be another thread's, so a CPU with no store that leaves them out does
// nothing, and gives false.
bool cw_unshuffle_repeat(cw_shuffle shuffle, int length, char *dst, int64_t dst_step,
                         const char *src, int64_t times);
