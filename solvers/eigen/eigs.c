/* The public eigensolver: argument validation and error messages. */
#include "dense/gemm.h"
#include "solvers/analysis/arguments.h"
#include "solvers/eigen/selection.h"
#include "solvers/linear/solver.h"

#include <inttypes.h>

/* Projected matrices are dense on the host, and indexed by int. */
enum { MAX_PAIRS = 10000, MAX_BLOCK_SIZE = 64 };

const char *ritz_eigen_method_name(ritz_eigen_method method)
{
    static const char *const names[] = {[RITZ_EIGEN_AUTO] = "auto",
                                        [RITZ_EIGEN_LANCZOS] = "lanczos",
                                        [RITZ_EIGEN_FILTERED] = "filtered",
                                        [RITZ_EIGEN_SHIFT_INVERT] = "shift-invert",
                                        [RITZ_EIGEN_LOBPCG] = "lobpcg"};
    return (unsigned)method < RZ_COUNT(names) ? names[method] : NULL;
}

static bool is_method_applicable(const ritz_eigen_options *options)
{
    switch (options->method) {
    case RITZ_EIGEN_LANCZOS:
        return options->which != RITZ_NEAREST;
    case RITZ_EIGEN_FILTERED:
        return options->which != RITZ_NEAREST && !options->mass;
    case RITZ_EIGEN_SHIFT_INVERT:
        return options->which == RITZ_NEAREST;
    case RITZ_EIGEN_LOBPCG:
        return options->which == RITZ_SMALLEST || options->which == RITZ_LARGEST;
    default:
        return true;
    }
}

static ritz_eigen_options resolve_options(const ritz_operator *A, int64_t k,
                                          ritz_eigen_options options)
{
    static const char *const wanted[] = {[RITZ_LARGEST] = "the largest",
                                         [RITZ_SMALLEST] = "the smallest",
                                         [RITZ_LARGEST_MAGNITUDE] = "the largest-magnitude",
                                         [RITZ_NEAREST] = "the nearest"};
    ritz_context *ctx = A->arena.ctx;
    rz_resolve_tolerance(ctx, A->info.type, &options.tolerance);
    rz_resolve_max_iterations(ctx, &options.max_iterations, 20000 + 200 * rz_min(k, MAX_PAIRS));
    if (options.block < 0 || options.block > MAX_BLOCK_SIZE)
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.block = %d is not from 0 to %d", options.block,
                     MAX_BLOCK_SIZE);
    if (!isfinite(options.shift) || (options.shift != 0 && options.which != RITZ_NEAREST))
        rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "options.shift = %g must be finite, and 0 unless options.which is RITZ_NEAREST",
            options.shift);
    if ((unsigned)options.which >= RZ_COUNT(wanted))
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.which = %d is not a ritz_which",
                     (int)options.which);
    else if (!ritz_eigen_method_name(options.method))
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.method = %d is not a ritz_eigen_method",
                     (int)options.method);
    else if (!ritz_precond_name(options.precond))
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.precond = %d is not a ritz_precond",
                     (int)options.precond);
    else if (!is_method_applicable(&options))
        rz_set_error(ctx, RITZ_BAD_INPUT, "the method %s cannot find %s eigenvalues%s",
                     ritz_eigen_method_name(options.method), wanted[options.which],
                     options.mass ? " with a mass matrix" : "");

    options.block = (int)rz_max(options.block, 1);
    double shared_values[] = {(double)k,
                              options.which,
                              options.shift,
                              options.tolerance,
                              (double)options.max_iterations,
                              options.method,
                              options.precond,
                              options.block,
                              (double)options.seed,
                              !options.mass,
                              !options.custom,
                              (double)options.coordinates.cols,
                              (double)options.near_null_space.cols};
    rz_validate_same_on_all_ranks(ctx, "k and the options", shared_values, RZ_COUNT(shared_values));
    return options;
}

static void validate_results(const rz_matrix_analysis *analysis, ritz_eigenpairs pairs)
{
    const ritz_operator *A = analysis->A;
    ritz_context *ctx = A->arena.ctx;
    int64_t k = pairs.count;
    if (k < 1 || k > analysis->global.rows)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "k = %" PRId64 " is not from 1 to n: the matrix has %" PRId64 " rows", k,
                     analysis->global.rows);
    if (k > MAX_PAIRS)
        rz_set_error(ctx, RITZ_BAD_INPUT, "k = %" PRId64 " exceeds the limit of %d", k, MAX_PAIRS);
    if (!pairs.values)
        rz_set_error(ctx, RITZ_BAD_INPUT, "pairs.values is NULL");
    rz_validate_optional_view(A, "pairs.vectors", pairs.vectors, A->info.rows, k);
}

