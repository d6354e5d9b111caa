#include "solvers/spectrum/function.h"

#include "solvers/analysis/arguments.h"

#include <float.h>

enum {
    DEFAULT_MAX_ITERATIONS = 4000,
    MAX_ITERATIONS = 20000,
    MIN_ITERATIONS = 8,
    DEFAULT_SAMPLE_COUNT = 32,
    MIN_ITERATIONS_FOR_ZERO = 256, /* before f(T) = 0 is accepted for a custom f */
    TEST_POINT_COUNT = 16
};

ritz_function_options rz_function_begin(rz_matrix_analysis *analysis, ritz_operator *A,
                                        ritz_function f, const ritz_function_options *given)
{
    ritz_context *ctx = A->arena.ctx;
    ritz_function_options options = given ? *given : (ritz_function_options){0};
    rz_begin_call(ctx);
    bool is_custom = f.kind == RITZ_FUNCTION_CUSTOM;
    bool is_built_in = f.kind == RITZ_FUNCTION_EXP || rz_requires_semidefinite(f);
    if (f.custom ? !is_custom : !is_built_in)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "f.kind = %d is unknown, or is inconsistent with f.custom", (int)f.kind);
    rz_resolve_tolerance(ctx, A->info.type, &options.tolerance);
    if (options.max_iterations < 0 || options.max_iterations > MAX_ITERATIONS)
        rz_set_error(ctx, RITZ_BAD_INPUT, "max_iterations must be from 0 to %d", MAX_ITERATIONS);
    if (options.samples < 0 || options.samples == 1)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.samples must be 0 or at least 2: a standard error needs two samples");
    if (!ctx->status)
        rz_analyze_matrix(analysis, A, RZ_REQUIRE_HERMITIAN);

    options.max_iterations =
        options.max_iterations ? options.max_iterations : DEFAULT_MAX_ITERATIONS;
    options.samples = options.samples ? options.samples : DEFAULT_SAMPLE_COUNT;
    double arguments[] = {f.kind,
                          f.t.re,
                          f.t.im,
                          options.tolerance,
                          (double)options.max_iterations,
                          (double)options.samples,
                          (double)options.seed};
    rz_validate_same_on_all_ranks(ctx, "the function and its options", arguments,
                                  RZ_COUNT(arguments));
    return options;
}

bool rz_requires_definite(ritz_function f)
{
    return f.kind == RITZ_FUNCTION_LOG || f.kind == RITZ_FUNCTION_INVERSE_SQRT;
}

bool rz_requires_semidefinite(ritz_function f)
{
    return rz_requires_definite(f) || f.kind == RITZ_FUNCTION_SQRT;
}

static double complex evaluate_function(ritz_function f, double x)
{
    if (f.kind == RITZ_FUNCTION_EXP)
        return cexp((f.t.re + I * f.t.im) * x);
    if (f.kind == RITZ_FUNCTION_CUSTOM) {
        ritz_scalar y = f.custom(x, f.user);
        return y.re + I * y.im;
    }
    x = fmax(x, 0);
    return f.kind == RITZ_FUNCTION_LOG    ? log(x)
           : f.kind == RITZ_FUNCTION_SQRT ? sqrt(x)
                                          : 1 / sqrt(x);
}

/* f at the eigenvalues of T. */
typedef struct {
    rz_eigendecomposition T;
    double complex *values;
    double perturbation; /* epsilon |T|, the backward error of the recurrence */
    double spectrum_point;
} sampled_function;

/* Rounding can move Ritz values this far outside the spectrum of A (Paige, 1980). */
static double compute_max_drift(const sampled_function *sampled)
{
    return fmin(pow(sampled->T.order, 2.5) * sampled->perturbation, sampled->T.norm / 1000);
}

