/* The public trace estimator: quadrature, with a definiteness test that needs the linear solvers.
 */
#include "dense/multivector.h"
#include "dense/vector_kernels.h"
#include "solvers/linear/solver.h"
#include "solvers/spectrum/lanczos.h"
#include "solvers/spectrum/quadrature.h"

/* While CG meets only positive curvature, it cannot reduce the components of b along eigenvalues
 * that are not positive. In a random b each is about |b| / sqrt(n), so a residual far below that
 * shows that there are none. A solve that stagnates at rounding level has less margin. */
static bool test_definiteness_by_cg(ritz_operator *A, int64_t *product_count)
{
    static const double MAX_STAGNANT_COMPONENT = 0.1;
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx};
    ritz_type type = A->info.type;
    int64_t n = A->info.rows;
    double component = 1 / sqrt((double)rz_allreduce_sum(ctx, n));
    ritz_dense work = rz_multivector_create(&scratch, type, n, 2);
    ritz_solver_options options = {.method = RITZ_METHOD_CG,
                                   .tolerance = RZ_MIN_START_COMPONENT * component};
    ritz_solver *solver = NULL;
    ritz_report report = {.reason = RITZ_REASON_BREAKDOWN};
    random_vector(ctx, type, n, (random_args){.x = work.data, .seed = rz_get_rank_seed(ctx, 1)});
    if (!rz_allreduce_status(ctx) && !rz_solver_create(&solver, A, &options, (rz_parameters){0}))
        ritz_solve(solver, rz_get_columns(work, 0, 1), rz_get_columns(work, 1, 1), &report);
    if (report.reason != RITZ_REASON_STOPPED)
        rz_clear_error(ctx, RITZ_NOT_CONVERGED);
    ritz_solver_destroy(solver);
    rz_arena_free_all(&scratch);
    *product_count += report.iterations;
    return report.reason == RITZ_REASON_CONVERGED ||
           (report.reason == RITZ_REASON_STAGNATED &&
            report.residual <= MAX_STAGNANT_COMPONENT * component);
}

ritz_status ritz_function_trace(ritz_operator *A, ritz_function f,
                                const ritz_function_options *options, ritz_estimate *trace)
{
    return rz_estimate_trace(A, f, options, test_definiteness_by_cg, trace);
}
