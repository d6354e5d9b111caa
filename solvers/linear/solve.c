/* The public solve: its argument checks, its columns and its report. */
#include "solvers/analysis/arguments.h"
#include "solvers/linear/dirichlet.h"
#include "solvers/linear/guess_projection.h"
#include "solvers/linear/multi_rhs.h"
#include "solvers/linear/singular.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    ritz_solver *solver;
    ritz_dense B, X;
    ritz_report *report;
    rz_outcome worst;
    int64_t worst_column;
    bool is_stopped; /* the other columns still get an x, but no iterations */
} solve_state;

static ritz_status validate_system(const ritz_operator *A, ritz_dense b, ritz_dense x)
{
    ritz_context *ctx = A->arena.ctx;
    if (!rz_validate_columns(A, b, x) && rz_views_overlap(b, x))
        rz_set_error(ctx, RITZ_BAD_INPUT, "b and x overlap in memory");
    return ctx->status;
}

/* The column itself if the device can use it, else the solver's buffer, which is allocated once. */
static ritz_dense stage_column(ritz_solver *solver, ritz_dense column, void **buffer, bool is_input)
{
    size_t size = ritz_type_size(column.type);
    if (column.stride == 1 && rz_is_on_device(solver->arena.ctx, column.data, size))
        return column;
    if (!*buffer)
        *buffer = rz_arena_allocate(&solver->arena, column.rows, size);
    ritz_dense staged = ritz_view(column.type, *buffer, column.rows, 1, RITZ_COLUMN_MAJOR, 0);
    if (is_input)
        rz_copy_view(solver->arena.ctx, staged, column);
    return staged;
}

static void report_failure(const solve_state *state)
{
    static const char *const causes[] = {
        [RITZ_REASON_STEP_LIMIT] = "the iteration limit was reached",
        [RITZ_REASON_STAGNATED] = "it stagnated, as rounding makes the tolerance unattainable",
        [RITZ_REASON_INDEFINITE] = "the matrix is indefinite, so it needs MINRES rather than CG",
        [RITZ_REASON_INCONSISTENT] = "the matrix is singular and the system inconsistent",
        [RITZ_REASON_BREAKDOWN] =
            "a number overflowed, or the preconditioner is not positive definite",
        [RITZ_REASON_STOPPED] = "the monitor requested a stop",
    };
    const ritz_solver *solver = state->solver;
    rz_outcome worst = state->worst;
    char subject[48] = "the solve", detail[160] = "";
    if (state->B.cols > 1)
        snprintf(subject, sizeof subject, "column %" PRId64, state->worst_column + solver->A->base);
    bool is_incomplete = worst.norms.plain > 1.01 * worst.inconsistency;
    if (worst.reason == RITZ_REASON_INCONSISTENT)
        snprintf(detail, sizeof detail,
                 ": b has a component of relative norm %s%.3g outside range(A)%s",
                 is_incomplete ? "at least " : "", worst.inconsistency,
                 is_incomplete ? ", and x is not a least-squares solution" : "");
    bool is_only_scaled = worst.norms.plain <= solver->options.tolerance;
    rz_set_error(solver->arena.ctx, RITZ_NOT_CONVERGED,
                 "%s did not converge: %s%s (%s %.2g after %" PRId64 " iterations)", subject,
                 causes[worst.reason], detail, is_only_scaled ? "row-scaled residual" : "residual",
                 is_only_scaled ? worst.norms.scaled : worst.norms.plain, worst.iteration_count);
}

/* Of several failures, the most severe is reported. */
static int get_severity(ritz_reason reason)
{
    static const int severities[] = {
        [RITZ_REASON_STEP_LIMIT] = 1,   [RITZ_REASON_STAGNATED] = 2, [RITZ_REASON_INDEFINITE] = 3,
        [RITZ_REASON_INCONSISTENT] = 4, [RITZ_REASON_BREAKDOWN] = 5, [RITZ_REASON_STOPPED] = 6};
    return severities[reason];
}

static void record_outcome(solve_state *state, int64_t column, rz_outcome outcome)
{
    ritz_report *report = state->report;
    report->iterations = rz_max(report->iterations, outcome.iteration_count);
    report->residual = fmax(report->residual, outcome.norms.plain);
    report->condition = fmax(report->condition, outcome.condition);
    if (outcome.reason && state->is_stopped)
        outcome.reason = RITZ_REASON_STOPPED;
    if (get_severity(outcome.reason) > get_severity(state->worst.reason)) {
        state->worst = outcome;
        state->worst_column = column;
    }
    state->is_stopped |= outcome.reason == RITZ_REASON_STOPPED;
}

/* The projection needs the energy norm, which an indefinite matrix does not have. */
static bool projects_guess(const ritz_solver *solver)
{
    return solver->guess_projection && solver->workspace &&
           rz_has_capability(solver->workspace, RZ_MINIMIZES_ENERGY_NORM);
}

