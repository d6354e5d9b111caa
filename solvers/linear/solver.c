/* Creating a solver, and adapting it to new values. */
#include "solvers/linear/solver.h"

#include "core/phase.h"
#include "solvers/analysis/arguments.h"
#include "solvers/linear/guess_projection.h"

#include <inttypes.h>

const char *ritz_reason_name(ritz_reason reason)
{
    static const char *const names[] = {[RITZ_REASON_CONVERGED] = "converged",
                                        [RITZ_REASON_STEP_LIMIT] = "step limit",
                                        [RITZ_REASON_STAGNATED] = "stagnated",
                                        [RITZ_REASON_INDEFINITE] = "indefinite",
                                        [RITZ_REASON_INCONSISTENT] = "inconsistent",
                                        [RITZ_REASON_BREAKDOWN] = "breakdown",
                                        [RITZ_REASON_STOPPED] = "stopped"};
    return (unsigned)reason < RZ_COUNT(names) ? names[reason] : NULL;
}

const char *ritz_phase_name(ritz_phase phase)
{
    static const char *const names[RITZ_PHASE_COUNT] = {[RITZ_PHASE_ANALYSIS] = "analysis",
                                                        [RITZ_PHASE_SETUP] = "setup",
                                                        [RITZ_PHASE_ITERATION] = "iteration",
                                                        [RITZ_PHASE_VERIFICATION] = "verification"};
    return (unsigned)phase < RZ_COUNT(names) ? names[phase] : NULL;
}

const rz_parameter *rz_get_solver_parameters(int index)
{
    rz_parameter_tables *const groups[] = {rz_get_precond_parameters, rz_get_method_parameters};
    const rz_parameter *const tables[] = {rz_selection_parameters, rz_machine_parameters};
    for (int g = 0; g < RZ_COUNT(groups); g++)
        for (int k = 0; groups[g](k); k++)
            if (index-- == 0)
                return groups[g](k);
    return index < RZ_COUNT(tables) ? tables[index] : NULL;
}

static void validate_precond_matrix(const ritz_operator *A, const ritz_solver_options *options)
{
    ritz_context *ctx = A->arena.ctx;
    const ritz_operator *P = options->precond_matrix;
    if (P && options->custom)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "give options.custom or options.precond_matrix, not both");
    if (P && (P->arena.ctx != ctx || P->info.type != A->info.type))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.precond_matrix must have the type and the context of A");
    if (P && P->info.rows != A->info.rows)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.precond_matrix has %" PRId64 " rows, but A has %" PRId64,
                     P->info.rows, A->info.rows);
}

static ritz_solver_options resolve_options(const ritz_operator *A, ritz_solver_options options,
                                           rz_parameters parameters)
{
    ritz_context *ctx = A->arena.ctx;
    rz_resolve_stopping_criteria(ctx, A->info.type, rz_allreduce_sum(ctx, A->info.rows),
                                 &options.tolerance, &options.max_iterations);
    if (!(options.absolute_tolerance >= 0 && isfinite(options.absolute_tolerance)))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.absolute_tolerance = %g is negative or not finite",
                     options.absolute_tolerance);
    if (!ritz_method_name(options.method))
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.method = %d is not a ritz_method",
                     (int)options.method);
    if (!ritz_precond_name(options.precond))
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.precond = %d is not a ritz_precond",
                     (int)options.precond);
    if (options.window < 0 || options.window > RZ_MAX_PROJECTION_SIZE)
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.window = %d is not from 0 to %d", options.window,
                     RZ_MAX_PROJECTION_SIZE);
    validate_precond_matrix(A, &options);
    if (options.custom && !options.precond)
        options.precond = RITZ_PRECOND_CUSTOM;
    double same[] = {options.tolerance,
                     options.absolute_tolerance,
                     (double)options.max_iterations,
                     options.method,
                     options.precond,
                     options.guess,
                     options.window,
                     options.custom_varies,
                     options.precond_matrix != NULL,
                     rz_hash_parameters(parameters),
                     (double)options.coordinates.cols,
                     (double)options.near_null_space.cols,
                     (double)options.null_space.cols};
    rz_validate_same_on_all_ranks(ctx, "the solver's options", same, RZ_COUNT(same));
    options.coordinates = options.near_null_space = options.null_space = (ritz_dense){0};
    options.parameters = NULL;
    return options;
}