/* Returns false if f is undefined at an eigenvalue of T that rounding may have produced. */
static bool sample_function(const rz_lanczos *L, ritz_function f, sampled_function *sampled)
{
    const rz_eigendecomposition *T = &sampled->T;
    double level = rz_get_rounding_level(L, T->norm);
    bool resolved =
        !rz_requires_semidefinite(f) || T->lowest >= -(8 + T->order) * sampled->perturbation;
    for (int i = 0; i < T->order && !L->arena.ctx->status; i++) {
        double x = T->values[i];
        bool near_zero =
            rz_requires_semidefinite(f) ? x <= level : fabs(x) < compute_max_drift(sampled);
        double complex value =
            evaluate_function(f, near_zero && rz_requires_semidefinite(f) ? 0 : x);
        if (isfinite(cabs(value)))
            sampled->values[i] = value;
        else if (near_zero)
            resolved = false;
        else
            rz_set_error(L->arena.ctx, RITZ_BAD_INPUT,
                         "the function is not finite at %g, within the matrix's spectrum", x);
    }
    return resolved;
}

/* The largest change of f when rounding moves eigenvalue i of T, signed like the derivative. f may
 * have features narrower than that distance, which the small diagonal entries of A locate. A custom
 * f is sampled only within the spectrum. */
static double complex compute_variation(const sampled_function *sampled, ritz_function f, int i)
{
    const rz_eigendecomposition *T = &sampled->T;
    double x = T->values[i], distance = sampled->perturbation;
    double points[] = {x - distance, x + distance, sampled->spectrum_point};
    bool is_unresolved = fabs(points[2]) < 4 * distance && fabs(x) < compute_max_drift(sampled);
    if (f.kind == RITZ_FUNCTION_CUSTOM) {
        points[0] = fmax(points[0], T->lowest);
        points[1] = fmin(points[1], T->highest);
    }
    double complex largest = 0;
    for (int k = 0; k < 2 + is_unresolved && T->norm > 0; k++) {
        double complex change = evaluate_function(f, points[k]) - sampled->values[i];
        if (!isfinite(cabs(change)))
            return INFINITY;
        if (cabs(change) > cabs(largest))
            largest = points[k] < x ? -change : change;
    }
    return largest;
}

typedef struct {
    double residual, rounding;
} error_terms;

/* With A V = V T + beta v e_m^T + E and the divided difference f[T, x], the error along an
 * eigenvector of A with eigenvalue x is at most beta |e_m^T f[T, x] e_1| + |E| |f[T, x] e_1|. */
static error_terms bound_error_at(const rz_lanczos *L, const sampled_function *sampled, double x,
                                  double complex value, double complex variation)
{
    const rz_eigendecomposition *T = &sampled->T;
    double complex residual = 0;
    double rounding = 0, cancellation = 0;
    double value_error =
        DBL_EPSILON * (8 * cabs(value) + 2 * cabs(variation) * (fabs(x) / sampled->perturbation));
    for (int i = 0; i < T->order; i++) {
        double distance = (T->values[i] - x) / sampled->perturbation;
        double complex term =
            fabs(distance) > 1 ? (sampled->values[i] - value) / distance : variation;
        double weight = T->last_row[i] * T->first_row[i];
        residual += weight * term;
        cancellation += fabs(weight) * value_error / fmax(fabs(distance), 1);
        rounding = hypot(rounding, T->first_row[i] * (fabs(creal(term)) + fabs(cimag(term))));
    }
    if (!isfinite(rounding))
        return (error_terms){.rounding = INFINITY};
    /* The sum cancels, so discount the part of it that is its own rounding error. */
    double bound = L->residual_norm / sampled->perturbation * (cabs(residual) - cancellation);
    return (error_terms){.residual = fmax(bound, 0), .rounding = rounding};
}

