// libcu++ has these for the built-in types too, which would clash with NVRTC's own in std.
#pragma once

#define __CUDAWRAP_COMPLEX(name)                                                                   \
    template <class T>                                                                             \
    __device__ inline auto name(const complex<T> &z) -> decltype(::cuda::std::name(z)) {           \
        return ::cuda::std::name(z);                                                               \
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

template <class T, class U>
__device__ inline auto pow(const complex<T> &z, const U &power)
    -> decltype(::cuda::std::pow(z, power)) {
    return ::cuda::std::pow(z, power);
}
} // namespace std
