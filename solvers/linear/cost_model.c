#include "solvers/linear/cost_model.h"

#include "solvers/krylov/history.h"

/* The time of dependent kernels and passes over the matrix and vectors, in Jacobi-CG iterations. */
static double compute_relative_cost(const rz_matrix_analysis *analysis,
                                    const rz_machine_model *machine, double kernel_count,
                                    double pass_count)
{
    const ritz_context *ctx = analysis->arena.ctx;
    double size = (double)ritz_type_size(analysis->A->info.type);
    double bytes = (double)analysis->global.nonzero_count * (size + 4) / 2 +
                   11 * size * (double)analysis->global.rows;
    double pass = bytes / rz_get_rank_count(ctx);
    double latency = ctx->gpu ? machine->gpu_latency_bytes : machine->cpu_latency_bytes;
    return (kernel_count * latency + pass_count * pass) /
           (machine->jacobi_kernels * latency + pass);
}

rz_cost rz_estimate_amg_cost(const rz_matrix_analysis *analysis, const rz_machine_model *machine,
                             bool has_near_null_space)
{
    return (rz_cost){.setup = compute_relative_cost(analysis, machine, machine->amg_setup_kernels,
                                                    machine->amg_setup_passes),
                     .iteration = compute_relative_cost(
                         analysis, machine, machine->amg_cycle_kernels, machine->amg_cycle_passes),
                     .iteration_count = has_near_null_space ? machine->amg_hinted_iterations
                                        : analysis->global.block > 1
                                            ? machine->amg_block_iterations
                                            : machine->amg_scalar_iterations};
}

double rz_estimate_remaining_iterations(ritz_context *ctx, int64_t first,
                                        const rz_convergence_state *state)
{
    enum { MAX_RECORDS = 512 };
    rz_iteration_record records[MAX_RECORDS];
    int count = (int)rz_min(state->iteration_count - first, MAX_RECORDS), half = count / 2;
    rz_read_history(ctx, state->history, state->iteration_count - count, state->iteration_count,
                    records);
    double earlier = INFINITY, later = INFINITY; /* the residual is not monotone; its minimum is */
    for (int k = 0; k < count; k++) {
        later = fmin(later, records[k].residual);
        earlier = k < half ? later : earlier;
    }
    double remaining_reduction = fmax(log(later / state->target.plain), 0);
    return later < earlier ? remaining_reduction / log(earlier / later) * (count - half) : INFINITY;
}

/* CG reduces the error by a factor of e in at most sqrt(condition) / 2 iterations. */
double rz_bound_remaining_iterations(ritz_context *ctx, int64_t first,
                                     const rz_convergence_state *state)
{
    rz_iteration_record last;
    rz_read_history(ctx, state->history, state->iteration_count - 1, state->iteration_count, &last);
    return sqrt(rz_estimate_condition(ctx, state, first)) / 2 *
           log(last.residual / state->target.plain);
}

/* CG needs a few iterations for each edge on the path from the interior to the nearest fixed
 * boundary. That path is at least as long as in a cube, and longer where few rows are on a
 * boundary. */
double rz_estimate_jacobi_iterations(const rz_matrix_analysis *analysis,
                                     const rz_machine_model *machine, double min_zero_sum_fraction)
{
    double rows = (double)analysis->global.rows, interior = rz_compute_zero_sum_fraction(analysis);
    if (interior < min_zero_sum_fraction)
        return 0;
    double side = fmax(cbrt(rows), fmin(5 / (1 - interior), 2 * sqrt(rows)));
    return machine->jacobi_iterations_per_node * side * analysis->global.block;
}
