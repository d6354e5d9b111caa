#include "solvers/eigen/selection.h"

#include "solvers/eigen/convergence.h"
#include "solvers/eigen/lobpcg.h"
#include "solvers/eigen/locking.h"
#include "solvers/eigen/results.h"

#include <stdio.h>

static bool is_finished(const rz_eigenproblem *p)
{
    return p->ctx->status || p->report.reason == RITZ_REASON_CONVERGED ||
           p->report.reason == RITZ_REASON_STOPPED ||
           p->report.iterations >= p->options.max_iterations;
}

static void begin_attempt(rz_eigenproblem *p, ritz_eigen_method method, const char *why)
{
    p->report.reason = p->stop_requested ? RITZ_REASON_STOPPED : RITZ_REASON_CONVERGED;
    p->report.method = method;
    snprintf(p->report.why, sizeof p->report.why, "%s", why);
}

static void try_lanczos(rz_eigenproblem *p, rz_spectrum_estimate estimate, ritz_eigenpairs results)
{
    rz_arena arena = {p->ctx};
    if (estimate.filter.degree > 1)
        begin_attempt(p, RITZ_EIGEN_FILTERED,
                      "a Chebyshev filter widens the gaps between the wanted eigenvalues");
    else
        begin_attempt(p, RITZ_EIGEN_LANCZOS,
                      p->M ? "generalized problem: each iteration solves with M"
                      : p->options.method == RITZ_EIGEN_LANCZOS
                          ? "requested by options.method"
                          : "a Chebyshev filter would not lower the estimated cost");
    p->in_internal_order = p->A->order && !p->M;
    rz_store_results(p, rz_run_lanczos(&arena, p, estimate), results);
    p->in_internal_order = false;
    rz_arena_free_all(&arena);
}

static void try_shift(rz_eigenproblem *p, double perturbation, ritz_eigenpairs results)
{
    rz_arena arena = {p->ctx};
    begin_attempt(p, RITZ_EIGEN_SHIFT_INVERT,
                  perturbation != 0
                      ? "the shift was perturbed, since A - shift M is nearly singular"
                      : "options.which is RITZ_NEAREST");
    rz_store_results(p, rz_run_shift_invert(&arena, p, perturbation), results);
    rz_arena_free_all(&arena);
}

/* The size of an eigenvalue of the rows that are not penalty rows, even if those are the majority.
 */
static double estimate_low_value(rz_eigenproblem *p)
{
    return fmin(p->row_norms.median, 100 * rz_get_smallest_row_norm(p)) / p->mass_row_norms.median;
}

/* If the shift is an eigenvalue, A - shift M is singular, so the shift is perturbed: for a
 * semidefinite matrix, from zero out of the spectrum. While solves fail, the perturbation grows to
 * rounding level in the median row. */
static void try_shifts(rz_eigenproblem *p, ritz_eigenpairs results)
{
    try_shift(p, 0, results);
    if (is_finished(p))
        return;
    double unit = 10 * rz_get_rounding_tolerance(p), shift = fabs(p->options.shift);
    double perturbation = unit * (shift + estimate_low_value(p));
    for (int perturbation_count = 0;
         perturbation_count < p->settings.max_shift_perturbations && !is_finished(p);) {
        perturbation_count += perturbation >= unit * (shift + rz_get_typical_eigenvalue(p)) ||
                              perturbation == 0 || p->report.reason != RITZ_REASON_BREAKDOWN;
        perturbation *= p->type == rz_get_single_type(p->type) ? 4 : 100;
        try_shift(p, -rz_get_diagonal_sign(&p->analysis.diagonal) * perturbation, results);
    }
}

/* Whether the diagonal suggests a definite matrix, with the wanted end towards zero. */
static bool wants_end_near_zero(const rz_eigenproblem *p)
{
    const rz_diagonal *D = &p->analysis.diagonal;
    return !D->zeros && !(p->options.which == RITZ_SMALLEST ? D->negative : D->positive);
}

static bool is_lobpcg_applicable(const rz_eigenproblem *p)
{
    return !p->options.method && !p->stop_requested && p->options.which != RITZ_LARGEST_MAGNITUDE &&
           (rz_has_entries(p->A) || p->options.custom || p->M) && wants_end_near_zero(p);
}

