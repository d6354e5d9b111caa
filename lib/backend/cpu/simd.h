/* Vector instructions, in a library that still runs on any processor. */
#ifndef RZ_CPU_SIMD_H
#define RZ_CPU_SIMD_H

#include "core/scalar.h"

/* Compiles a function, with all that it calls, once for AVX2 and once for any x86-64; the loader
 * picks one. Neither fuses a multiplication with an addition, so both round alike. Clang 14
 * exports a symbol for each such function, which would clash between the scalar types. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VECTORISED __attribute__((flatten))
#endif

/* For what such a function calls with constants. */
#define INLINED static inline __attribute__((always_inline))

/* Before a short loop of known length, so that its arrays stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

/* A vector of this many elements, which may lie wherever one element may. */
#define VECTOR_OF(type, count) \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(sizeof(type)), may_alias))

/* A pack fills a register, and a quad is four real numbers. Complex ones go singly. */
#if RZ_COMPLEX
enum { PACK = 1, QUAD = 1 };
typedef scalar pack, quad;
#else
enum { PACK = 32 / sizeof(real), QUAD = 4 };
typedef VECTOR_OF(real, PACK) pack;
typedef VECTOR_OF(real, QUAD) quad;
#endif

#endif
