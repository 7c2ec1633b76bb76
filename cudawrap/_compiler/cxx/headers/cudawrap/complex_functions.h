// libcu++ has these for the built-in types too, which would clash with NVRTC's own in std.
#pragma once

// Being the more general, these yield to libcu++'s where a call finds both.
#define __CUDAWRAP_COMPLEX(name)                                                                   \
    template <class _Z, class... _Rest, class = decltype(_Z().imag())>                             \
    __device__ inline auto name(const _Z &__z, const _Rest &...__rest)                             \
        -> decltype(::cuda::std::name(__z, __rest...)) {                                           \
        return ::cuda::std::name(__z, __rest...);                                                  \
    }

namespace std {
__CUDAWRAP_COMPLEX(abs)
__CUDAWRAP_COMPLEX(sqrt)
__CUDAWRAP_COMPLEX(exp)
__CUDAWRAP_COMPLEX(log)
__CUDAWRAP_COMPLEX(log10)
__CUDAWRAP_COMPLEX(sin)
__CUDAWRAP_COMPLEX(cos)
__CUDAWRAP_COMPLEX(tan)
__CUDAWRAP_COMPLEX(sinh)
__CUDAWRAP_COMPLEX(cosh)
__CUDAWRAP_COMPLEX(tanh)
__CUDAWRAP_COMPLEX(asin)
__CUDAWRAP_COMPLEX(acos)
__CUDAWRAP_COMPLEX(atan)
__CUDAWRAP_COMPLEX(asinh)
__CUDAWRAP_COMPLEX(acosh)
__CUDAWRAP_COMPLEX(atanh)
__CUDAWRAP_COMPLEX(pow)
} // namespace std
