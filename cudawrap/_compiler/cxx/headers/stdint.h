// The toolkit's own headers declare these types too, so int64_t is long long, as it is there.
#pragma once

#include "limits.h"

#define __CUDAWRAP_INTEGERS(kind, type)                                                            \
    typedef signed type int##kind##_t;                                                             \
    typedef unsigned type uint##kind##_t;                                                          \
    namespace std {                                                                                \
    using ::int##kind##_t;                                                                         \
    using ::uint##kind##_t;                                                                        \
    }
#define __CUDAWRAP_WIDTH(bits, type)                                                               \
    __CUDAWRAP_INTEGERS(bits, type)                                                                \
    __CUDAWRAP_INTEGERS(_least##bits, type) __CUDAWRAP_INTEGERS(_fast##bits, type)

__CUDAWRAP_WIDTH(8, char)
__CUDAWRAP_WIDTH(16, short)
__CUDAWRAP_WIDTH(32, int)
__CUDAWRAP_WIDTH(64, long long)
__CUDAWRAP_INTEGERS(ptr, long long)
__CUDAWRAP_INTEGERS(max, long long)

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INTPTR_MIN LLONG_MIN
#define INTPTR_MAX LLONG_MAX
#define UINTPTR_MAX ULLONG_MAX
#define INTMAX_MIN LLONG_MIN
#define INTMAX_MAX LLONG_MAX
#define UINTMAX_MAX ULLONG_MAX
#define PTRDIFF_MIN LONG_MIN
#define PTRDIFF_MAX LONG_MAX
#define SIZE_MAX ULONG_MAX

#define INT8_C(x) x
#define UINT8_C(x) x
#define INT16_C(x) x
#define UINT16_C(x) x
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
#define INTMAX_C(x) x##LL
#define UINTMAX_C(x) x##ULL
