/* The scalar type of a file that is compiled once for each (-DRZ_TYPE=complex_float), in the common
 * subset of C and CUDA. Drivers see the kernels with double, and hand them `void *` arrays.
 *
 *   scalar   the working type         single   its 32-bit relative
 *   real     its real part's type     wide     its 64-bit relative
 *
 * Cast a double to `real` before multiplying a scalar by it: CUDA's complex does not mix widths. */
#ifndef RZ_CORE_SCALAR_H
#define RZ_CORE_SCALAR_H

#include "core/util.h"
#include "ritz/dense.h"

#include <math.h>
#include <string.h>

#define RZ_JOIN(a, b) RZ_JOIN_EXPANDED(a, b)
#define RZ_JOIN_EXPANDED(a, b) a##b

#ifndef RZ_TYPE
#define RZ_TYPE double
#endif
#define RZ_CODE_double 0
#define RZ_CODE_float 1
#define RZ_CODE_complex_double 2
#define RZ_CODE_complex_float 3
#define RZ_TYPE_CODE RZ_JOIN(RZ_CODE_, RZ_TYPE) /* the ritz_type */
#define RZ_COMPLEX (RZ_TYPE_CODE >= 2)

/* name_double, name_float, ...: this compilation's name for something typed, and all four. */
#define RZ_TYPED(name) RZ_JOIN(name##_, RZ_TYPE)
#define RZ_EACH_TYPE(name) name##_double, name##_float, name##_complex_double, name##_complex_float

#if RZ_TYPE_CODE % 2
typedef float real;
#else
typedef double real;
#endif

#if !RZ_COMPLEX
typedef real scalar;
typedef float single;
typedef double wide;
#define RZ_RE(z) (z)
#define RZ_IM(z) ((void)(z), 0)
#define RZ_FROM_PARTS(re, im) ((void)(im), (real)(re))
#elif defined(__CUDACC__)
#define LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_OPERATIONS
#include <cuda/std/complex>
typedef cuda::std::complex<real> scalar;
typedef cuda::std::complex<float> single;
typedef cuda::std::complex<double> wide;
#define RZ_RE(z) (z).real()
#define RZ_IM(z) (z).imag()
#define RZ_FROM_PARTS(re, im) scalar((real)(re), (real)(im))
#else
typedef float _Complex single;
typedef double _Complex wide;
#if RZ_TYPE_CODE % 2
typedef single scalar;
#else
typedef wide scalar;
#endif
#define RZ_RE(z) __real__(z)
#define RZ_IM(z) __imag__(z)
#define RZ_FROM_PARTS(re, im) __builtin_complex((real)(re), (real)(im))
#endif

RZ_INLINE scalar make_scalar(double re, double im)
{
    return RZ_FROM_PARTS(re, im);
}

RZ_INLINE real real_part(scalar z)
{
    return RZ_RE(z);
}

RZ_INLINE real imag_part(scalar z)
{
    return RZ_IM(z);
}

RZ_INLINE scalar conjugate(scalar z)
{
    return RZ_FROM_PARTS(real_part(z), -imag_part(z));
}

/* z times a factor that may lie outside the range of `real`. */
RZ_INLINE scalar scaled(scalar z, double factor)
{
    return make_scalar(factor * real_part(z), factor * imag_part(z));
}

/* Re(conj(a) b), in double precision. */
RZ_INLINE double inner(scalar a, scalar b)
{
    double product = (double)real_part(a) * real_part(b);
    return RZ_COMPLEX ? product + (double)imag_part(a) * imag_part(b) : product;
}

/* |factor z|^2, scaled before squaring so that it neither overflows nor underflows. */
RZ_INLINE double scaled_square(scalar z, double factor)
{
    double re = factor * real_part(z);
    return RZ_COMPLEX ? re * re + (factor * imag_part(z)) * (factor * imag_part(z)) : re * re;
}

RZ_INLINE double magnitude(scalar z)
{
    double re = real_part(z);
    return RZ_COMPLEX ? hypot(re, (double)imag_part(z)) : fabs(re);
}

RZ_INLINE bool is_zero(scalar z)
{
    return real_part(z) == 0 && imag_part(z) == 0;
}

RZ_INLINE bool is_finite(scalar z)
{
    return isfinite(real_part(z)) && isfinite(imag_part(z));
}

/* A power of two that brings x near 1; or 1 if none can. */
RZ_INLINE double rz_inverse_power_of_two(double x)
{
    return x > 0 && isfinite(x) ? ldexp(1.0, (int)rz_min(-ilogb(x), 1000)) : 1;
}

RZ_INLINE uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* The upper half of a double: its whole range with six digits, at half the traffic. */
typedef uint32_t rz_truncated_double;

RZ_INLINE rz_truncated_double truncate_double(double x)
{
    return (rz_truncated_double)((bits_of(x) + 0x80000000U) >> 32);
}

RZ_INLINE double expand_double(rz_truncated_double upper)
{
    uint64_t bits = (uint64_t)upper << 32;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif
