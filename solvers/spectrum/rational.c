#include "solvers/spectrum/rational.h"

enum { MAX_REFINEMENTS = 8, MAX_OUTER_ITERATIONS = 300 };

/* The exponential uses shift = this / |t| (van den Eshof and Hochbruck, 2006). */
#define EXPONENTIAL_SHIFT 10

struct rz_rational_solver {
    rz_arena arena;
    const ritz_operator *A;
    const rz_diagonal *diagonal;
    ritz_function f;
    double tolerance;
    rz_scaled_operator *scaled;
    rz_lanczos *L;      /* on `scaled` */
    ritz_bounds bounds; /* of `scaled`, with its smallest shift */
    void *correction, *term, *right_hand_side;
    double *pivots;
    ritz_scalar *weights;
    int64_t iteration_count, product_count;
    double solve_error; /* the largest relative error in the solves for an exponential */
};

static size_t get_vector_bytes(const ritz_operator *A)
{
    return A->info.rows * ritz_type_size(A->info.type);
}

/* weights = |r| T^-1 e_1, by an L D L^T factorization. Returns the norm of the residual. */
static double solve_tridiagonal(rz_rational_solver *solver)
{
    const rz_lanczos *L = solver->L;
    double *pivots = solver->pivots, forward = L->start_norm;
    ritz_scalar *y = solver->weights;
    for (int j = 0; j < L->iteration_count; j++) {
        pivots[j] = L->alpha[j] - (j ? L->beta[j - 1] / pivots[j - 1] * L->beta[j - 1] : 0);
        if (!(pivots[j] > 0))
            return INFINITY;
        y[j] = ritz_real(forward / pivots[j]);
        forward = -L->beta[j] * y[j].re;
    }
    for (int j = L->iteration_count - 2; j >= 0; j--)
        y[j].re -= L->beta[j] / pivots[j] * y[j + 1].re;
    return L->iteration_count ? L->residual_norm * fabs(y[L->iteration_count - 1].re) : 0;
}

/* Replaces the scaled residual in solver->correction by the correction to x. Stops when the
 * residual is below both tolerances, and returns its norm. */
static double solve_for_correction(rz_rational_solver *solver, double relative_tolerance,
                                   double absolute_tolerance)
{
    rz_lanczos *L = solver->L;
    double residual = INFINITY;
    rz_lanczos_start(L, solver->correction, 0);
    while (rz_can_extend_recurrence(L)) {
        rz_extend_recurrence(L);
        residual = solve_tridiagonal(solver);
        if (isinf(residual) ||
            residual <= fmin(relative_tolerance * L->start_norm, absolute_tolerance))
            break;
    }
    solver->iteration_count = rz_max(solver->iteration_count, L->iteration_count);
    solver->product_count += 2 * L->iteration_count + 1;
    if (isinf(residual))
        return residual;
    rz_lanczos_combine(L, solver->weights, solver->correction);
    apply_shifted_scaling(
        L->arena.ctx, L->A->info.type, L->A->info.rows,
        (scaling_args){.S = solver->scaled->S, .x = solver->correction, .y = solver->correction});
    return residual;
}

/* x = weight (sign A + shift I)^-1 b, by iterative refinement. Returns an estimate of the absolute
 * error: the last correction, plus a bound on the error of that correction. */
static double solve_shifted_system(rz_rational_solver *solver, double weight, const void *b,
                                   void *x)
{
    const ritz_operator *A = solver->A;
    const rz_scaled_operator *B = solver->scaled;
    ritz_context *ctx = solver->arena.ctx;
    double tolerance = fmax(solver->tolerance / 1000, 4 * rz_get_epsilon(A->info.type));
    double amplification =
        1 / (sqrt(solver->diagonal->smallest + B->S.shift) * solver->bounds.lowest);
    double error = INFINITY, target = INFINITY;
    rz_fill_bytes(ctx, x, 0, get_vector_bytes(A));
    for (int cycle = 0; cycle < MAX_REFINEMENTS && !ctx->status; cycle++) {
        rz_spmv(A, (rz_spmv_args){.x = x, .y = B->product, .alpha = {1}});
        compute_shifted_residual(ctx, A->info.type, A->info.rows,
                                 (scaling_args){.S = B->S,
                                                .x = x,
                                                .product = B->product,
                                                .b = b,
                                                .weight = weight,
                                                .y = solver->correction});
        if (isinf(rz_compute_vector_norm(A, solver->correction)))
            return INFINITY;
        double residual =
            solve_for_correction(solver, cycle ? 0.01 : tolerance / 10, target / amplification / 2);
        if (isinf(residual))
            return INFINITY;
        add_function_term(ctx, A->info.type, A->info.rows,
                          (vector_pair_args){.x = solver->correction, .y = x, .weight = 1});
        double previous_error = error;
        error = rz_compute_vector_norm(A, solver->correction) + amplification * residual;
        target = tolerance * rz_compute_vector_norm(A, x);
        if (error <= target || (cycle > 1 && error > previous_error / 2))
            break;
    }
    return error;
}

