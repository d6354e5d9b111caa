/* A preconditioner amplifies an eigenvector by about 1 / lambda, but a null vector only by the
 * reciprocal of its rows' size, or not at all. If those differ by more than 1 / tolerance, LOBPCG
 * can converge without it. CG on A x = 0 removes from a random start all but its null component. */
#include "solvers/eigen/null_check.h"

#include "dense/vector_kernels.h"
#include "solvers/eigen/convergence.h"
#include "solvers/eigen/correction_kernels.h"
#include "solvers/eigen/gram_schmidt.h"

enum { MAX_CG_ITERATIONS = 200 };

static double compute_dot(ritz_context *ctx, ritz_dense x, ritz_dense y)
{
    rz_arena scratch = {ctx};
    rz_host_matrix product = rz_multivector_dot(&scratch, x, y);
    double dot = product.cols ? creal(product.data[0]) : 0;
    rz_arena_free_all(&scratch);
    return dot;
}

/* Flexible CG, whose direction d may have any length. Each iteration lowers the energy x^H A x by
 * (d^H r)^2 / d^H A d. */
static void minimize_energy(rz_eigenproblem *p, const rz_precond *T, void *workspace, ritz_dense x,
                            ritz_dense work)
{
    ritz_context *ctx = p->ctx;
    ritz_dense r = rz_get_columns(work, 0, 1), z = rz_get_columns(work, 1, 1);
    ritz_dense d = rz_get_columns(work, 2, 1), Ad = rz_get_columns(work, 3, 1);
    double curvature = 0, total = 0, reduction = fmax(1e-20, pow(10 * rz_get_epsilon(p->type), 2));
    for (int i = 0; i < MAX_CG_ITERATIONS && !rz_poll_monitor(p, 10 * rz_estimate_costs(p).product);
         i++) {
        rz_apply_matrix(p, x, r);
        double scale_factor = sqrt(p->row_norms.median) / rz_compute_norm(ctx, r);
        if (!isfinite(scale_factor) || scale_factor == 0)
            return;
        rescale_vector(ctx, p->type, p->n,
                       (scale_args){.x = r.data, .factor = scale_factor, .y = r.data});
        rz_precond_apply(T, r, z, workspace, NULL);
        double beta = i ? compute_dot(ctx, Ad, z) / curvature : 0;
        subtract_multiple(
            ctx, p->type, p->n,
            (subtract_args){
                .x = z.data, .y = i ? d.data : z.data, .factor = beta, .result = d.data});
        rz_apply_matrix(p, d, Ad);
        curvature = compute_dot(ctx, d, Ad);
        double slope = compute_dot(ctx, d, r) / scale_factor, alpha = slope / curvature;
        if (!isfinite(alpha))
            return;
        subtract_multiple(
            ctx, p->type, p->n,
            (subtract_args){.x = x.data, .y = d.data, .factor = alpha, .result = x.data});
        total += fabs(alpha * slope);
        if (fabs(alpha * slope) <= reduction * total)
            return;
    }
}

static bool may_miss_null_vector(const rz_eigenproblem *p, rz_pair first, rz_pair last)
{
    bool is_semidefinite = rz_compute_selection_key(p, first.value) <= first.error;
    bool needs_nonzero = !last.is_zero && rz_compute_selection_key(p, last.value) < 0;
    double range = p->row_norms.maximum / (fabs(last.value) * p->mass_row_norms.median);
    return p->k < p->size && is_semidefinite && needs_nonzero &&
           10 * p->options.tolerance * range > 1;
}

bool rz_has_missed_null_vector(rz_eigenproblem *p, const rz_precond *T, void *workspace,
                               rz_pairs pairs, ritz_dense work)
{
    RZ_PHASE_SCOPE(p->ctx, "null vector check", NULL);
    rz_pair last = pairs.pair[p->k - 1], found = {0};
    if (!may_miss_null_vector(p, pairs.pair[0], last))
        return false;
    rz_arena scratch = {p->ctx};
    ritz_dense x = rz_get_columns(pairs.X, p->k, 1), r = rz_get_columns(work, 0, 1);
    rz_basis basis = rz_basis_create(&scratch, p, rz_get_columns(pairs.X, 0, p->k + 1));
    double complex *h = rz_arena_allocate_host(&scratch, p->k + 1, sizeof *h);
    rz_generate_scaled_random(p, x.data, p->analysis.diagonal.scale);
    minimize_energy(p, T, workspace, x, work);
    bool missed = !p->ctx->status && rz_orthonormalize(&basis, p->k, h);
    if (missed) {
        rz_check_eigenpairs(p, x, r, rz_get_columns(work, 1, 1), r, &found);
        missed = fabs(found.value) <= fmax(fabs(last.value) / 2, rz_estimate_zero_limit(p, x.data));
    }
    rz_arena_free_all(&scratch);
    return missed;
}
