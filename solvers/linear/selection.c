/* A solve starts with Jacobi, which has no setup cost. Its convergence rate is checked whenever its
 * iteration count has doubled. It changes to AMG once the estimated cost of the remaining
 * iterations exceeds that of AMG, improves AMG while that converges slowly, and changes back if AMG
 * stays slower. Later solves keep the choice. */
#include "solvers/linear/selection.h"

#include "core/phase.h"
#include "solvers/linear/cost_model.h"
#include "solvers/linear/guess_projection.h"
#include "solvers/linear/solver.h"

#include <stdarg.h>
#include <stdio.h>

#define REAL(...) RZ_REAL_PARAMETER("auto", rz_selection_settings, __VA_ARGS__)
#define INTEGER(member, value) \
    RZ_INTEGER_PARAMETER("auto", rz_selection_settings, member, value, 1, INT32_MAX)

const rz_parameter rz_selection_parameters[] = {
    {INTEGER(first_check, 16), "Jacobi iterations before the first check of the convergence rate."},
    {INTEGER(first_check_if_large, 4),
     "The same for a large matrix, where an iteration costs more than a check."},
    {INTEGER(large_nonzero_count, 10000000), "Nonzeros from which a matrix is large."},
    {INTEGER(min_remaining_iterations, 45),
     "Jacobi is kept if it needs no more iterations than this."},
    {INTEGER(trial_iterations, 64), "Iterations after which a preconditioner on trial is checked."},
    {INTEGER(first_improvement_check, 32),
     "AMG iterations before the first check of whether to improve the hierarchy."},
    {INTEGER(next_improvement_check, 16), "The same after an improvement."},
    {INTEGER(min_trial_rows, 50000),
     "Rows from which AMG is tried on a matrix that is not known to suit it."},
    {REAL(min_zero_sum_fraction, 0.6, 0, 1),
     "A matrix suits AMG if this fraction of its rows sum to zero."},
    {REAL(max_iteration_growth, 1.5, 1, 1e9), "New values rebuild AMG, rather than update it, once "
                                              "iteration counts have grown by this factor."},
    {REAL(max_unpreconditioned_ratio, 1e6, 1, 1e300),
     "A callback whose estimated row norms span at most this ratio starts without a "
     "preconditioner."},
    {REAL(iteration_growth_offset, 2, 0, 1e9),
     "Iterations allowed beyond auto.max_iteration_growth."},
    {INTEGER(mesh_row_length_factor, 16), "A matrix counts as a mesh if no row is longer than this "
                                          "multiple of the mean, plus the offset."},
    {INTEGER(mesh_row_length_offset, 64), "That offset, in nonzeros."},
    {REAL(max_extrapolation, 8, 0, 1e9),
     "On a mesh, the convergence rate predicts at most this multiple of the iterations so far."},
    {REAL(max_extrapolation_non_mesh, 4, 0, 1e9),
     "The same for other matrices, whose convergence often accelerates."},
    {REAL(trial_spent_ratio, 2, 0, 1e9),
     "An AMG trial needs the iterations so far to have cost this multiple of an AMG solve."},
    {REAL(block_trial_spent_ratio, 0.25, 0, 1e9),
     "The same for a matrix of dense blocks, which probably is a system of PDEs."},
    {REAL(trial_remaining_ratio, 4, 0, 1e9),
     "The estimated remaining iterations must cost this multiple."},
    {INTEGER(multi_rhs_iteration_factor, 2),
     "While the preconditioner may change, a run of several right-hand sides is limited to this "
     "multiple of the iterations of a single one."},
    {0}};

__attribute__((format(printf, 2, 3))) static void explain(ritz_solver *solver, const char *format,
                                                          ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(solver->selection.explanation, sizeof solver->selection.explanation, format,
              arguments);
    va_end(arguments);
}

static void discard_preconditioner(ritz_solver *solver)
{
    rz_precond_destroy(solver->M);
    solver->M = NULL;
}

void rz_discard_workspace(ritz_solver *solver)
{
    rz_krylov_workspace_destroy(solver->workspace);
    solver->workspace = NULL;
}

void rz_reset_solver(ritz_solver *solver)
{
    rz_discard_workspace(solver);
    discard_preconditioner(solver);
    if (solver->guess_projection)
        rz_guess_projection_clear(solver->guess_projection);
}