/* The trapezoidal rule in u = log(s), whose error is O(exp(-2 pi^2 / spacing)) for any x > 0:
 *
 *     x^(-1/2) = 1/pi integral of s^(1/2) / (x + s) du,      x^(1/2) = x^(-1/2) x,
 *     log(x)   = log(c) + integral of s / (c + s) - s / (x + s) du.
 *
 * Beyond the spectrum the terms decay geometrically, so the end nodes represent the two tails.
 * Returns an estimate of the relative error. */
static double integrate_resolvent(rz_rational_solver *solver, const void *b, void *x)
{
    const ritz_operator *A = solver->A;
    ritz_context *ctx = solver->arena.ctx;
    bool is_log = solver->f.kind == RITZ_FUNCTION_LOG;
    double rule_error = solver->tolerance / 100, power = is_log ? 1 : 0.5;
    double spacing = 2 * M_PI * M_PI / log(20 / rule_error), margin = 2 - log(rule_error) / 1.5;
    double first = log(solver->bounds.lowest) + log(solver->diagonal->smallest) - margin;
    double last = log(solver->bounds.highest) + log(solver->diagonal->largest) + margin;
    int last_node = (int)ceil((last - first) / spacing);
    double c = solver->diagonal->typical, identity_weight = log(c), error = 0;
    if (solver->f.kind == RITZ_FUNCTION_SQRT) {
        rz_spmv(A, (rz_spmv_args){.x = b, .y = solver->right_hand_side, .alpha = {1}});
        b = solver->right_hand_side;
    }
    rz_fill_bytes(ctx, x, 0, get_vector_bytes(A));
    for (int node = 0; node <= last_node && isfinite(error) && !ctx->status; node++) {
        double s = solver->scaled->S.shift = exp(first + node * spacing);
        double weight = node % last_node ? spacing : spacing / -expm1(-power * spacing);
        double term_weight = is_log ? -weight * s : weight * sqrt(s) / M_PI;
        error = hypot(error, solve_shifted_system(solver, term_weight, b, solver->term));
        add_function_term(ctx, A->info.type, A->info.rows,
                          (vector_pair_args){.x = solver->term, .y = x, .weight = 1});
        identity_weight += weight * s / (c + s);
    }
    if (is_log) {
        add_function_term(ctx, A->info.type, A->info.rows,
                          (vector_pair_args){.x = b, .y = x, .weight = identity_weight});
        error += (rule_error + 2 * fabs(identity_weight) * rz_get_epsilon(A->info.type)) *
                 rz_compute_vector_norm(A, b);
    }
    return rule_error + (error > 0 ? 2 * error / rz_compute_vector_norm(A, x) : 0);
}

/* Z = shift (sign A + shift I)^-1, for the Lanczos recurrence. */
static void apply_resolvent(const ritz_operator *Z, const rz_spmv_args *product)
{
    rz_rational_solver *solver = Z->layout;
    double weight = product->alpha.re * solver->scaled->S.shift;
    double error = solve_shifted_system(solver, weight, product->x, product->y);
    if (error > 0)
        solver->solve_error =
            fmax(solver->solve_error,
                 error / (product->alpha.re * rz_compute_vector_norm(Z, product->x)));
    if (product->dot) {
        rz_reduction dot =
            compute_quadratic_form(Z->arena.ctx, Z->info.type, Z->info.rows,
                                   (vector_pair_args){.x = product->x, .y = product->y});
        double local_part =
            rz_get_rank(Z->arena.ctx) == 0 ? dot.of[0] : 0; /* rz_spmv() sums the ranks */
        rz_copy(Z->arena.ctx, product->dot, &local_part, sizeof local_part);
    }
}

