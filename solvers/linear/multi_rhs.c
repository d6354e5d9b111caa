#include "solvers/linear/multi_rhs.h"

#include "core/phase.h"
#include "solvers/krylov/history.h"
#include "solvers/linear/monitor.h"
#include "solvers/linear/refinement.h"

/* The columns that take part in a run. */
typedef struct {
    ritz_solver *solver;
    const rz_multi_rhs_ops *ops;
    int count;
    rz_task *tasks[RZ_MAX_RHS_COUNT];
    double scale_factors[RZ_MAX_RHS_COUNT];
    rz_convergence_state states[RZ_MAX_RHS_COUNT];
} column_group;

/* Penalty rows need several runs, and the projections work on one column at a time. */
int rz_get_multi_rhs_count(const ritz_solver *solver)
{
    const rz_multi_rhs_ops *ops = solver->workspace->method->multi_rhs;
    if (!ops || solver->null_space.count || solver->guess_projection ||
        rz_has_penalty_rows(&solver->analysis))
        return 1;
    return ops->get_max_count(solver->workspace);
}

/* Stores the task's starting x, and adds the task to the group unless that x needs no run. */
static void add_column(column_group *group, rz_task *task, int64_t max_iterations)
{
    rz_krylov_workspace *workspace = group->solver->workspace;
    rz_refinement refinement;
    bool needs_run = rz_begin_refinement(&refinement, group->solver, *task) &&
                     rz_prepare_run(&refinement, workspace);
    rz_finish_refinement(&refinement, RITZ_REASON_CONVERGED);
    task->has_guess = true;
    if (!needs_run)
        return;
    int k = group->count++;
    group->tasks[k] = task;
    group->scale_factors[k] = refinement.best.scale_factor;
    group->states[k] = refinement.state;
    group->states[k].max_iterations = max_iterations;
    group->ops->start(workspace, k, refinement.residual, refinement.best.scale_factor);
}

/* Iterates until every column has stopped. Returns true if the monitor requested a stop. */
static bool run_group(column_group *group)
{
    ritz_solver *solver = group->solver;
    ritz_context *ctx = solver->arena.ctx;
    RZ_PHASE_SCOPE(ctx, "iteration", &solver->phase_seconds[RITZ_PHASE_ITERATION]);
    int64_t batch_size = rz_ceil_div(rz_get_monitor_batch_size(solver), group->count);
    bool is_paused = true, is_stopped = false;
    while (is_paused && !is_stopped && !ctx->status) {
        int64_t reported[RZ_MAX_RHS_COUNT] = {0};
        for (int k = 0; k < group->count; k++) {
            rz_convergence_state *state = &group->states[k];
            reported[k] = state->iteration_count;
            state->stop = state->stop == RZ_PAUSED ? RZ_RUNNING : state->stop;
            state->pause_at = batch_size ? state->iteration_count + batch_size : INT64_MAX;
        }
        group->ops->run(solver->workspace, group->states, group->count);
        is_paused = false;
        for (int k = 0; k < group->count; k++) {
            is_stopped |= rz_report_iterations(solver, &group->states[k], group->tasks[k]->column,
                                               reported[k]);
            is_paused |= group->states[k].stop == RZ_PAUSED;
        }
    }
    return is_stopped;
}

static void finish_column(column_group *group, int k)
{
    rz_krylov_workspace *workspace = group->solver->workspace;
    const rz_convergence_state *state = &group->states[k];
    rz_task *task = group->tasks[k];
    task->iteration_count = state->iteration_count;
    if (state->stop == RZ_BREAKDOWN || workspace->arena.ctx->status)
        return;
    group->ops->add_correction(workspace, k, state, group->scale_factors[k], task->x);
    if (rz_has_capability(workspace, RZ_RECORDS_LANCZOS))
        task->condition = rz_estimate_condition(workspace->arena.ctx, state, 0);
}

bool rz_run_multi_rhs(ritz_solver *solver, rz_task *tasks, int count, int64_t max_iterations)
{
    column_group group = {.solver = solver, .ops = solver->workspace->method->multi_rhs};
    if (solver->arena.ctx->status || !group.ops->reserve(solver->workspace, count))
        return false;
    for (int k = 0; k < count; k++)
        add_column(&group, &tasks[k], max_iterations);
    bool is_stopped = group.count && run_group(&group);
    for (int k = 0; k < group.count; k++)
        finish_column(&group, k);
    return is_stopped;
}
