/* The normwise backward error (Rigal and Gaches, 1967): |b - A x| / (|A| |x| + |b|). */
#include "dense/vector_kernels.h"
#include "solvers/analysis/arguments.h"
#include "solvers/linear/backward_error_kernels.h"
#include "solvers/linear/solver.h"

static double compute_max_norm(const ritz_operator *A, const void *x)
{
    rz_reduction sums =
        reduce_vector_norm(A->arena.ctx, A->info.type, A->info.rows, (scale_args){x, 0});
    return sums.of[VECTOR_NOT_FINITE] > 0 ? NAN : sums.of[VECTOR_PEAK];
}

/* For a callback, |A s| with random signs s is a lower bound. */
static double compute_matrix_norm(const ritz_operator *A, void *signs, void *product)
{
    ritz_context *ctx = A->arena.ctx;
    if (rz_allreduce_or(ctx, !rz_has_entries(A))) {
        random_vector(ctx, A->info.type, A->info.rows,
                      (random_args){.x = signs, .seed = rz_get_rank_seed(ctx, 1), .signs = true});
        rz_spmv(A, (rz_spmv_args){.x = signs, .y = product, .alpha = {1}});
        return compute_max_norm(A, product);
    }
    rz_arena scratch = {ctx};
    rz_csr rows = rz_operator_unpack_distributed(A, &scratch).csr;
    double norm = compute_row_sum_norm(ctx, A->info.type, A->info.rows, rows).of[0];
    rz_arena_free_all(&scratch);
    return norm;
}

static double compute_column_error(ritz_operator *A, double matrix_norm, const void *b,
                                   const void *x, void *residual)
{
    if (rz_has_entries(A))
        rz_compute_residual(A, 0, x, b, residual);
    else
        rz_spmv(A, (rz_spmv_args){.x = x, .y = residual, .alpha = {-1}, .add = {{b, {1}}}});
    double residual_norm = compute_max_norm(A, residual), x_norm = compute_max_norm(A, x),
           b_norm = compute_max_norm(A, b);
    return residual_norm == 0 ? 0 : residual_norm / (matrix_norm * x_norm + b_norm);
}

ritz_status ritz_solver_compute_backward_error(ritz_solver *solver, ritz_dense b, ritz_dense x,
                                               double *error)
{
    if (!solver || !error)
        return RITZ_BAD_INPUT;
    ritz_operator *A = solver->A;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    *error = 0;
    if (rz_validate_columns(A, b, x))
        return ctx->status;
    rz_operator_refresh(A);
    rz_arena scratch = {ctx};
    ritz_dense vectors[3]; /* b, x and the residual */
    for (int k = 0; k < RZ_COUNT(vectors); k++)
        vectors[k] = ritz_view(b.type, rz_arena_allocate(&scratch, b.rows, ritz_type_size(b.type)),
                               b.rows, 1, RITZ_COLUMN_MAJOR, 0);
    double matrix_norm = compute_matrix_norm(A, vectors[0].data, vectors[1].data);
    for (int64_t j = 0; j < b.cols && !ctx->status && !isnan(*error); j++) {
        rz_copy_view(ctx, vectors[0], rz_get_column(b, j));
        rz_copy_view(ctx, vectors[1], rz_get_column(x, j));
        double column_error =
            compute_column_error(A, matrix_norm, vectors[0].data, vectors[1].data, vectors[2].data);
        *error = column_error <= *error ? *error : column_error;
    }
    rz_arena_free_all(&scratch);
    return rz_allreduce_status(ctx);
}
