// NVRTC has the functions for float and double. These are the constants, and C++'s overloads.
#pragma once

#ifndef INFINITY
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_bit_cast(double, 0x7ff0000000000000)
#define MAXFLOAT 3.40282347e+38F

// Not macros, since libraries that know of NVRTC declare their own.
enum {
    FP_NAN,
    FP_INFINITE,
    FP_ZERO,
    FP_SUBNORMAL,
    FP_NORMAL
};

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

typedef float float_t;
typedef double double_t;

namespace __cudawrap {
// Has a `type` only for the arithmetic types.
template <class _Tp, class _Result> struct __number {};
template <class _Tp, class _Result> struct __integer {};
template <class _Result> struct __number<float, _Result> {
    typedef _Result type;
};
template <class _Result> struct __number<double, _Result> {
    typedef _Result type;
};
#define __CUDAWRAP_INTEGER(_Tp)                                                                    \
    template <class _Result> struct __number<_Tp, _Result> {                                       \
        typedef _Result type;                                                                      \
    };                                                                                             \
    template <class _Result> struct __integer<_Tp, _Result> {                                      \
        typedef _Result type;                                                                      \
    };
#define __CUDAWRAP_BOTH_SIGNS(_Tp) __CUDAWRAP_INTEGER(signed _Tp) __CUDAWRAP_INTEGER(unsigned _Tp)
__CUDAWRAP_INTEGER(bool)
__CUDAWRAP_INTEGER(char)
__CUDAWRAP_BOTH_SIGNS(char)
__CUDAWRAP_BOTH_SIGNS(short)
__CUDAWRAP_BOTH_SIGNS(int)
__CUDAWRAP_BOTH_SIGNS(long)
__CUDAWRAP_BOTH_SIGNS(long long)
} // namespace __cudawrap

// An integer counts as a double, and so does a float that is passed along with either.
#define __CUDAWRAP_UNARY(name)                                                                     \
    template <class _Tp, class = typename __cudawrap::__integer<_Tp, void>::type>                  \
    __device__ inline auto name(_Tp __x) -> decltype(name(0.0)) {                                  \
        return name(double(__x));                                                                  \
    }                                                                                              \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    }
#define __CUDAWRAP_BINARY(name)                                                                    \
    template <class _Tp, class _Up>                                                                \
    __device__ inline                                                                              \
        typename __cudawrap::__number<_Tp, typename __cudawrap::__number<_Up, double>::type>::type \
        name(_Tp __x, _Up __y) {                                                                   \
        return name(double(__x), double(__y));                                                     \
    }                                                                                              \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    }
#define __CUDAWRAP_FLOAT(name)                                                                     \
    namespace std {                                                                                \
    using ::name##f;                                                                               \
    }
#define __CUDAWRAP_AS_IT_IS(name)                                                                  \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    }

template <class _Tp>
__device__ inline typename __cudawrap::__number<_Tp, int>::type fpclassify(_Tp __x) {
    const double __size = fabs(double(__x));
    const double __least =
        sizeof(_Tp) == sizeof(float) ? 1.17549435082228750797e-38 : 2.2250738585072014e-308;
    return __size != __size   ? FP_NAN
           : isinf(__size)    ? FP_INFINITE
           : __size == 0      ? FP_ZERO
           : __size < __least ? FP_SUBNORMAL
                              : FP_NORMAL;
}

template <class _Tp>
__device__ inline typename __cudawrap::__number<_Tp, bool>::type isnormal(_Tp __x) {
    return fpclassify(__x) == FP_NORMAL;
}

// clang-format off
#define __CUDAWRAP_EACH_UNARY(X) \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) \
    X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) \
    X(log) X(log10) X(log1p) X(log2) X(logb) X(nearbyint) X(rint) X(round) X(sin) \
    X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc) X(ilogb) X(llrint) X(llround) \
    X(lrint) X(lround)
#define __CUDAWRAP_EACH_TEST(X) X(isfinite) X(isinf) X(isnan) X(signbit)
#define __CUDAWRAP_EACH_BINARY(X) \
    X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) \
    X(fmod) X(hypot) X(nextafter) X(remainder) X(pow)
#define __CUDAWRAP_EACH_OTHER(X) X(fma) X(frexp) X(ldexp) X(modf) X(nan) X(remquo) X(scalbln) X(scalbn)

__CUDAWRAP_EACH_UNARY(__CUDAWRAP_UNARY)
__CUDAWRAP_EACH_UNARY(__CUDAWRAP_FLOAT)
__CUDAWRAP_EACH_TEST(__CUDAWRAP_UNARY)
__CUDAWRAP_EACH_BINARY(__CUDAWRAP_BINARY)
__CUDAWRAP_EACH_BINARY(__CUDAWRAP_FLOAT)
__CUDAWRAP_EACH_OTHER(__CUDAWRAP_AS_IT_IS)
__CUDAWRAP_EACH_OTHER(__CUDAWRAP_FLOAT)
// clang-format on

namespace std {
using ::abs;
using ::double_t;
using ::float_t;
using ::fpclassify;
using ::isnormal;
} // namespace std
