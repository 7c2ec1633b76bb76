// Before CCCL 3.3, Thrust's own needs the host's library, so it is made of libcu++'s.
#ifndef __CUDAWRAP_THRUST_COMPLEX_H
#define __CUDAWRAP_THRUST_COMPLEX_H

#include <cuda/std/complex>

#if CCCL_VERSION >= 3003000
#include_next <thrust/complex.h>
#else

namespace thrust {
using ::cuda::std::abs;
using ::cuda::std::acos;
using ::cuda::std::acosh;
using ::cuda::std::arg;
using ::cuda::std::asin;
using ::cuda::std::asinh;
using ::cuda::std::atan;
using ::cuda::std::atanh;
using ::cuda::std::complex;
using ::cuda::std::conj;
using ::cuda::std::cos;
using ::cuda::std::cosh;
using ::cuda::std::exp;
using ::cuda::std::log;
using ::cuda::std::log10;
using ::cuda::std::norm;
using ::cuda::std::polar;
using ::cuda::std::pow;
using ::cuda::std::proj;
using ::cuda::std::sin;
using ::cuda::std::sinh;
using ::cuda::std::sqrt;
using ::cuda::std::tan;
using ::cuda::std::tanh;
} // namespace thrust

// Thrust lets the scalar be of another type, as in `2 * z`.
#define __CUDAWRAP_MIXED(op)                                                                       \
    template <class _Tp, class _Up,                                                                \
              class _C = typename __cudawrap::__number<_Up, decltype(_Tp() + _Up())>::type>        \
    __device__ inline thrust::complex<_C> operator op(const thrust::complex<_Tp> &__z,             \
                                                      const _Up &__x) {                            \
        return thrust::complex<_C>(__z) op _C(__x);                                                \
    }                                                                                              \
    template <class _Tp, class _Up,                                                                \
              class _C = typename __cudawrap::__number<_Up, decltype(_Tp() + _Up())>::type>        \
    __device__ inline thrust::complex<_C> operator op(const _Up &__x,                              \
                                                      const thrust::complex<_Tp> &__z) {           \
        return _C(__x) op thrust::complex<_C>(__z);                                                \
    }
__CUDAWRAP_MIXED(+)
__CUDAWRAP_MIXED(-)
__CUDAWRAP_MIXED(*)
__CUDAWRAP_MIXED(/)

#endif
#endif