/* This catches a mistake, such as a fixed boundary; the solve itself checks its solution. */
static void validate_null_space(ritz_solver *solver)
{
    ritz_context *ctx = solver->arena.ctx;
    rz_krylov_workspace *workspace = solver->workspace;
    for (int k = 0; k < solver->null_space.count && !ctx->status; k++) {
        double product =
            rz_measure_nullity(workspace, solver->null_space.vector[k], workspace->product)
                .product_norm;
        if (product > 1e-3)
            rz_set_error(ctx, RITZ_BAD_INPUT,
                         "a column v of null_space is not in A's null space: |A v| / |v| = %.2g "
                         "after scaling",
                         product);
    }
}

static void refresh_analyses(ritz_solver *solver)
{
    ritz_context *ctx = solver->arena.ctx;
    RZ_PHASE_SCOPE(ctx, "analysis", &solver->phase_seconds[RITZ_PHASE_ANALYSIS]);
    bool has_changed = rz_refresh_analysis(&solver->analysis, RZ_ALLOW_DIRICHLET_ROWS);
    if (has_changed)
        rz_discard_workspace(solver);
    if (solver->options.precond_matrix && !ctx->status) {
        has_changed = rz_refresh_analysis(&solver->separate_analysis, RZ_ALLOW_DIRICHLET_ROWS);
        rz_prefix_error(ctx, RITZ_BAD_INPUT, "options.precond_matrix");
    }
    solver->is_precond_outdated |= has_changed;
}

void rz_prepare_solver(ritz_solver *solver)
{
    ritz_context *ctx = solver->arena.ctx;
    ritz_operator *custom = solver->options.custom;
    refresh_analyses(solver);
    if (solver->M && solver->M->kind == RITZ_PRECOND_CUSTOM) {
        rz_operator_refresh(custom);
        solver->is_precond_outdated |= custom->version != solver->custom_version;
    }
    if (rz_allreduce_or(ctx, solver->is_precond_outdated || !solver->workspace))
        rz_select_configuration(solver);
}

static void initialize(ritz_solver *solver, ritz_operator *A, const ritz_solver_options *given)
{
    rz_arena *arena = &solver->arena;
    ritz_context *ctx = arena->ctx;
    solver->A = A;
    solver->options = resolve_options(A, *given, solver->parameters);
    solver->has_monitor = rz_allreduce_or(ctx, given->monitor);
    solver->has_default_limit = !rz_allreduce_or(ctx, given->max_iterations != 0);
    solver->analysis = rz_make_pending_analysis(A);
    solver->precond_analysis = &solver->analysis;
    if (given->precond_matrix && !ctx->status) {
        solver->separate_analysis = rz_make_pending_analysis(given->precond_matrix);
        solver->precond_analysis = &solver->separate_analysis;
    }
    refresh_analyses(solver);
    if (ctx->status)
        return;
    solver->near_null_space = rz_near_null_space_create(arena, solver->precond_analysis,
                                                        given->coordinates, given->near_null_space);
    solver->null_space = rz_null_basis_create(arena, &solver->analysis, given->null_space);
    rz_select_configuration(solver);
    validate_null_space(solver);
    if (given->window)
        solver->guess_projection =
            rz_guess_projection_create(arena, &solver->analysis, given->window);
}

ritz_status rz_solver_create(ritz_solver **created, ritz_operator *A,
                             const ritz_solver_options *options, rz_parameters parameters)
{
    ritz_context *ctx = A->arena.ctx;
    ritz_solver *solver = *created = rz_allocate_object(ctx, sizeof *solver);
    if (solver) {
        solver->parameters =
            options->parameters
                ? rz_parse_parameters(&solver->arena, options->parameters, rz_get_solver_parameters)
                : parameters;
        initialize(solver, A, options);
    }
    if (rz_allreduce_status(ctx)) {
        ritz_solver_destroy(solver);
        *created = NULL;
    }
    return ctx->status;
}

ritz_status ritz_solver_create(ritz_solver **created, ritz_operator *A,
                               const ritz_solver_options *options)
{
    if (created)
        *created = NULL;
    if (!created || !A)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(A->arena.ctx);
    rz_begin_call(A->arena.ctx);
    return rz_solver_create(created, A, options ? options : &(ritz_solver_options){0},
                            (rz_parameters){0});
}

void ritz_solver_destroy(ritz_solver *solver)
{
    if (!solver)
        return;
    rz_krylov_workspace_destroy(solver->workspace);
    rz_precond_destroy(solver->M);
    rz_analysis_destroy(&solver->analysis);
    rz_analysis_destroy(&solver->separate_analysis);
    rz_arena_free_all(&solver->arena);
}

const bool *ritz_solver_get_dirichlet_rows(const ritz_solver *solver)
{
    return solver ? (const bool *)solver->analysis.dirichlet_rows : NULL;
}