static void prepare_preconditioner(ritz_solver *solver, ritz_precond kind)
{
    rz_selection_state *state = &solver->selection;
    const ritz_solver_options *options = &solver->options;
    bool is_outdated = rz_allreduce_or(solver->arena.ctx, solver->is_precond_outdated);
    bool has_degraded =
        (double)state->last_solve_iterations >
        state->settings.max_iteration_growth * (double)state->first_solve_iterations +
            state->settings.iteration_growth_offset;
    if (solver->M && (solver->M->kind != kind ||
                      (is_outdated && (has_degraded || !solver->M->can_update_values))))
        discard_preconditioner(solver);
    if (!solver->M) {
        rz_precond_request request = {.kind = kind,
                                      .parameters = solver->parameters,
                                      .near_null_space = solver->near_null_space,
                                      .custom = options->custom,
                                      .custom_varies = options->custom_varies};
        solver->M = rz_precond_create(solver->precond_analysis, &request);
        state->first_solve_iterations = state->last_solve_iterations = 0;
        state->improvement_count = 0;
    } else if (is_outdated) {
        solver->M->ops->update_values(solver->M);
    }
    solver->is_precond_outdated = false;
    solver->custom_version = options->custom ? options->custom->version : 0;
}

static void build_configuration(ritz_solver *solver, ritz_method method, ritz_precond kind)
{
    ritz_context *ctx = solver->arena.ctx;
    RZ_PHASE_SCOPE(ctx, "setup", &solver->phase_seconds[RITZ_PHASE_SETUP]);
    rz_discard_workspace(solver);
    prepare_preconditioner(solver, kind);
    solver->method = method;
    if (!ctx->status)
        solver->workspace = rz_krylov_workspace_create(rz_get_method(method), &solver->analysis,
                                                       solver->M, solver->parameters);
    if (rz_allreduce_status(ctx)) {
        rz_discard_workspace(solver);
        discard_preconditioner(solver);
    }
}

static void configure(ritz_solver *solver, ritz_method method, ritz_precond kind)
{
    ritz_context *ctx = solver->arena.ctx;
    bool may_fall_back =
        !rz_allreduce_status(ctx) && !solver->options.precond && kind != RITZ_PRECOND_JACOBI;
    build_configuration(solver, method, kind);
    if (may_fall_back && rz_clear_error(ctx, RITZ_OUT_OF_MEMORY)) {
        solver->selection.is_final = true;
        explain(solver, "Jacobi: %s did not fit in memory", ritz_precond_name(kind));
        build_configuration(solver, method, RITZ_PRECOND_JACOBI);
    }
}

/* Unequal row norms can come from a low-rank term, which costs an unpreconditioned method a few
 * iterations and Jacobi hundreds. So an estimated diagonal of moderate range is not used at once.
 */
static bool should_start_unpreconditioned(const ritz_solver *solver)
{
    const rz_diagonal *D = &solver->precond_analysis->diagonal;
    return !solver->options.precond && D->is_estimated && D->largest > D->smallest &&
           D->largest <= solver->selection.settings.max_unpreconditioned_ratio * D->smallest;
}

/* Whether the solver made that start, and has not yet changed to Jacobi. */
static bool is_unpreconditioned_trial(const ritz_solver *solver)
{
    return !solver->options.precond && solver->M->kind == RITZ_PRECOND_NONE;
}

static const char *get_initial_explanation(const ritz_solver *solver, ritz_method method)
{
    if (solver->options.precond)
        return "as requested";
    if (solver->selection.is_final)
        return "Jacobi: a callback has no entries to build a preconditioner from";
    if (!(rz_get_method(method)->capabilities & RZ_MINIMIZES_ENERGY_NORM))
        return "Jacobi: the cost model does not cover this method";
    return "Jacobi: estimated cost of the remaining iterations is below the AMG setup cost";
}

void rz_select_configuration(ritz_solver *solver)
{
    const ritz_solver_options *options = &solver->options;
    rz_selection_state *state = &solver->selection;
    ritz_method method =
        options->method ? options->method : rz_find_method(solver->analysis.matrix_class);
    if (solver->M && solver->method == method && !is_unpreconditioned_trial(solver)) {
        configure(solver, method, solver->M->kind);
        return;
    }
    rz_load_parameters(solver->parameters, rz_selection_parameters, &state->settings);
    state->machine = rz_load_machine_model(solver->parameters);
    state->is_final = options->precond || !rz_has_entries(solver->precond_analysis->A);
    state->jacobi_iterations = -1;
    const char *indefiniteness = rz_explain_indefiniteness(&solver->analysis.diagonal);
    ritz_precond kind = options->precond ? options->precond : RITZ_PRECOND_JACOBI;
    if (should_start_unpreconditioned(solver)) {
        explain(solver, "no preconditioner: the callback's row scale is only an estimate");
        kind = RITZ_PRECOND_NONE;
    } else if (indefiniteness && !options->method) {
        explain(solver, "%s: %s", rz_get_method(method)->display_name, indefiniteness);
    } else {
        explain(solver, "%s", get_initial_explanation(solver, method));
    }
    configure(solver, method, kind);
}

