#include "dense/gemm.h"

#include "core/kernel.h"

#include <limits.h>

enum { NORMAL, TRANSPOSED, ADJOINT };

static int64_t rows_of(rz_gemm_operand F)
{
    return F.transposed ? F.view.cols : F.view.rows;
}

static int64_t cols_of(rz_gemm_operand F)
{
    return F.transposed ? F.view.rows : F.view.cols;
}

static rz_gemm_operand transpose_operand(rz_gemm_operand F)
{
    F.transposed = !F.transposed;
    return F;
}

static int to_blas_int(ritz_context *ctx, int64_t size)
{
    if (size > INT_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "GEMM size or leading dimension %lld exceeds the BLAS limit of %d",
                     (long long)size, INT_MAX);
    return (int)size;
}

/* A row-major matrix is the transpose of a column-major one. */
static rz_blas_matrix as_matrix(ritz_context *ctx, rz_gemm_operand F)
{
    bool by_rows = F.view.order == RITZ_ROW_MAJOR, transposed = F.transposed != by_rows;
    rz_strides strides = rz_get_strides(F.view);
    if (F.conjugated && !transposed)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE,
                     "internal error: BLAS cannot conjugate without transposing");
    int stride = to_blas_int(ctx, rz_max(by_rows ? strides.row : strides.column, 1));
    return (rz_blas_matrix){F.view.data, stride, F.conjugated ? ADJOINT : transposed};
}

static rz_blas_matrix as_vector(ritz_context *ctx, rz_gemm_operand F)
{
    rz_strides strides = rz_get_strides(F.view);
    return (rz_blas_matrix){F.view.data,
                            to_blas_int(ctx, F.transposed ? strides.column : strides.row)};
}

void rz_gemm(ritz_context *ctx, ritz_scalar alpha, rz_gemm_operand A, rz_gemm_operand B,
             ritz_scalar beta, ritz_dense C)
{
    if (rows_of(A) != C.rows || cols_of(A) != rows_of(B) || cols_of(B) != C.cols)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "internal error: GEMM dimensions do not match");
    if (ctx->status || !C.rows || !C.cols)
        return;
    int m = to_blas_int(ctx, C.rows), n = to_blas_int(ctx, C.cols),
        k = to_blas_int(ctx, cols_of(A));
    rz_blas_call call = {C.type, .alpha = rz_blas_scalar_of(alpha, C.type),
                         .beta = rz_blas_scalar_of(beta, C.type)};
    call.vector = n == 1 && k && !B.conjugated && !(A.conjugated && A.view.order == RITZ_ROW_MAJOR);
    if (call.vector) {
        call.a = as_matrix(ctx, A);
        call.b = as_vector(ctx, B);
        call.c = as_vector(ctx, rz_plain(C));
        call.m = call.a.op == NORMAL ? m : k;
        call.n = call.a.op == NORMAL ? k : m;
    } else {
        bool by_rows = C.order == RITZ_ROW_MAJOR; /* then C^T = B^T A^T */
        call.a = as_matrix(ctx, by_rows ? transpose_operand(B) : A);
        call.b = as_matrix(ctx, by_rows ? transpose_operand(A) : B);
        call.c = as_matrix(ctx, rz_plain(C));
        call.m = by_rows ? n : m;
        call.n = by_rows ? m : n;
        call.k = k;
    }
    rz_launch_external(ctx, RZ_FOR_BACKEND(ctx, rz_blas_cpu, rz_blas_gpu), 1, &call, sizeof call);
}