/* exp(t x) as a function of the eigenvalue z of Z. */
static ritz_scalar evaluate_transformed_exponential(double z, void *user)
{
    (void)user;
    return ritz_real(z > 0 ? exp(EXPONENTIAL_SHIFT * (1 - 1 / z)) : 0);
}

/* Shift-and-invert Lanczos. Returns an estimate of the relative error. */
static double apply_exponential(rz_rational_solver *solver, const void *b, void *x)
{
    static const rz_operator_ops operations = {.apply = apply_resolvent};
    ritz_operator Z = {.arena = {solver->arena.ctx},
                       .ops = &operations,
                       .layout = solver,
                       .info = solver->A->info};
    ritz_function f = {.kind = RITZ_FUNCTION_CUSTOM, .custom = evaluate_transformed_exponential};
    rz_lanczos *outer = rz_lanczos_create(&Z, MAX_OUTER_ITERATIONS);
    if (!outer)
        return INFINITY;
    solver->solve_error = 0;
    outer->breakdown_tolerance = solver->L->breakdown_tolerance;
    rz_approximation result = rz_approximate_function(outer, f, (rz_grading){.spectrum_point = NAN},
                                                      solver->tolerance, b, x);
    rz_lanczos_destroy(outer);
    double inexactness = fmax(1, solver->solve_error / rz_get_epsilon(Z.info.type));
    return isinf(inexactness) ? INFINITY
                              : fmax(result.truncation_error, inexactness * result.rounding_error);
}

ritz_function_report rz_apply_rational_function(rz_rational_solver *solver, const void *b, void *x)
{
    solver->iteration_count = 0;
    double error = solver->f.kind == RITZ_FUNCTION_EXP ? apply_exponential(solver, b, x)
                                                       : integrate_resolvent(solver, b, x);
    return (ritz_function_report){.iterations = solver->iteration_count,
                                  .error = isnan(error) ? INFINITY : error};
}

rz_rational_solver *rz_create_rational_solver(const rz_matrix_analysis *analysis, ritz_function f,
                                              ritz_function_options options)
{
    const ritz_operator *A = analysis->A;
    bool is_real_exponential = f.kind == RITZ_FUNCTION_EXP && f.t.im == 0 && f.t.re != 0;
    if (!is_real_exponential && !rz_requires_semidefinite(f))
        return NULL;
    rz_rational_solver *solver = rz_allocate_object(A->arena.ctx, sizeof *solver);
    if (!solver)
        return NULL;
    rz_arena *arena = &solver->arena;
    solver->A = A;
    solver->diagonal = &analysis->diagonal;
    solver->f = f;
    solver->tolerance = options.tolerance;
    solver->correction = rz_arena_allocate(arena, get_vector_bytes(A), 1);
    solver->term = rz_arena_allocate(arena, get_vector_bytes(A), 1);
    solver->right_hand_side = rz_arena_allocate(arena, get_vector_bytes(A), 1);
    solver->pivots = rz_arena_allocate_host(arena, options.max_iterations, sizeof *solver->pivots);
    solver->weights =
        rz_arena_allocate_host(arena, options.max_iterations, sizeof *solver->weights);
    solver->scaled =
        rz_create_scaled_operator(arena, analysis, is_real_exponential && f.t.re > 0 ? -1 : 1);
    if (solver->scaled) {
        solver->scaled->S.shift = is_real_exponential ? EXPONENTIAL_SHIFT / fabs(f.t.re) : 0;
        solver->L = rz_lanczos_create(&solver->scaled->base, (int)options.max_iterations);
    }
    if (solver->L) {
        solver->bounds = rz_check_definiteness(solver->L, A, f);
        solver->product_count = solver->L->iteration_count;
        /* A component of a residual matters even if it is below epsilon times the others. */
        solver->L->breakdown_tolerance *= solver->L->breakdown_tolerance;
    }
    if (solver->bounds.lowest > 0 && !A->arena.ctx->status)
        return solver;
    rz_destroy_rational_solver(solver);
    return NULL;
}

void rz_destroy_rational_solver(rz_rational_solver *solver)
{
    if (!solver)
        return;
    rz_lanczos_destroy(solver->L);
    rz_arena_free_all(&solver->arena);
}

ritz_bounds rz_get_rational_bounds(const rz_rational_solver *solver)
{
    return solver ? solver->bounds : (ritz_bounds){0};
}

int64_t rz_get_rational_product_count(const rz_rational_solver *solver)
{
    return solver->product_count;
}
