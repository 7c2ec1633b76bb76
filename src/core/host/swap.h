// Changes the byte order of numbers in place.
#pragma once

#include "core/base/types.h"

// Reverses each group of `width` bytes: 2, 4, 8 or 16.
void cw_swap_groups(char *buffer, size_t count, size_t width);

// The same, but a width of 0 changes nothing.
static inline void cw_swap_bytes(char *buffer, size_t count, int width) {
    if (width)
        cw_swap_groups(buffer, count, (size_t)width);
}
