/* Lanczos leaves a residual of epsilon |A|, which is too large for an eigenvector on much smaller
 * rows. Newton's correction solves (A - theta M) d = r and sets x = x - d. Its rounding errors are
 * relative to d. The solve is unpreconditioned, so that d stays orthogonal to the eigenspace. */
#include "solvers/eigen/correction.h"
#include "solvers/linear/solver.h"

#include "dense/vector_kernels.h"
#include "operators/composite.h"
#include "solvers/eigen/convergence.h"
#include "solvers/eigen/correction_kernels.h"

/* Limits on |d| / |x| and on the relative error of theta, so that x cannot turn into the vector of
 * another eigenvalue. */
static const double MAX_CORRECTION = 1e-2, MAX_INITIAL_ERROR = 1e-2;

static void solve_correction(rz_eigenproblem *p, double shift, ritz_dense r, ritz_dense d)
{
    ritz_solver_options options = {.tolerance = cbrt(rz_get_epsilon(p->type)),
                                   .max_iterations = p->settings.max_correction_iterations,
                                   .method = RITZ_METHOD_MINRES,
                                   .precond = RITZ_PRECOND_NONE};
    rz_attach_monitor(p, &options);
    ritz_operator *shifted = rz_create_matrix_free_shifted(p->A, shift, p->M);
    ritz_solver *solver = NULL;
    ritz_report report = {0};
    if (!rz_allreduce_status(p->ctx) &&
        !rz_solver_create(&solver, shifted, &options, p->parameters))
        ritz_solve(solver, r, d, &report);
    rz_clear_error(p->ctx, RITZ_NOT_CONVERGED);
    rz_allreduce_stop_request(p);
    p->report.products += report.iterations;
    ritz_solver_destroy(solver);
    ritz_operator_destroy(shifted);
}

/* Solves in the caller's row order, which the solver expects. */
static void solve_in_natural_order(rz_eigenproblem *p, double shift, ritz_dense r, ritz_dense d)
{
    if (!p->in_internal_order) {
        solve_correction(p, shift, r, d);
        return;
    }
    scatter_vector(p->ctx, p->type, p->n,
                   (scatter_args){.x = r.data, .order = p->A->order, .y = d.data});
    solve_correction(p, shift, d, r);
    gather_correction(p->ctx, p->type, p->n,
                      (gather_correction_args){.x = r.data, .order = p->A->order, .y = d.data});
}

/* Replaces x with x - d if that lowers the residual, and returns whether it did. */
static bool apply_correction(rz_eigenproblem *p, ritz_dense x, rz_pair *pair, ritz_dense work)
{
    ritz_dense r = rz_get_columns(work, 0, 1), d = rz_get_columns(work, 1, 1),
               Mx = rz_get_columns(work, 2, 1);
    double shift = fabs(pair->value) > pair->error ? pair->value : 0;
    rz_apply_matrix(p, x, r);
    subtract_multiple(
        p->ctx, p->type, p->n,
        (subtract_args){
            .x = r.data, .y = rz_apply_mass(p, x, Mx).data, .factor = shift, .result = r.data});
    solve_in_natural_order(p, shift, r, d);
    if (p->stop_requested ||
        !(rz_compute_norm(p->ctx, d) <= MAX_CORRECTION * rz_compute_norm(p->ctx, x)))
        return false;
    subtract_multiple(p->ctx, p->type, p->n,
                      (subtract_args){.x = x.data, .y = d.data, .factor = 1, .result = d.data});
    rz_pair corrected = *pair;
    rz_check_eigenpairs(p, d, r, Mx, r, &corrected);
    if (!(corrected.error < pair->error) && !corrected.converged)
        return false;
    rz_multivector_copy(p->ctx, x, d);
    *pair = corrected;
    return true;
}

/* By ascending magnitude: a multiple of a large eigenvalue's vector would spoil a small one's. */
static void orthonormalize_by_magnitude(const rz_basis *basis, rz_pairs *pairs,
                                        ritz_dense scratch_vectors)
{
    ritz_context *ctx = basis->p->ctx;
    rz_arena scratch = {ctx};
    double complex *h = rz_arena_allocate_host(&scratch, pairs->count, sizeof *h);
    for (int j = 0; j < pairs->count && !ctx->status; j++) {
        int next = j;
        for (int i = j + 1; i < pairs->count; i++)
            if (fabs(pairs->pair[i].value) < fabs(pairs->pair[next].value))
                next = i;
        rz_multivector_copy(ctx, scratch_vectors, rz_get_columns(pairs->X, next, 1));
        rz_multivector_copy(ctx, rz_get_columns(pairs->X, next, 1), rz_get_columns(pairs->X, j, 1));
        rz_multivector_copy(ctx, rz_get_columns(pairs->X, j, 1), scratch_vectors);
        pairs->pair[next] = pairs->pair[j];
        if (!rz_orthonormalize(basis, j, h))
            rz_generate_orthonormal_vector(basis, j);
    }
    rz_arena_free_all(&scratch);
}

static bool is_near_eigenpair(rz_eigenproblem *p, rz_pair pair)
{
    double smallest = rz_get_smallest_row_norm(p) / p->mass_row_norms.maximum;
    return pair.error <= MAX_INITIAL_ERROR * fmax(fabs(pair.value), smallest);
}

bool rz_refine_pairs(const rz_basis *basis, rz_pairs *pairs)
{
    RZ_PHASE_SCOPE(basis->p->ctx, "eigenvector refinement", NULL);
    rz_eigenproblem *p = basis->p;
    rz_arena scratch = {p->ctx};
    ritz_dense work = rz_multivector_create(&scratch, p->type, p->n, 3);
    bool changed = false;
    for (int j = 0; j < pairs->count; j++) {
        rz_pair *pair = &pairs->pair[j];
        for (int i = 0; i < p->settings.max_corrections && !p->ctx->status && !p->stop_requested;
             i++) {
            if (pair->converged || !is_near_eigenpair(p, *pair) ||
                !apply_correction(p, rz_get_columns(pairs->X, j, 1), pair, work))
                break;
            changed = true;
        }
    }
    if (changed)
        orthonormalize_by_magnitude(basis, pairs, rz_get_columns(work, 0, 1));
    rz_arena_free_all(&scratch);
    return changed;
}