/* AMG, unless the graph has hub vertices, which prevent coarsening. */
static ritz_precond select_precond(const rz_eigenproblem *p)
{
    const ritz_operator *A = p->A;
    if (p->options.precond || p->options.custom)
        return p->options.precond ? p->options.precond : RITZ_PRECOND_CUSTOM;
    if (!wants_end_near_zero(p))
        return RITZ_PRECOND_NONE;
    bool has_hubs = p->analysis.global.max_row_length >
                    rz_max(1000, 100 * (p->analysis.global.nonzero_count / p->size));
    return rz_has_entries(A) && !has_hubs ? RITZ_PRECOND_AMG : RITZ_PRECOND_JACOBI;
}

static void try_lobpcg(rz_eigenproblem *p, const char *cause, ritz_eigenpairs results)
{
    rz_arena arena = {p->ctx};
    const ritz_eigen_options *options = &p->options;
    rz_precond_request request = {
        .kind = select_precond(p),
        .parameters = p->parameters,
        .near_null_space = rz_near_null_space_create(&arena, &p->analysis, options->coordinates,
                                                     options->near_null_space),
        .custom = options->custom};
    bool may_change =
        !rz_allreduce_status(p->ctx) && !options->precond && request.kind == RITZ_PRECOND_AMG;
    rz_precond *T = rz_precond_create(&p->analysis, &request);
    if (may_change &&
        (rz_clear_error(p->ctx, RITZ_BAD_INPUT) || rz_clear_error(p->ctx, RITZ_OUT_OF_MEMORY))) {
        request.kind = RITZ_PRECOND_JACOBI;
        T = rz_precond_create(&p->analysis, &request);
    }
    rz_arena_free_all(&arena);
    char why[sizeof p->report.why];
    snprintf(why, sizeof why, "preconditioner %s; %s", ritz_precond_name(request.kind), cause);
    begin_attempt(p, RITZ_EIGEN_LOBPCG, why);
    if (T)
        rz_store_results(p, rz_run_lobpcg(&arena, p, T), results);
    rz_precond_destroy(T);
    rz_arena_free_all(&arena);
}

/* Limits the next attempt to this many of the remaining iterations. */
static void limit_iterations(rz_eigenproblem *p, int64_t iterations)
{
    p->last_iteration =
        p->report.iterations + rz_min(iterations, p->options.max_iterations - p->report.iterations);
}

/* Whether rounding in the largest rows of A exceeds the tolerance on the smallest, or M has such a
 * range. */
static bool is_badly_scaled(rz_eigenproblem *p)
{
    double range = p->row_norms.maximum / rz_get_smallest_row_norm(p);
    if (p->M)
        range *= p->mass_analysis.diagonal.largest / p->mass_analysis.diagonal.smallest;
    return 100 * rz_get_epsilon(p->type) * range > p->options.tolerance;
}

static bool is_inverse_applicable(rz_eigenproblem *p)
{
    return !p->options.method && p->options.which != RITZ_LARGEST_MAGNITUDE && is_badly_scaled(p);
}

/* Finds an end of the spectrum as the eigenvalues nearest to a shift beyond it, since inversion
 * makes large rows harmless. The shift moves out from zero until CG finds A - shift M definite. */
static void try_inverse(rz_eigenproblem *p, ritz_eigenpairs results)
{
    enum { MAX_SHIFTS = 16 };
    if (is_finished(p) || !is_inverse_applicable(p))
        return;
    double size = estimate_low_value(p), distance = 0;
    double direction = p->options.which == RITZ_SMALLEST ? -1 : 1;
    limit_iterations(p, 40 * (p->k + 10LL));
    for (int i = 0; i < MAX_SHIFTS; i++) {
        rz_arena arena = {p->ctx};
        begin_attempt(p, RITZ_EIGEN_SHIFT_INVERT, "the row norms span many orders of magnitude");
        rz_store_results(p, rz_run_exterior_shift(&arena, p, direction * distance), results);
        rz_arena_free_all(&arena);
        if (is_finished(p) || p->report.reason != RITZ_REASON_BREAKDOWN)
            return;
        distance = fmax(100 * rz_get_rounding_tolerance(p) * size,
                        distance * (distance < 1e-2 * size ? 100 : 4));
    }
}

