/* Dense matrix products (GEMM), by cuBLAS or BLAS. */
#ifndef RZ_DENSE_GEMM_H
#define RZ_DENSE_GEMM_H

#include "backend/cpu/blas_buffers.h"
#include "core/loop.h"
#include "core/view.h"

/* A matrix as it enters a product: A, A^T or A^H. */
typedef struct {
    ritz_dense view;
    bool transposed, conjugated;
} rz_gemm_operand;

static inline rz_gemm_operand rz_plain(ritz_dense view)
{
    return (rz_gemm_operand){view, false, false};
}

static inline rz_gemm_operand rz_transposed(ritz_dense view)
{
    return (rz_gemm_operand){view, true, false};
}

static inline rz_gemm_operand rz_adjoint(ritz_dense view)
{
    return (rz_gemm_operand){view, true, rz_is_complex(view.type)};
}

/* Queues C = alpha A B + beta C, for device views of one type in any order, except that a complex
 * adjoint needs C's. With beta = 0, C is not read. In a loop body this goes on running after the
 * stop flag is set, so there C must be scratch. */
RZ_C void rz_gemm(ritz_context *ctx, ritz_scalar alpha, rz_gemm_operand A, rz_gemm_operand B,
                  ritz_scalar beta, ritz_dense C);

typedef struct {
    void *data;
    int stride, op; /* 0, 1 and 2 stand for 'N', 'T' and 'C' */
} rz_blas_matrix;

typedef union __attribute__((aligned(16))) { /* as CUDA's complex doubles are */
    double in_double[2];
    float in_float[2];
} rz_blas_scalar;

/* For back ends: the arguments of BLAS's column-major gemm. If `vector`, it is a gemv instead, with
 * A stored as m x n, and b.stride and c.stride between the vectors' elements. */
typedef struct {
    ritz_type type;
    bool vector;
    int m, n, k;
    rz_blas_matrix a, b, c;
    rz_blas_scalar alpha, beta;
} rz_blas_call;

static inline rz_blas_scalar rz_blas_scalar_of(ritz_scalar z, ritz_type type)
{
    rz_blas_scalar held = {{z.re, z.im}};
    if (type == rz_get_single_type(type))
        held.in_float[0] = (float)z.re, held.in_float[1] = (float)z.im;
    return held;
}

RZ_C rz_kernel rz_blas_cpu;
RZ_C rz_kernel rz_blas_gpu;

#endif