/* Takes the maximum of the bound over the extreme eigenvalues of T and some of the others. */
static void estimate_errors(const rz_lanczos *L, ritz_function f, const sampled_function *sampled,
                            rz_projected_function *result)
{
    const rz_eigendecomposition *T = &sampled->T;
    int stride = 1 + T->order / TEST_POINT_COUNT, lowest = 0, highest = 0;
    for (int i = 0; i < T->order; i++) {
        lowest = T->values[i] == T->lowest ? i : lowest;
        highest = T->values[i] == T->highest ? i : highest;
    }
    for (int i = 0; i < T->order; i++) {
        double complex variation = compute_variation(sampled, f, i);
        if (T->first_row[i] != 0)
            result->quadrature_rounding_error +=
                T->first_row[i] * cabs(variation) * T->first_row[i];
        if (i % stride && i != lowest && i != highest)
            continue;
        error_terms terms = bound_error_at(L, sampled, T->values[i], sampled->values[i], variation);
        double eigensolver_error =
            4 * terms.rounding * DBL_EPSILON / rz_get_epsilon(L->A->info.type);
        if (f.kind != RITZ_FUNCTION_SQRT || sampled->values[i] != 0) /* sqrt'(0) is infinite */
            result->residual_error =
                fmax(result->residual_error, terms.residual - eigensolver_error);
        result->rounding_error = fmax(result->rounding_error, terms.rounding);
    }
}

/* Whether f, which is zero on the spectrum of T, may be nonzero on that of A. */
static bool may_be_nonzero(const rz_lanczos *L, ritz_function f)
{
    if (f.kind != RITZ_FUNCTION_EXP)
        return !L->exhausted && L->iteration_count < MIN_ITERATIONS_FOR_ZERO;
    ritz_bounds bounds = rz_compute_lanczos_bounds(L);
    return evaluate_function(f, bounds.floor) != 0 || evaluate_function(f, bounds.ceiling) != 0;
}

rz_projected_function rz_project_function(const rz_lanczos *L, ritz_function f,
                                          double spectrum_point, rz_arena *vector_arena)
{
    ritz_context *ctx = L->arena.ctx;
    rz_arena scratch = {ctx};
    double epsilon = rz_get_epsilon(L->A->info.type);
    sampled_function sampled = {.T = rz_decompose_tridiagonal(&scratch, L, vector_arena != NULL),
                                .spectrum_point = spectrum_point};
    const rz_eigendecomposition *T = &sampled.T;
    sampled.values = rz_arena_allocate_host(&scratch, T->order, sizeof *sampled.values);
    sampled.perturbation = fmax(epsilon * T->norm, DBL_TRUE_MIN);
    rz_projected_function result = {0};
    if (vector_arena)
        result.vector = rz_arena_allocate_host(vector_arena, T->order, sizeof *result.vector);
    bool resolved = sample_function(L, f, &sampled);
    if (!ctx->status && T->order) {
        for (int i = 0; i < T->order; i++) {
            double complex coefficient = T->first_row[i] * sampled.values[i];
            result.quadrature += T->first_row[i] * coefficient;
            result.norm = hypot(result.norm, cabs(coefficient));
            if (result.vector)
                result.vector[i] = coefficient;
        }
        rz_multiply_by_eigenvectors(T, result.vector);
        estimate_errors(L, f, &sampled, &result);
        if (spectrum_point < T->lowest || spectrum_point > T->highest)
            result.outlier_error =
                bound_error_at(L, &sampled, spectrum_point, evaluate_function(f, spectrum_point), 0)
                    .residual;
        result.rounding_error += resolved ? epsilon * result.norm : INFINITY;
        result.quadrature_rounding_error += resolved ? 0 : INFINITY;
        result.near_singular =
            rz_requires_semidefinite(f) && T->lowest <= rz_get_rounding_level(L, T->norm);
        result.underflowed = result.norm == 0 && may_be_nonzero(L, f);
    }
    rz_arena_free_all(&scratch);
    return ctx->status ? (rz_projected_function){0} : result;
}

bool rz_can_extend_recurrence(const rz_lanczos *L)
{
    return !L->exhausted && L->iteration_count < L->max_iterations && !L->arena.ctx->status;
}

void rz_extend_recurrence(rz_lanczos *L)
{
    rz_lanczos_advance(L, L->iteration_count + (int)rz_max(MIN_ITERATIONS, L->iteration_count / 3));
}

/* Changes that keep shrinking at the observed rate sum to change / (1 - rate). */
void rz_record_change(rz_convergence *convergence, const rz_lanczos *L, double change)
{
    double rate = convergence->change > 0 ? fmin(change / convergence->change, 0.95) : 0.95;
    convergence->error = L->exhausted ? 0 : change / (1 - rate);
    convergence->change = change;
}
