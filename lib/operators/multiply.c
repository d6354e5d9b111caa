/* ritz_multiply(): validation, transposes, and staging of host data. */
#include "operators/multiply.h"

#include <inttypes.h>

/* Kernels step through a row-major X with 32-bit byte strides. */
enum { MAX_ROW_STRIDE = 1 << 27 };

static ritz_operator *plan_transpose(const ritz_operator *A, bool conjugated)
{
    rz_arena scratch = {A->arena.ctx};
    rz_csr M = rz_operator_unpack_scalars(A, &scratch);
    if (A->info.block > 1) { /* the zeros that fill its blocks must not become entries */
        rz_csr padded = M;
        M = rz_remove_stored_zeros(&scratch, &padded);
        rz_csr_free(&scratch, &padded);
    }
    rz_csr T = rz_transpose(&scratch, &M, conjugated);
    rz_csr_free(&scratch, &M);
    ritz_plan plan = {.products = A->plan.products, .columns = A->plan.columns};
    ritz_operator *transposed = rz_operator_from_csr(scratch.ctx, &T, &scratch, A->hermitian, plan);
    rz_arena_free_all(&scratch);
    return transposed;
}

ritz_operator *rz_operator_create_transposed(const ritz_operator *A, bool conjugated)
{
    return (A->ops->transpose ? A->ops->transpose : plan_transpose)(A, conjugated);
}

ritz_operator *rz_operator_get_transposed(ritz_operator *A, ritz_op op)
{
    bool conjugated = op == RITZ_CONJUGATE_TRANSPOSE || !rz_is_complex(A->info.type);
    if (op == RITZ_PLAIN || (A->hermitian && conjugated))
        return A;
    ritz_operator **kept = &A->transposed[conjugated];
    if (!*kept)
        *kept = rz_operator_create_transposed(A, conjugated);
    return *kept;
}

ritz_status rz_validate_product(ritz_context *ctx, const ritz_operator_info *A, ritz_op op,
                                ritz_scalar alpha, ritz_dense X, ritz_scalar beta, ritz_dense Y)
{
    static const char *const op_names[] = {"A", "A transposed", "A conjugate-transposed"};
    ritz_type type = A->type;
    if ((unsigned)op >= RZ_COUNT(op_names))
        return rz_set_error(ctx, RITZ_BAD_INPUT, "op = %d is not a ritz_op", (int)op);
    if (rz_validate_view(ctx, "X", X, type) || rz_validate_view(ctx, "Y", Y, type))
        return ctx->status;
    int64_t rows = op ? A->cols : A->rows, cols = op ? A->rows : A->cols;
    if (X.rows != cols || Y.rows != rows || X.cols != Y.cols)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "shape mismatch: %s is %" PRId64 "x%" PRId64 ", X is %" PRId64
                            "x%" PRId64 " and Y is %" PRId64 "x%" PRId64,
                            op_names[op], rows, cols, X.rows, X.cols, Y.rows, Y.cols);
    if (rz_get_strides(X).row > MAX_ROW_STRIDE)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "the leading dimension of row-major X, %" PRId64 ", exceeds %d",
                            rz_get_strides(X).row, MAX_ROW_STRIDE);
    if (!rz_is_complex(type) && (alpha.im != 0 || beta.im != 0))
        return rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "alpha and beta must be real for a real A, but alpha.im = %g and beta.im = %g",
            alpha.im, beta.im);
    if (rz_views_overlap(X, Y))
        return rz_set_error(ctx, RITZ_BAD_INPUT, "X and Y overlap in memory");
    return ctx->status;
}

rz_spmv_args rz_make_spmv_args(ritz_scalar alpha, ritz_dense X, ritz_scalar beta, ritz_dense Y)
{
    return (rz_spmv_args){.x = X.data,
                          .y = Y.data,
                          .alpha = alpha,
                          .add = {{rz_scalar_is_zero(beta) ? NULL : Y.data, beta}},
                          .columns = Y.cols,
                          .x_strides = rz_get_strides(X),
                          .y_strides = rz_get_strides(Y)};
}

ritz_status ritz_multiply(ritz_operator *A, ritz_op op, ritz_scalar alpha, ritz_dense X,
                          ritz_scalar beta, ritz_dense Y)
{
    if (!A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    rz_operator_refresh(A);
    bool together = rz_is_distributed(ctx) && (A->inner || A->ops->format == RITZ_FORMAT_CALLBACK);
    rz_validate_product(ctx, &A->info, op, alpha, X, beta, Y);
    if (together)
        rz_validate_same_on_all_ranks(ctx, "op and the number of columns",
                                      (double[]){op, (double)Y.cols}, 2);
    if (ctx->status || !(Y.rows || together) || !Y.cols)
        return ctx->status;
    rz_arena scratch = {ctx};
    ritz_dense x = rz_stage_view(&scratch, X, true),
               y = rz_stage_view(&scratch, Y, !rz_scalar_is_zero(beta));
    rz_spmv(rz_operator_get_transposed(A, op), rz_make_spmv_args(alpha, x, beta, y));
    rz_unstage_view(ctx, Y, y);
    rz_arena_free_all(&scratch);
    return together ? rz_allreduce_status(ctx) : ctx->status;
}