/* CG meets a direction of negative or zero curvature before it solves for a random vector. */
static bool is_definite(rz_eigenproblem *p)
{
    if (p->mass_analysis.diagonal.positive < p->size || p->ctx->status)
        return false;
    rz_arena scratch = {p->ctx};
    ritz_dense work = rz_multivector_create(&scratch, p->type, p->n, 2);
    ritz_solver *solver = NULL;
    ritz_report report = {0};
    ritz_solver_options options = {.method = RITZ_METHOD_CG};
    rz_attach_monitor(p, &options);
    rz_generate_random_vector(p, work.data);
    if (!rz_allreduce_status(p->ctx) && !rz_solver_create(&solver, p->M, &options, p->parameters))
        ritz_solve(solver, rz_get_columns(work, 0, 1), rz_get_columns(work, 1, 1), &report);
    rz_clear_error(p->ctx, RITZ_NOT_CONVERGED);
    rz_allreduce_stop_request(p);
    ritz_solver_destroy(solver);
    rz_arena_free_all(&scratch);
    return report.reason != RITZ_REASON_INDEFINITE && report.reason != RITZ_REASON_INCONSISTENT &&
           report.reason != RITZ_REASON_BREAKDOWN;
}

static void validate_mass(rz_eigenproblem *p)
{
    ritz_context *ctx = p->ctx;
    ritz_operator_info M = p->M->info;
    if (p->M->arena.ctx != ctx || M.type != p->type)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the mass matrix must have the type and the context of A");
    if (M.rows != p->n || M.cols != p->n)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "shape mismatch: A is %" PRId64 "x%" PRId64 ", but the mass matrix is %" PRId64
                     "x%" PRId64,
                     p->n, p->n, M.rows, M.cols);
    if (rz_allreduce_status(ctx))
        return;
    rz_analyze_matrix(&p->mass_analysis, p->M, RZ_REQUIRE_HERMITIAN);
    rz_prefix_error(ctx, RITZ_BAD_INPUT, "the mass matrix");
    if (!ctx->status && !is_definite(p))
        rz_set_error(ctx, RITZ_BAD_INPUT, "the mass matrix is not positive definite");
}

static void set_convergence_error(const rz_eigenproblem *p)
{
    const ritz_eigen_report *report = &p->report;
    const char *cause = report->reason == RITZ_REASON_STEP_LIMIT ? "the iteration limit was reached"
                        : report->reason == RITZ_REASON_STOPPED  ? "the monitor requested a stop"
                        : report->reason == RITZ_REASON_STAGNATED
                            ? "the residuals stagnated"
                            : "a value overflowed, or a solve with the shifted matrix failed";
    rz_set_error(p->ctx, RITZ_NOT_CONVERGED,
                 "%" PRId64 " of %d pairs converged%s: %s after %" PRId64 " iterations",
                 report->converged, p->k,
                 report->converged == p->k ? ", but a wanted eigenvalue may have been missed" : "",
                 cause, report->iterations);
}

ritz_status ritz_eigs(ritz_operator *A, const ritz_eigen_options *options, ritz_eigenpairs pairs,
                      ritz_eigen_report *report)
{
    if (!A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    RZ_PHASE_SCOPE(ctx, "eigensolver", NULL);
    rz_begin_call(ctx);
    rz_reserve_blas_buffers(ctx, 1);
    ritz_eigen_options given = options ? *options : (ritz_eigen_options){0};
    rz_eigenproblem p = {
        .ctx = ctx,
        .A = A,
        .M = given.mass,
        .type = A->info.type,
        .n = A->info.rows,
        .size = rz_allreduce_sum(ctx, A->info.rows),
        .k = (int)pairs.count,
        .min_stored_key = -INFINITY,
        .smallest_nonzero = INFINITY,
        .residual_estimate = 1,
    };
    p.options = resolve_options(A, pairs.count, given);
    p.has_monitor = rz_allreduce_or(ctx, given.monitor);
    rz_arena scratch = {ctx};
    p.parameters = rz_parse_parameters(&scratch, given.parameters, rz_get_eigen_parameters);
    p.settings = rz_load_eigen_settings(p.parameters);
    p.machine = rz_load_machine_model(p.parameters);
    rz_validate_same_on_all_ranks(ctx, "the parameters",
                                  &(double){rz_hash_parameters(p.parameters)}, 1);
    if (!ctx->status && !rz_analyze_matrix(&p.analysis, A, RZ_REQUIRE_HERMITIAN))
        validate_results(&p.analysis, pairs);
    if (!ctx->status && p.M)
        validate_mass(&p);
    if (!ctx->status) {
        p.row_norms = rz_estimate_row_norms(A);
        p.mass_row_norms = rz_estimate_row_norms(p.M);
    }
    if (!ctx->status)
        rz_solve_eigenproblem(&p, pairs);
    if (rz_allreduce_status(ctx))
        p.report.reason = RITZ_REASON_BREAKDOWN;
    else if (p.report.reason)
        set_convergence_error(&p);
    if (report)
        *report = p.report;
    rz_analysis_destroy(&p.analysis);
    rz_analysis_destroy(&p.mass_analysis);
    rz_arena_free_all(&scratch);
    return ctx->status;
}