/* The cost model describes a method that minimizes the energy norm. */
static bool is_checking_rates(const ritz_solver *solver)
{
    return is_unpreconditioned_trial(solver) ||
           (!solver->selection.is_final &&
            rz_has_capability(solver->workspace, RZ_MINIMIZES_ENERGY_NORM));
}

double rz_get_improvement_threshold(const ritz_solver *solver)
{
    bool may_improve = !solver->selection.has_failed_improvement &&
                       rz_has_capability(solver->workspace, RZ_MINIMIZES_ENERGY_NORM);
    return may_improve ? solver->M->improvement_threshold : INFINITY;
}

/* The iterations of a run before its first check, which later checks double. */
static int64_t get_first_check(const ritz_solver *solver)
{
    const rz_selection_settings *settings = &solver->selection.settings;
    if (isfinite(rz_get_improvement_threshold(solver)))
        return solver->selection.improvement_count ? settings->next_improvement_check
                                                   : settings->first_improvement_check;
    if (!is_checking_rates(solver))
        return 0;
    if (solver->M->kind != RITZ_PRECOND_JACOBI)
        return settings->trial_iterations;
    bool is_large = solver->precond_analysis->global.nonzero_count >= settings->large_nonzero_count;
    return is_large ? settings->first_check_if_large : settings->first_check;
}

int64_t rz_get_next_rate_check(const ritz_solver *solver, int64_t first, int64_t iteration_count)
{
    int64_t interval = get_first_check(solver);
    if (!interval)
        return INT64_MAX;
    while (first + interval <= iteration_count)
        interval *= 2;
    return first + interval;
}

static bool request_change(ritz_solver *solver, ritz_precond kind, bool is_final)
{
    solver->selection.next = kind;
    solver->selection.is_final = is_final;
    return true;
}

/* Whether the matrix is known to suit AMG, and the remaining Jacobi iterations would cost more. */
static bool is_amg_cheaper(ritz_solver *solver, double amg_cost, double spent, double remaining)
{
    rz_selection_state *state = &solver->selection;
    const rz_selection_settings *settings = &state->settings;
    const rz_global_sizes *sizes = &solver->precond_analysis->global;
    if (remaining <= settings->min_remaining_iterations)
        return false;
    if (state->jacobi_iterations < 0)
        state->jacobi_iterations = rz_estimate_jacobi_iterations(
            solver->precond_analysis, &state->machine, settings->min_zero_sum_fraction);
    bool is_mesh = sizes->max_row_length <=
                   settings->mesh_row_length_offset +
                       settings->mesh_row_length_factor * sizes->nonzero_count / sizes->rows;
    if (!is_mesh)
        return state->jacobi_iterations > 0 &&
               fmin(remaining, settings->max_extrapolation_non_mesh * spent) > amg_cost;
    return (state->jacobi_iterations > 0 || solver->near_null_space.count) &&
           fmax(state->jacobi_iterations - spent,
                fmin(remaining, settings->max_extrapolation * spent)) > amg_cost;
}

/* The residual may stall at first, and the condition number may come from a few eigenvalues. So
 * both estimates of the remaining iterations must exceed the threshold. */
static bool should_improve(const ritz_solver *solver, int64_t first,
                           const rz_convergence_state *convergence, double remaining)
{
    double threshold = rz_get_improvement_threshold(solver);
    return remaining > threshold &&
           rz_bound_remaining_iterations(solver->arena.ctx, first, convergence) > threshold;
}

/* The first trial on a block matrix. Jacobi's remaining iterations are underestimated so early. */
static bool is_early_trial(const ritz_solver *solver)
{
    return solver->precond_analysis->global.block > 1 && !solver->selection.has_reverted;
}

/* Returns whether AMG, which is on trial, must be improved or replaced. */
static bool end_trial(ritz_solver *solver, double iteration_cost, double remaining)
{
    rz_selection_state *state = &solver->selection;
    double cost_factor = state->improvement_count ? state->machine.amg_improved_cycle_factor : 1;
    if (cost_factor * iteration_cost * remaining <= state->previous_cost) {
        state->is_final = true;
        return false;
    }
    if (remaining > rz_get_improvement_threshold(solver))
        return request_change(solver, RITZ_PRECOND_AMG, false);
    bool is_final = !is_early_trial(solver);
    state->has_reverted = true;
    explain(solver, "%s again: AMG converged more slowly", ritz_precond_name(state->previous));
    return request_change(solver, state->previous, is_final);
}

