/* Small definitions that C and CUDA sources share. */
#ifndef RZ_CORE_UTIL_H
#define RZ_CORE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RZ_C extern "C"
#else
#define RZ_C
#endif

/* A function for the host and for kernels. */
#ifdef __CUDACC__
#define RZ_INLINE static __host__ __device__ __forceinline__
#else
#define RZ_INLINE static inline
#endif

/* Before a loop over a small array, so that the GPU keeps it in registers. */
#ifdef __CUDACC__
#define RZ_UNROLL _Pragma("unroll")
#else
#define RZ_UNROLL
#endif

#define RZ_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

RZ_INLINE int64_t rz_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

RZ_INLINE int64_t rz_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

RZ_INLINE int64_t rz_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* The bits needed for numbers below `limit`. */
RZ_INLINE int rz_count_bits(int64_t limit)
{
    int bits = 1;
    while (((int64_t)1 << bits) < limit)
        bits++;
    return bits;
}

/* A bijection whose output bits each depend on every input bit (the SplitMix64 finaliser). */
RZ_INLINE uint64_t rz_hash(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Element i of a seeded sequence that is uniform on [-1, 1). */
RZ_INLINE double rz_random(uint64_t seed, int64_t i)
{
    return (double)(rz_hash(rz_hash(seed + 1) + (uint64_t)i) >> 11) / 4503599627370496.0 - 1;
}

#endif
