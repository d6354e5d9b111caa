/* Multi-shift CG (Jegerlehner, 1996). The systems (A + s I) x = b share one Krylov space, and their
 * residuals are multiples of one another, so CG on a seed system also solves the others. A
 * shift whose recomputed residual is too large is then refined alone, as its own seed. */
#include "solvers/analysis/arguments.h"
#include "solvers/krylov/cg/outcomes.h"
#include "solvers/krylov/cg/shifted_kernels.h"
#include "solvers/krylov/residual.h"
#include "solvers/krylov/workspace_kernels.h"

#include <inttypes.h>

enum { MAX_SHIFTS = 1 << 20 };

struct ritz_shifted {
    rz_arena arena;
    ritz_operator *A;
    rz_matrix_analysis analysis;
    ritz_shifted_options options;

    rz_arena workspace; /* owns what follows, for this version of A and up to `capacity` shifts */
    int64_t capacity;
    shifted_args v;
    rz_loop loop;
    double *shifts;      /* on the host */
    shift_state *states; /* likewise, and one more for a shift that is refined */
    void *b, *x;
};

/* One shift's best solution so far, which is in solver->x unless it is zero. */
typedef struct {
    rz_residual_weights weights;
    rz_residual_measurement best;
    bool is_zero;
} shift_solution;