/* The cost of a Lanczos search with this filter, in iterations of LOBPCG with AMG. Synchronizations
 * and host work count as launches. With several ranks, columns do not share a V-cycle. */
static double estimate_relative_lanczos_cost(const rz_eigenproblem *p, int degree)
{
    rz_costs cost = rz_estimate_costs(p);
    const rz_machine_model *machine = &p->machine;
    double launches = rz_is_distributed(p->ctx) ? machine->lobpcg_distributed_launches
                                                : machine->lobpcg_column_launches;
    double column = machine->lobpcg_column_products * cost.product +
                    machine->lobpcg_column_passes * cost.pass + launches * cost.launch;
    double iteration_count =
        machine->lanczos_iterations_per_pair * p->k + machine->lanczos_base_iterations;
    return iteration_count * degree * cost.product /
           ((p->k + p->settings.guard_vectors + 1) * column +
            machine->lobpcg_base_launches * cost.launch);
}

/* Where Lanczos and LOBPCG both apply, the one with the lower estimated cost runs first, with an
 * iteration limit above the cost of the other. */
static void solve_standard_problem(rz_eigenproblem *p, ritz_eigenpairs results)
{
    bool is_small = p->size <= 4 * (p->k + 16LL);
    rz_spectrum_estimate estimate =
        rz_estimate_spectrum(p, !is_small && p->options.method != RITZ_EIGEN_LANCZOS);
    int degree = estimate.filter.degree;
    bool can_use_lobpcg = is_lobpcg_applicable(p);
    double iterations = estimate_relative_lanczos_cost(p, degree);
    if (can_use_lobpcg && estimate.resolved && iterations <= p->machine.lobpcg_iterations) {
        limit_iterations(p, (p->k + 10LL) * rz_max(10, rz_min(60, 3000 / degree)));
        try_lanczos(p, estimate, results);
        if (is_finished(p))
            return;
    }
    bool lanczos_failed = p->report.reason && p->report.reason != RITZ_REASON_STEP_LIMIT;
    if (can_use_lobpcg) {
        limit_iterations(
            p, estimate.resolved && !p->report.reason
                   ? (int64_t)fmin(fmax(iterations, 4 * p->machine.lobpcg_iterations), 1e18)
                   : INT64_MAX);
        try_lobpcg(p, "Lanczos converges slowly at this end of the spectrum", results);
    } else {
        limit_iterations(p, wants_end_near_zero(p) && is_inverse_applicable(p)
                                ? p->options.max_iterations / 2
                                : INT64_MAX);
        try_lanczos(p, estimate, results);
        lanczos_failed = p->report.reason != RITZ_REASON_STEP_LIMIT;
    }
    try_inverse(p, results);
    if (is_finished(p) || lanczos_failed)
        return;
    limit_iterations(p, INT64_MAX);
    try_lanczos(p, estimate, results);
}

static void solve_generalized_problem(rz_eigenproblem *p, ritz_eigenpairs results)
{
    if (is_lobpcg_applicable(p)) {
        try_lobpcg(p, "it needs no solves with M", results);
        try_inverse(p, results);
        limit_iterations(p, INT64_MAX);
        if (!is_finished(p))
            try_lanczos(p, RZ_NO_SPECTRUM_ESTIMATE, results);
    } else {
        try_lanczos(p, RZ_NO_SPECTRUM_ESTIMATE, results);
        try_inverse(p, results);
    }
}

void rz_solve_eigenproblem(rz_eigenproblem *p, ritz_eigenpairs results)
{
    limit_iterations(p, INT64_MAX);
    if (p->options.which == RITZ_NEAREST)
        try_shifts(p, results);
    else if (p->options.method == RITZ_EIGEN_LOBPCG)
        try_lobpcg(p, "requested by options.method", results);
    else if (p->M)
        solve_generalized_problem(p, results);
    else
        solve_standard_problem(p, results);
}
