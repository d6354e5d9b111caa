/* Lanczos's recurrence in the inner product of M, with z = M u and beta^2 = u^H z:
 *
 *     alpha = z^H A z / beta^2,   u' = A z / beta - (alpha / beta) u - (beta / beta_previous)
 * u_previous
 */
#include "solvers/precond/spectral_radius.h"

#include "dense/vector_kernels.h"

#include <lapacke.h>

static double read_dot(ritz_context *ctx, const double *dot)
{
    double value;
    rz_copy_to_host(ctx, &value, dot, sizeof value);
    return value;
}

/* Returns the number of rows of the tridiagonal matrix. beta[k] lies between rows k - 1 and k. */
static int run_lanczos(rz_arena *scratch, const rz_precond *M, int iteration_count, double *alpha,
                       double *beta)
{
    ritz_context *ctx = scratch->ctx;
    const ritz_operator *A = M->analysis->A;
    int64_t n = A->info.rows;
    void *vectors[3], *z = rz_arena_allocate(scratch, n, ritz_type_size(M->type));
    for (int k = 0; k < RZ_COUNT(vectors); k++)
        vectors[k] = rz_arena_allocate(scratch, n, ritz_type_size(M->type));
    void *workspace = rz_precond_allocate_workspace(scratch, M, 1);
    double *dot = rz_arena_allocate(scratch, 1, sizeof *dot);
    random_vector(ctx, M->type, n,
                  (random_args){.x = vectors[0], .seed = rz_get_rank_seed(ctx, 1)});
    for (int k = 0; k < iteration_count; k++) {
        void *u = vectors[k % 3], *next = vectors[(k + 1) % 3], *previous = vectors[(k + 2) % 3];
        rz_precond_apply(M, ritz_view(M->type, u, n, 1, RITZ_ROW_MAJOR, 1),
                         ritz_view(M->type, z, n, 1, RITZ_ROW_MAJOR, 1), workspace, dot);
        beta[k] = sqrt(read_dot(ctx, dot));
        if (!(beta[k] > (k ? sqrt(rz_get_epsilon(M->type)) * fabs(alpha[0]) : 0)))
            return k; /* the Krylov space is invariant */
        rz_spmv(A, (rz_spmv_args){.x = z, .y = next, .alpha = {1}, .dot_with = z, .dot = dot});
        alpha[k] = read_dot(ctx, dot) / (beta[k] * beta[k]);
        rz_spmv(A,
                (rz_spmv_args){.x = z,
                               .y = next,
                               .alpha = {1 / beta[k]},
                               .add = {{u, {-alpha[k] / beta[k]}},
                                       {k ? previous : NULL, {k ? -beta[k] / beta[k - 1] : 0}}}});
    }
    return iteration_count;
}

double rz_estimate_spectral_radius(const rz_precond *M, int iteration_count)
{
    rz_arena scratch = {M->arena.ctx};
    double *alpha = rz_arena_allocate_host(&scratch, 2 * iteration_count, sizeof *alpha),
           radius = 0;
    if (alpha) {
        double *beta = alpha + iteration_count;
        int order = run_lanczos(&scratch, M, iteration_count, alpha, beta);
        if (order && !LAPACKE_dsterf(order, alpha, beta + 1))
            radius = alpha[order - 1];
    }
    rz_arena_free_all(&scratch);
    return radius;
}
