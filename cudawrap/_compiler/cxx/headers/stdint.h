// The toolkit's own headers declare these types as libcu++ does, so int64_t is long long.
#pragma once

#include <cuda/std/cstdint>

#define __CUDAWRAP_INTEGERS(kind)                                                                  \
    using ::int##kind##_t;                                                                         \
    using ::uint##kind##_t;
#define __CUDAWRAP_WIDTHS(bits)                                                                    \
    __CUDAWRAP_INTEGERS(bits) __CUDAWRAP_INTEGERS(_least##bits) __CUDAWRAP_INTEGERS(_fast##bits)

namespace std {
__CUDAWRAP_WIDTHS(8)
__CUDAWRAP_WIDTHS(16)
__CUDAWRAP_WIDTHS(32)
__CUDAWRAP_WIDTHS(64)
__CUDAWRAP_INTEGERS(ptr)
__CUDAWRAP_INTEGERS(max)
} // namespace std
