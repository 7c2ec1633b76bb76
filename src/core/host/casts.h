// Loops that convert between NumPy's types of number as NumPy does, and set the same FE_ flags.
#pragma once

#include "core/base/types.h"

// The numbers are aligned, adjacent and native, and the two sides don't overlap.
typedef void (*cw_cast_loop)(const void *from, void *to, size_t count, const void *format);

typedef struct {
    cw_cast_loop loop; // NULL for no cast at all
    const void *format;
} cw_cast;

#ifdef __x86_64__
#define CW_WIDE_VECTORS __attribute__((target("avx2")))
#else
#define CW_WIDE_VECTORS
#endif

// At -O2 the compiler vectorises only a loop whose length it knows.
#define CW_CAST_AT_ONCE 32
#define CW_CAST_ALL(in, out, count, element)                                                       \
    for (; (count) >= CW_CAST_AT_ONCE;                                                             \
         (count) -= CW_CAST_AT_ONCE, (in) += CW_CAST_AT_ONCE, (out) += CW_CAST_AT_ONCE)            \
        for (size_t i = 0; i < CW_CAST_AT_ONCE; i++)                                               \
            (out)[i] = (element);                                                                  \
    for (size_t i = 0; i < (count); i++)                                                           \
    (out)[i] = (element)

// Whether loops for wider vectors are used. Tests turn them off.
bool cw_casts_are_wide(void);
void cw_casts_set_portable(bool portable);

// The number of the type with this NumPy kind and size, or -1 if it has no loops.
int cw_cast_type(char kind, size_t size);
cw_cast cw_cast_find(int from, int to);
