/* Singular triplets as the largest eigenpairs of [0 A; A^H 0]. Unlike A^H A, it does not lose the
 * small singular values in the rounding of the large ones. */
#include "dense/gemm.h"
#include "operators/composite.h"
#include "solvers/analysis/arguments.h"
#include "solvers/eigen/gram_schmidt.h"

#include <inttypes.h>

static void validate_request(const ritz_operator *A, const ritz_eigen_options *options,
                             ritz_eigenpairs pairs, ritz_dense left)
{
    ritz_context *ctx = A->arena.ctx;
    rz_global_sizes sizes = rz_compute_global_sizes(A);
    int64_t rows = sizes.rows, cols = sizes.cols, k = pairs.count;
    if (options && (options->which != RITZ_LARGEST || options->mass))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "ritz_svds() finds only the largest singular values: options.which must be "
                     "RITZ_LARGEST and options.mass NULL");
    if (k < 1 || k > rz_min(rows, cols))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "k = %" PRId64 " is not from 1 to min(rows, cols): the matrix is %" PRId64
                     "x%" PRId64,
                     k, rows, cols);
    if (!pairs.values)
        rz_set_error(ctx, RITZ_BAD_INPUT, "pairs.values is NULL");
    rz_validate_optional_view(A, "left", left, A->info.rows, k);
    rz_validate_optional_view(A, "pairs.vectors", pairs.vectors, A->info.cols, k);
    rz_validate_same_on_all_ranks(ctx, "the numbers of vectors",
                                  (double[]){(double)left.cols, (double)pairs.vectors.cols}, 2);
}

/* Orthonormalizes one half of the eigenvectors, by descending value. For a zero value a half may
 * vanish, and is then replaced by any vector orthogonal to the others. */
static void store_halves(ritz_context *ctx, ritz_dense both, int64_t first, ritz_dense to)
{
    if (!to.cols)
        return;
    rz_arena scratch = {ctx};
    int k = (int)to.cols;
    rz_eigenproblem space = {.ctx = ctx, .type = to.type, .n = to.rows};
    rz_basis B =
        rz_basis_create(&scratch, &space, rz_multivector_create(&scratch, to.type, to.rows, k));
    double complex *h = rz_arena_allocate_host(&scratch, k, sizeof *h);
    size_t size = ritz_type_size(to.type);
    for (int j = 0; j < k && !ctx->status; j++) {
        rz_copy(ctx, rz_column(B.V, j), (char *)rz_column(both, k - 1 - j) + first * size,
                to.rows * size);
        if (!rz_orthonormalize(&B, j, h))
            rz_generate_orthonormal_vector(&B, j);
        rz_copy_view(ctx, rz_get_column(to, k - 1 - j), rz_get_column(B.V, j));
    }
    rz_arena_free_all(&scratch);
}

ritz_status ritz_svds(ritz_operator *A, const ritz_eigen_options *options, ritz_eigenpairs pairs,
                      ritz_dense left, ritz_eigen_report *report)
{
    if (!A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    rz_reserve_blas_buffers(ctx, 1);
    if (report)
        *report = (ritz_eigen_report){.reason = RITZ_REASON_BREAKDOWN};
    rz_operator_refresh(A);
    validate_request(A, options, pairs, left);
    if (ctx->status)
        return ctx->status;

    rz_arena scratch = {ctx};
    int64_t k = pairs.count, n = A->info.rows + A->info.cols;
    ritz_operator *augmented = rz_create_augmented_operator(A);
    ritz_eigenpairs both = pairs;
    both.values = rz_arena_allocate_host(&scratch, k, sizeof *both.values);
    both.vectors = rz_multivector_create(&scratch, A->info.type, n, k);
    if (!rz_allreduce_status(ctx))
        ritz_eigs(augmented, options, both, report);
    char message[sizeof ctx->message];
    memcpy(message, ctx->message, sizeof message);
    bool converged = !rz_clear_error(ctx, RITZ_NOT_CONVERGED);

    for (int j = 0; j < k && !ctx->status; j++)
        both.values[j] = fmax(both.values[j], 0);
    rz_copy(ctx, pairs.values, both.values, k * sizeof *both.values);
    store_halves(ctx, both.vectors, 0, left);
    store_halves(ctx, both.vectors, A->info.rows, pairs.vectors);
    if (!converged)
        rz_set_error(ctx, RITZ_NOT_CONVERGED, "%s", message);
    ritz_operator_destroy(augmented);
    rz_arena_free_all(&scratch);
    return rz_allreduce_status(ctx);
}