ritz_status ritz_shifted_create(ritz_shifted **created, ritz_operator *A,
                                const ritz_shifted_options *options)
{
    if (created)
        *created = NULL;
    if (!created || !A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    ritz_shifted_options resolved = options ? *options : (ritz_shifted_options){0};
    rz_matrix_analysis analysis = {0};
    rz_analyze_matrix(&analysis, A, RZ_REQUIRE_HERMITIAN);
    rz_resolve_stopping_criteria(ctx, A->info.type, analysis.global.rows, &resolved.tolerance,
                                 &resolved.max_iterations);
    rz_validate_same_on_all_ranks(
        ctx, "the options", (double[]){resolved.tolerance, (double)resolved.max_iterations}, 2);
    ritz_shifted *solver = rz_allocate_object(ctx, sizeof *solver);
    if (solver)
        *solver = (ritz_shifted){.arena = solver->arena,
                                 .A = A,
                                 .analysis = analysis,
                                 .options = resolved,
                                 .workspace = {ctx}};
    else
        rz_analysis_destroy(&analysis);
    if (rz_allreduce_status(ctx))
        ritz_shifted_destroy(solver);
    else
        *created = solver;
    return ctx->status;
}

static void free_workspace(ritz_shifted *solver)
{
    rz_loop_destroy(&solver->loop);
    rz_arena_free_all(&solver->workspace);
    solver->capacity = 0;
}

void ritz_shifted_destroy(ritz_shifted *solver)
{
    if (solver) {
        free_workspace(solver);
        rz_analysis_destroy(&solver->analysis);
        rz_arena_free_all(&solver->arena);
    }
}

static void record_iterations(ritz_shifted *solver)
{
    const ritz_operator *A = solver->A;
    ritz_context *ctx = A->arena.ctx;
    shifted_args v = solver->v;
    rz_loop_begin(ctx, &solver->loop, &v.seed->stop);
    for (v.slot = 0; v.slot < KEPT_RESIDUALS; v.slot++) {
        shifted_direction(ctx, A->info.type, v.n, v);
        rz_spmv(A, (rz_spmv_args){.x = v.p,
                                  .y = v.q,
                                  .alpha = {1},
                                  .dot_with = v.p,
                                  .dot = &v.seed->p_dot_q,
                                  .in_internal_order = v.order});
        shifted_residual(ctx, A->info.type, v.n, v);
    }
    shifted_apply_deferred(ctx, A->info.type, v.n, v);
    rz_loop_end(&solver->loop);
}

static void prepare_workspace(ritz_shifted *solver, int64_t count)
{
    ritz_operator *A = solver->A;
    rz_arena *workspace = &solver->workspace;
    bool updated = rz_refresh_analysis(&solver->analysis, RZ_REQUIRE_HERMITIAN);
    if (!rz_allreduce_or(workspace->ctx, updated || count > solver->capacity))
        return;
    free_workspace(solver);
    if (workspace->ctx->status)
        return;
    int64_t n = A->info.rows;
    size_t size = ritz_type_size(A->info.type);
    shifted_args *v = &solver->v;
    *v = (shifted_args){.n = n, .order = A->order};
    v->seed = rz_arena_allocate(workspace, 1, sizeof *v->seed);
    v->shifts = rz_arena_allocate(workspace, count, sizeof *v->shifts);
    v->r = rz_arena_allocate_zeroed(workspace, (KEPT_RESIDUALS + 1) * n, size);
    v->p = rz_arena_allocate(workspace, n, size);
    v->q = rz_arena_allocate(workspace, n, size);
    v->directions = rz_arena_allocate(workspace, count * n, size);
    v->d = rz_arena_allocate(workspace, count * n, size);
    solver->b = rz_arena_allocate(workspace, n, size);
    solver->x = rz_arena_allocate(workspace, n, size);
    solver->shifts = rz_arena_allocate_host(workspace, count, sizeof *solver->shifts);
    solver->states = rz_arena_allocate_host(workspace, count + 1, sizeof *solver->states);
    if (!workspace->ctx->status)
        record_iterations(solver);
    solver->capacity = workspace->ctx->status ? 0 : count;
}

/* The shifts of one run, and what it starts from. */
typedef struct {
    const double *shifts;
    shift_state *states;
    int count;
    const void *residual;
    double largest, reduction; /* of the residual */
    int64_t max_iterations;
} run_request;

/* Leaves each shift's correction in its column of d, times the scale factor that it returns. The
 * seed is the shift that converges last. */
static double run_multi_shift(ritz_shifted *solver, run_request request)
{
    const ritz_operator *A = solver->A;
    ritz_context *ctx = A->arena.ctx;
    seed_state seed = {.count = request.count,
                       .max_iterations = request.max_iterations,
                       .shift = request.shifts[0]};
    for (int k = 1; k < request.count; k++)
        seed.shift = (rz_get_diagonal_sign(&solver->analysis.diagonal) < 0 ? fmax : fmin)(
            seed.shift, request.shifts[k]);
    for (int k = 0; k < request.count; k++)
        request.states[k] = (shift_state){.offset = request.shifts[k] - seed.shift,
                                          .zeta = 1,
                                          .ratio = 1,
                                          .min_square = 1,
                                          .reason = RITZ_REASON_STAGNATED};
    seed.scale =
        rz_inverse_power_of_two(sqrt(fmax(solver->analysis.diagonal.typical, fabs(seed.shift))));
    seed.epsilon = rz_get_epsilon(A->info.type);
    seed.target = pow(fmax(request.reduction, seed.epsilon), 2);

    shifted_args v = solver->v;
    v.residual = request.residual;
    v.scale = seed.scale;
    v.scale_factor = rz_inverse_power_of_two(request.largest * seed.scale);
    rz_copy(ctx, v.seed, &seed, sizeof seed);
    rz_copy(ctx, v.shifts, request.states, request.count * sizeof *request.states);
    shifted_start(ctx, A->info.type, v.n, v);
    rz_loop_run(&solver->loop);
    shifted_apply_deferred(ctx, A->info.type, v.n, v);
    rz_copy_to_host(ctx, request.states, v.shifts, request.count * sizeof *request.states);
    return v.scale_factor;
}

static double compute_tolerance_ratio(const ritz_shifted *solver,
                                      rz_residual_measurement measurement)
{
    return rz_compute_tolerance_ratio(measurement.norms, solver->options.tolerance);
}

/* Keeps x + d / scale_factor, with its residual in q, if that residual is smaller, and returns by
 * what factor. As in refinement.c, a run that ends at the iteration limit is kept anyway. */
static double apply_correction(ritz_shifted *solver, shift_solution *solution, const void *d,
                               double scale_factor, int64_t iteration_count)
{
    const ritz_operator *A = solver->A;
    ritz_context *ctx = A->arena.ctx;
    const shifted_args *v = &solver->v;
    add_correction(ctx, A->info.type, v->n,
                   (correction_args){.x = solution->is_zero ? NULL : solver->x,
                                     .d = d,
                                     .order = v->order,
                                     .scale_factor = scale_factor,
                                     .result = v->p});
    rz_residual_measurement candidate =
        rz_check_residual(&solution->weights, solver->b, v->p, v->q);
    double improvement = compute_tolerance_ratio(solver, solution->best) /
                         compute_tolerance_ratio(solver, candidate);
    if (improvement > 1 || (improvement > 0 && iteration_count == solver->options.max_iterations)) {
        rz_copy(ctx, solver->x, v->p, v->n * ritz_type_size(A->info.type));
        *solution = (shift_solution){.weights = solution->weights, .best = candidate};
    }
    return improvement;
}

/* A run for one shift, in column 0, which is free by then. Returns the reason to end the
 * refinement, or 0 if another cycle may follow. */
static ritz_reason run_refinement_cycle(ritz_shifted *solver, shift_solution *solution,
                                        int64_t *iteration_count)
{
    int64_t remaining = solver->options.max_iterations - *iteration_count;
    if (!remaining)
        return RITZ_REASON_STEP_LIMIT;
    void *r = solution->is_zero ? solver->b : solver->v.q;
    double largest = solution->is_zero
                         ? solution->best.largest
                         : rz_drop_rounding_errors(&solution->weights, solver->b, r).largest;
    if (largest == 0)
        return RITZ_REASON_STAGNATED;
    shift_state *state = &solver->states[solver->capacity];
    double reduction = RZ_LATER_SAFETY_FACTOR * solver->options.tolerance /
                       fmax(solution->best.norms.plain, solution->best.norms.scaled);
    double scale_factor = run_multi_shift(solver, (run_request){.shifts = &solution->weights.shift,
                                                                .states = state,
                                                                .count = 1,
                                                                .residual = r,
                                                                .largest = largest,
                                                                .reduction = reduction,
                                                                .max_iterations = remaining});
    *iteration_count += state->iteration_count;
    double improvement = state->iteration_count ? apply_correction(solver, solution, solver->v.d,
                                                                   scale_factor, *iteration_count)
                                                : 0;
    bool may_continue = state->reason == RITZ_REASON_STAGNATED &&
                        (improvement > RZ_MIN_IMPROVEMENT || state->iteration_count == remaining);
    return may_continue ? RITZ_REASON_CONVERGED : state->reason;
}

/* Refines a shift until it is acceptable, also once rounding is accounted for, or has a reason. */
static void refine_shift(ritz_shifted *solver, shift_solution *solution, ritz_outcome *outcome)
{
    ritz_context *ctx = solver->arena.ctx;
    while (!outcome->reason && compute_tolerance_ratio(solver, solution->best) > 1 && !ctx->status)
        outcome->reason = run_refinement_cycle(solver, solution, &outcome->iterations);
    if (ctx->status || solution->is_zero ||
        !rz_account_for_rounding(&solution->weights, solution->best, solver->options.tolerance,
                                 solver->x, solver->v.p, solver->v.q))
        return;
    solution->best = rz_check_residual(&solution->weights, solver->b, solver->x, solver->v.q);
    refine_shift(solver, solution, outcome);
}

/* Checks shift k of the shared run, and refines it if it is not acceptable. */
static ritz_outcome finish_shift(ritz_shifted *solver, int64_t k, double scale_factor)
{
    ritz_context *ctx = solver->arena.ctx;
    size_t bytes = solver->v.n * ritz_type_size(solver->A->info.type);
    const shift_state *state = &solver->states[k];
    shift_solution solution = {
        .weights = {.analysis = &solver->analysis, .shift = solver->shifts[k]}, .is_zero = true};
    solution.best = rz_initialize_residual_weights(&solution.weights, solver->b);
    ritz_outcome outcome = {.iterations = state->iteration_count};
    if (state->iteration_count)
        apply_correction(solver, &solution, (char *)solver->v.d + k * bytes, scale_factor,
                         state->iteration_count);
    if (state->offset == 0 && state->reason != RITZ_REASON_STAGNATED)
        outcome.reason = state->reason; /* other shifts may have failed through the seed */
    refine_shift(solver, &solution, &outcome);
    if (solution.is_zero)
        rz_fill_bytes(ctx, solver->x, 0, bytes);
    if (compute_tolerance_ratio(solver, solution.best) <= 1)
        outcome.reason = RITZ_REASON_CONVERGED;
    outcome.residual = solution.best.norms.plain;
    return outcome;
}

static ritz_status validate_arrays(const ritz_operator *A, const double *shifts, ritz_dense b,
                                   ritz_dense x)
{
    ritz_context *ctx = A->arena.ctx;
    if (rz_validate_view(ctx, "b", b, A->info.type) || rz_validate_view(ctx, "x", x, A->info.type))
        return ctx->status;
    if (b.rows != A->info.rows || x.rows != b.rows || b.cols != 1)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "shape mismatch: A has %" PRId64
                            " rows and b must be one column, but b is %" PRId64 "x%" PRId64
                            " and x is %" PRId64 "x%" PRId64,
                            A->info.rows, b.rows, b.cols, x.rows, x.cols);
    if (x.cols > MAX_SHIFTS)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "x has %" PRId64 " columns, but a solve takes up to %d shifts", x.cols,
                            MAX_SHIFTS);
    if (x.cols && !shifts)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument shifts is NULL");
    return ctx->status;
}

