#include "solvers/linear/monitor.h"

#include "solvers/krylov/history.h"

enum { MAX_BATCH_SIZE = 256 };

/* A batch takes some tens of milliseconds. */
int64_t rz_get_monitor_batch_size(const ritz_solver *solver)
{
    const rz_global_sizes *sizes = &solver->analysis.global;
    int64_t work =
        (solver->arena.ctx->gpu ? 4000000000 : 40000000) / (solver->workspace->fused.inner ? 4 : 1);
    int64_t size = work / (sizes->nonzero_count + 8 * sizes->rows);
    return solver->has_monitor ? rz_max(1, rz_min(size, MAX_BATCH_SIZE)) : 0;
}

bool rz_report_iterations(const ritz_solver *solver, const rz_convergence_state *state,
                          int64_t column, int64_t first)
{
    ritz_context *ctx = solver->arena.ctx;
    const ritz_solver_options *options = &solver->options;
    rz_iteration_record records[MAX_BATCH_SIZE];
    bool stop = false;
    if (options->monitor)
        rz_read_history(ctx, state->history, first, state->iteration_count, records);
    for (int64_t k = first; options->monitor && k < state->iteration_count && !ctx->status; k++) {
        ritz_progress progress = {
            .column = column, .iterations = k + 1, .residual = records[k - first].residual};
        stop |= options->monitor(&progress, options->user);
    }
    return solver->has_monitor && rz_allreduce_or(ctx, stop);
}