bool rz_should_abandon_run(ritz_solver *solver, int64_t first,
                           const rz_convergence_state *convergence)
{
    if (convergence->iteration_count !=
        rz_get_next_rate_check(solver, first, convergence->iteration_count - 1))
        return false;
    rz_selection_state *state = &solver->selection;
    ritz_precond kind = solver->M->kind;
    double spent = (double)(convergence->iteration_count - first);
    double remaining = rz_estimate_remaining_iterations(solver->arena.ctx, first, convergence);
    if (is_unpreconditioned_trial(solver)) {
        if (spent == state->settings.trial_iterations && remaining <= spent)
            return false;
        explain(solver, "Jacobi on the estimated row scale: convergence without it was slow");
        return request_change(solver, RITZ_PRECOND_JACOBI, true);
    }
    if (should_improve(solver, first, convergence, remaining))
        return request_change(solver, kind, state->is_final);
    if (!is_checking_rates(solver))
        return false;
    rz_cost amg = rz_estimate_amg_cost(solver->precond_analysis, &state->machine,
                                       solver->near_null_space.count);
    if (kind == RITZ_PRECOND_AMG)
        return spent >= state->settings.trial_iterations &&
               end_trial(solver, amg.iteration, remaining);
    double amg_cost = amg.setup + amg.iteration_count * amg.iteration;
    if (is_amg_cheaper(solver, amg_cost, spent, remaining)) {
        explain(solver,
                "AMG: after %.0f Jacobi iterations, the estimated cost of the rest exceeded that "
                "of AMG",
                spent);
        return request_change(solver, RITZ_PRECOND_AMG, true);
    }
    double spent_ratio = is_early_trial(solver) ? state->settings.block_trial_spent_ratio
                                                : state->settings.trial_spent_ratio;
    if (solver->analysis.global.rows < state->settings.min_trial_rows ||
        spent <= spent_ratio * amg_cost ||
        remaining <= state->settings.trial_remaining_ratio * amg_cost)
        return false;
    state->previous = kind;
    state->previous_cost = remaining;
    explain(solver, "AMG: %s converged slowly", ritz_precond_name(kind));
    return request_change(solver, RITZ_PRECOND_AMG, false);
}

/* The next configure() builds the preconditioner as it was at first. */
static void undo_improvements(ritz_solver *solver)
{
    solver->selection.has_failed_improvement = true;
    explain(solver, "AMG: an improved hierarchy did not fit in memory or broke down");
    rz_discard_workspace(solver);
    discard_preconditioner(solver);
}

static void improve_preconditioner(ritz_solver *solver)
{
    ritz_context *ctx = solver->arena.ctx;
    RZ_PHASE_SCOPE(ctx, "setup", &solver->phase_seconds[RITZ_PHASE_SETUP]);
    rz_discard_workspace(solver);
    solver->M->ops->improve(solver->M);
    explain(solver, "AMG: convergence was slow, so this is improved hierarchy %d",
            ++solver->selection.improvement_count);

    /* Test vectors overflow if rounding has made the hierarchy indefinite. */
    if (rz_allreduce_status(ctx) &&
        (rz_clear_error(ctx, RITZ_OUT_OF_MEMORY) || rz_clear_error(ctx, RITZ_BAD_INPUT)))
        undo_improvements(solver);
}

bool rz_select_fallback(ritz_solver *solver, rz_stop_reason stop)
{
    const rz_method_ops *current = solver->workspace->method;
    ritz_method method = solver->method;
    ritz_precond kind = solver->M->kind;
    if (stop == RZ_PAUSED && solver->selection.next == kind) {
        improve_preconditioner(solver);
    } else if (stop == RZ_PAUSED) {
        kind = solver->selection.next;
    } else if (stop == RZ_BREAKDOWN && solver->selection.improvement_count) {
        undo_improvements(solver);
    } else if (stop == RZ_CONVERGED && is_unpreconditioned_trial(solver)) {
        explain(solver, "Jacobi on the estimated row scale: the solve stagnated without it");
        kind = RITZ_PRECOND_JACOBI;
    } else if (stop == RZ_BREAKDOWN && !solver->options.precond && kind != RITZ_PRECOND_JACOBI) {
        explain(solver, "Jacobi: %s broke down", ritz_precond_name(kind));
        solver->selection.is_final = true;
        kind = RITZ_PRECOND_JACOBI;
    } else if ((stop == RZ_INDEFINITE || stop == RZ_SINGULAR) && !solver->options.method &&
               !(current->matrix_classes & RZ_INDEFINITE_HERMITIAN)) {
        method = rz_find_method(RZ_INDEFINITE_HERMITIAN);
        explain(solver, "%s: %s %s", rz_get_method(method)->display_name, current->display_name,
                stop == RZ_INDEFINITE ? "found the matrix indefinite" : "diverged");
    } else {
        return false;
    }
    configure(solver, method, kind);
    return !solver->arena.ctx->status;
}