/* Copies b and the shifts, and returns b's largest element. */
static double copy_inputs(ritz_shifted *solver, const double *shifts, int64_t count, ritz_dense b)
{
    ritz_context *ctx = solver->arena.ctx;
    int64_t base = solver->A->base;
    rz_copy(ctx, solver->shifts, shifts, count * sizeof *shifts);
    for (int64_t k = 0; k < count && !ctx->status; k++)
        if (!isfinite(solver->shifts[k]))
            rz_set_error(ctx, RITZ_BAD_INPUT, "shift %" PRId64 " is NaN or infinite", k + base);
    rz_copy_view(ctx, ritz_view(b.type, solver->b, b.rows, 1, RITZ_COLUMN_MAJOR, 0), b);
    rz_residual_measurement b_measurement =
        rz_measure_residual(&(rz_residual_weights){&solver->analysis}, solver->b);
    if (b_measurement.first_nonfinite_row >= 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "b is NaN or infinite at row %" PRId64,
                     b_measurement.first_nonfinite_row + base);
    return b_measurement.largest;
}

ritz_status ritz_shifted_solve(ritz_shifted *solver, const double *shifts, ritz_dense b,
                               ritz_dense x, ritz_outcome *outcomes)
{
    if (!solver)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = solver->arena.ctx;
    const ritz_shifted_options *options = &solver->options;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    validate_arrays(solver->A, shifts, b, x);
    if (rz_validate_same_on_all_ranks(ctx, "the number of shifts", &(double){(double)x.cols}, 1) ||
        !x.cols)
        return ctx->status;
    prepare_workspace(solver, x.cols);
    double largest = copy_inputs(solver, shifts, x.cols, b), scale_factor = 1;
    if (rz_validate_same_on_all_ranks(ctx, "the shifts", solver->shifts, (int)x.cols))
        return ctx->status;
    if (largest > 0)
        scale_factor = run_multi_shift(
            solver, (run_request){.shifts = solver->shifts,
                                  .states = solver->states,
                                  .count = (int)x.cols,
                                  .residual = solver->b,
                                  .largest = largest,
                                  .reduction = RZ_MULTI_SHIFT_SAFETY_FACTOR * options->tolerance,
                                  .max_iterations = options->max_iterations});
    rz_failure_summary failures = {0};
    for (int64_t k = 0; k < x.cols && !ctx->status; k++) {
        ritz_outcome outcome =
            largest > 0 ? finish_shift(solver, k, scale_factor) : (ritz_outcome){0};
        void *column = largest > 0 ? solver->x : solver->b;
        rz_copy_view(ctx, rz_get_column(x, k),
                     ritz_view(x.type, column, x.rows, 1, RITZ_COLUMN_MAJOR, 0));
        rz_record_outcome(&failures, k, outcome);
        if (outcomes)
            outcomes[k] = outcome;
    }
    rz_report_failures(ctx, failures, x.cols, "shift", solver->A->base);
    return rz_allreduce_status(ctx);
}
