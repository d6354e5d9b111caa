/* f(A) b = |b| V f(T) e_1 (Druskin and Knizhnerman, 1989). V is not stored: one pass of the
 * recurrence finds T, and a second one sums the vectors (Borici, 2000). */
#include "solvers/spectrum/approximation.h"

/* Above this relative perturbation, two runs can agree and both be wrong. */
#define MAX_MEASURABLE_ERROR 0.1

/* The residual bound assumes that the residual is parallel to the worst eigenvector. */
#define RESIDUAL_BOUND_FACTOR 0.25

static double divide_error(double error, double norm)
{
    return error == 0 ? 0 : error / norm;
}

/* x = |b| V y */
static void combine_basis(rz_lanczos *L, const double complex *y, void *x)
{
    rz_arena scratch = {L->arena.ctx};
    ritz_scalar *weights = rz_arena_allocate_host(&scratch, L->iteration_count, sizeof *weights);
    for (int j = 0; j < L->iteration_count && !scratch.ctx->status; j++) {
        weights[j] = ritz_complex(L->start_norm * creal(y[j]), L->start_norm * cimag(y[j]));
        if (cimag(y[j]) != 0 && !rz_is_complex(L->A->info.type))
            rz_set_error(scratch.ctx, RITZ_BAD_INPUT,
                         "the function is complex, so the operator must be too");
    }
    if (!scratch.ctx->status)
        rz_lanczos_combine(L, weights, x);
    rz_arena_free_all(&scratch);
}

rz_approximation rz_approximate_function(rz_lanczos *L, ritz_function f, rz_grading grading,
                                         double tolerance, const void *b, void *x)
{
    rz_arena scratch = {L->arena.ctx};
    rz_approximation result = {.truncation_error = INFINITY};
    rz_convergence convergence = {0};
    rz_projected_function y = {0};
    rz_lanczos_start(L, b, 0);
    while (result.truncation_error > tolerance && rz_can_extend_recurrence(L)) {
        const double complex *previous = y.vector;
        int previous_count = previous ? L->iteration_count : 0;
        rz_extend_recurrence(L);
        y = rz_project_function(L, f, grading.spectrum_point, &scratch);
        double change = 0;
        for (int j = 0; j < L->iteration_count && y.vector; j++)
            change = hypot(change, cabs(y.vector[j] - (j < previous_count ? previous[j] : 0)));
        rz_record_change(&convergence, L, y.underflowed ? 1 : divide_error(change, y.norm));

        /* The change is small on a plateau too, but the residual is not. */
        double residual_error = fmax(RESIDUAL_BOUND_FACTOR * y.residual_error, y.outlier_error);
        result.truncation_error = fmax(convergence.error, divide_error(residual_error, y.norm));
        result.rounding_error = divide_error(y.rounding_error, y.norm);
        result.near_singular = y.near_singular;
        double rounding_limit = grading.is_extreme ? tolerance : grading.is_graded ? 1 : INFINITY;
        if (isinf(y.rounding_error) ||
            (y.norm > 0 && result.rounding_error > rounding_limit && y.outlier_error == 0))
            break; /* more iterations cannot help */
    }
    result.iteration_count = L->iteration_count;
    combine_basis(L, y.vector, x);
    rz_arena_free_all(&scratch);
    return result;
}

/* The a priori estimate assumes that all rounding errors align with the worst eigenvector, which is
 * pessimistic by orders of magnitude for large matrices. Runs that round differently show their
 * actual effect. One difference can be small by chance, so a larger discount takes more runs. */
void rz_measure_rounding_error(rz_lanczos *L, ritz_function f, double tolerance, const void *x,
                               rz_approximation *approximation)
{
    static const double factors[] = {0x1.6a09ep0, 0x1.3c6efp-1, 0x1.bb67bp0}; /* exact in FP32 */
    double estimate = approximation->rounding_error, scale_factor = L->scale_factor, difference = 0;
    if (approximation->truncation_error > tolerance || estimate <= tolerance ||
        estimate > MAX_MEASURABLE_ERROR)
        return;
    const ritz_operator *A = L->A;
    rz_arena scratch = {L->arena.ctx};
    void *repeated = rz_arena_allocate(&scratch, A->info.rows, ritz_type_size(A->info.type));
    double norm = rz_compute_vector_norm(A, x);
    int run_count = estimate < 10 * tolerance ? 1 : estimate < 100 * tolerance ? 2 : 3;
    for (int run = 0; run < run_count && difference <= tolerance; run++) {
        rz_lanczos_restart_scaled(L, factors[run]);
        rz_lanczos_advance(L, approximation->iteration_count);
        combine_basis(L, rz_project_function(L, f, NAN, &scratch).vector, repeated);
        add_function_term(scratch.ctx, A->info.type, A->info.rows,
                          (vector_pair_args){.x = x, .y = repeated, .weight = -1});
        /* Two independent errors of size e differ by sqrt(2) e. */
        difference =
            fmax(difference, divide_error(rz_compute_vector_norm(A, repeated), M_SQRT2 * norm));
        L->scale_factor = scale_factor;
    }
    approximation->rounding_error =
        fmax(difference, fmin(difference > tolerance ? estimate : tolerance, estimate / 100));
    rz_arena_free_all(&scratch);
}