static rz_outcome solve_with_projected_guess(ritz_solver *solver, rz_task task)
{
    if (projects_guess(solver)) {
        rz_guess_projection_apply(solver->guess_projection,
                                  rz_eliminate_dirichlet_rows(solver->workspace, task.b), task.x,
                                  task.has_guess);
        task.has_guess = true;
    }
    rz_outcome outcome = rz_solve_column(solver, task);
    if (projects_guess(solver) && !outcome.reason)
        rz_guess_projection_add(solver->guess_projection, task.x);
    return outcome;
}

/* Only a column that is solved alone can change the preconditioner. So while that choice is open, a
 * shared run may take little longer than such a column did. */
static int64_t get_multi_rhs_limit(const ritz_solver *solver)
{
    int64_t limit = solver->options.max_iterations;
    int factor = solver->selection.settings.multi_rhs_iteration_factor;
    double threshold = rz_get_improvement_threshold(solver);
    if (threshold < (double)limit)
        limit = (int64_t)threshold;
    return solver->selection.is_final ? limit
                                      : rz_min(limit, factor * solver->max_single_rhs_iterations);
}

/* Solves as many columns from `first` on as go together, and returns how many. */
static int solve_group(solve_state *state, int64_t first)
{
    ritz_solver *solver = state->solver;
    ritz_context *ctx = solver->arena.ctx;
    const ritz_solver_options *options = &solver->options;
    int64_t limit = state->is_stopped ? 0 : get_multi_rhs_limit(solver);
    int count = (int)rz_min(limit ? rz_get_multi_rhs_count(solver) : 1, state->B.cols - first);
    rz_task tasks[RZ_MAX_RHS_COUNT];
    ritz_dense x[RZ_MAX_RHS_COUNT];
    for (int k = 0; k < count; k++) {
        ritz_dense b =
            stage_column(solver, rz_get_column(state->B, first + k), &solver->b[k], true);
        x[k] =
            stage_column(solver, rz_get_column(state->X, first + k), &solver->x[k], options->guess);
        tasks[k] = (rz_task){.b = b.data,
                             .x = x[k].data,
                             .column = first + k,
                             .tolerance = options->tolerance,
                             .absolute_tolerance = options->absolute_tolerance,
                             .max_iterations = options->max_iterations,
                             .has_guess = options->guess};
    }
    if (count > 1)
        state->is_stopped = rz_run_multi_rhs(solver, tasks, count, limit);
    for (int k = 0; k < count && !ctx->status; k++) {
        if (state->is_stopped)
            tasks[k].max_iterations = tasks[k].iteration_count;
        rz_outcome outcome = solve_with_projected_guess(solver, tasks[k]);
        rz_unstage_view(ctx, rz_get_column(state->X, first + k), x[k]);
        solver->max_single_rhs_iterations = rz_max(
            solver->max_single_rhs_iterations, outcome.iteration_count - tasks[k].iteration_count);
        record_outcome(state, first + k, outcome);
    }
    return count;
}

static void solve_columns(ritz_solver *solver, ritz_dense B, ritz_dense X, ritz_report *report)
{
    solve_state state = {.solver = solver, .B = B, .X = X, .report = report};
    for (int64_t j = 0; j < B.cols && solver->analysis.global.rows && !solver->arena.ctx->status;)
        j += solve_group(&state, j);
    report->reason = state.worst.reason;
    if (state.worst.reason)
        report_failure(&state);
    solver->selection.last_solve_iterations = report->iterations;
    if (!solver->selection.first_solve_iterations)
        solver->selection.first_solve_iterations = report->iterations;
}

static void report_configuration(ritz_solver *solver, ritz_report *report)
{
    report->method = solver->method;
    report->precond = solver->M ? solver->M->kind : solver->options.precond;
    memcpy(report->why, solver->selection.explanation, sizeof report->why);
    memcpy(report->phase_seconds, solver->phase_seconds, sizeof report->phase_seconds);
    memset(solver->phase_seconds, 0, sizeof solver->phase_seconds);
    rz_precond_report_levels(solver->M, report);
}

ritz_status ritz_solve(ritz_solver *solver, ritz_dense b, ritz_dense x, ritz_report *report)
{
    if (!solver)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = solver->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    ritz_report result = {.reason = RITZ_REASON_CONVERGED};
    double earlier_setup_seconds = solver->phase_seconds[RITZ_PHASE_SETUP];
    if (!validate_system(solver->A, b, x))
        rz_prepare_solver(solver);
    if (!ctx->status)
        solve_columns(solver, b, x, &result);
    if (rz_allreduce_status(ctx) && !result.reason)
        result.reason = RITZ_REASON_BREAKDOWN;
    result.setup_seconds = solver->phase_seconds[RITZ_PHASE_SETUP] - earlier_setup_seconds;
    report_configuration(solver, &result);
    bool is_resource_failure =
        ctx->status && ctx->status != RITZ_NOT_CONVERGED && ctx->status != RITZ_BAD_INPUT;
    if (rz_get_rank_count(ctx) > 1 && is_resource_failure)
        rz_reset_solver(solver);
    if (report)
        *report = result;
    return ctx->status;
}
