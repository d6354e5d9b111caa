/* Each cycle solves A d = scale_factor (b - A x), with a factor that brings its numbers near 1.
 * x + d / scale_factor replaces x only if its recomputed residual is better. The exception is an
 * unfinished run of a method that minimizes the energy norm: it has reduced the error in that norm,
 * even where the residual has grown. */
#include "solvers/linear/refinement.h"

#include "core/phase.h"
#include "solvers/krylov/history.h"
#include "solvers/linear/dirichlet.h"
#include "solvers/linear/monitor.h"

#include <inttypes.h>

/* The ratio of diagonal entries that a single-precision preconditioner can represent. */
static const double MAX_SINGLE_DIAGONAL_RATIO = 1e40;

/* The direction of a run that diverged is a null-vector candidate up to this product_norm. */
static const double MAX_DIVERGED_PRODUCT_NORM = 0.1;

#define VERIFICATION_SCOPE(self)                \
    RZ_PHASE_SCOPE((self)->ctx, "verification", \
                   &(self)->solver->phase_seconds[RITZ_PHASE_VERIFICATION])

static void reject_non_finite(const rz_refinement *self, const char *name,
                              rz_residual_measurement measurement)
{
    int64_t base = self->solver->A->base;
    if (measurement.first_nonfinite_row >= 0)
        rz_set_error(self->ctx, RITZ_BAD_INPUT,
                     "%s is NaN or infinite at row %" PRId64 ", column %" PRId64, name,
                     measurement.first_nonfinite_row + base, self->task.column + base);
}

/* Leaves b - A x in workspace->direction. */
static rz_residual_measurement check_residual(const rz_refinement *self,
                                              const rz_krylov_workspace *workspace, const void *x)
{
    return rz_check_residual(&self->weights, self->task.b, x, workspace->direction);
}

static size_t get_vector_bytes(const rz_refinement *self)
{
    return self->solver->A->info.rows * ritz_type_size(self->solver->A->info.type);
}

static void store_x(rz_refinement *self)
{
    if (self->is_x_zero)
        rz_fill_bytes(self->ctx, self->task.x, 0, get_vector_bytes(self));
    self->is_x_zero = false;
}

/* Starts from the guess, unless it is so far off that rounding would leave nothing of it. */
static void select_start(rz_refinement *self, const rz_krylov_workspace *workspace)
{
    const rz_task *task = &self->task;
    rz_residual_measurement zero_measurement = self->best;
    self->is_x_zero = !task->has_guess;
    if (task->has_guess)
        reject_non_finite(self, "the starting guess", rz_measure_residual(&self->weights, task->x));
    if (workspace->analysis->dirichlet_rows) {
        store_x(self);
        rz_solve_dirichlet_rows(workspace, task->b, task->x);
        self->best = check_residual(self, workspace, task->x);
    } else if (task->has_guess) {
        self->best = check_residual(self, workspace, task->x);
        self->is_x_zero =
            !rz_is_guess_usable(self->best.norms, rz_get_epsilon(workspace->A->info.type));
    }
    if (self->is_x_zero)
        self->best = zero_measurement;
    self->residual = workspace->direction;
}

bool rz_begin_refinement(rz_refinement *self, ritz_solver *solver, rz_task task)
{
    *self = (rz_refinement){
        .solver = solver,
        .ctx = solver->arena.ctx,
        .task = task,
        .is_x_zero = true,
        .weights = {.analysis = &solver->analysis},
        .state = {.is_nonsingular = task.is_nonsingular, .iteration_count = task.iteration_count}};
    VERIFICATION_SCOPE(self);
    self->best = rz_initialize_residual_weights(&self->weights, task.b);
    reject_non_finite(self, "b", self->best);
    if (self->best.largest == 0)
        return false;
    /* weight.plain = 1 / |b| */
    self->task.tolerance =
        fmax(task.tolerance, task.absolute_tolerance * self->weights.weight.plain);
    select_start(self, solver->workspace);
    return true;
}

static double compute_tolerance_ratio(const rz_refinement *self, rz_residual_norms norms)
{
    return rz_compute_tolerance_ratio(norms, self->task.tolerance);
}

static bool is_acceptable(const rz_refinement *self)
{
    return compute_tolerance_ratio(self, self->best.norms) <= 1;
}

static bool is_finished(rz_refinement *self)
{
    rz_convergence_state *state = &self->state;
    if (!is_acceptable(self)) {
        state->polish_limit = 0;
        return false;
    }
    return rz_check_polishing(&state->polish_limit, state->iteration_count, self->best.norms.scaled,
                              self->task.tolerance);
}

/* Returns whether any residual is left. Rounding errors in penalty rows would hide the other rows
 * from the run, and those in Dirichlet rows would spoil its symmetry. */
static bool prepare_residual(rz_refinement *self, const rz_krylov_workspace *workspace)
{
    const rz_matrix_analysis *analysis = workspace->analysis;
    if (!self->residual && !self->is_x_zero)
        check_residual(self, workspace, self->task.x);
    self->residual = self->is_x_zero ? self->task.b : workspace->direction;
    if (self->is_x_zero || !(analysis->dirichlet_rows || rz_has_penalty_rows(analysis)))
        return true;
    rz_residual_measurement remainder =
        rz_drop_rounding_errors(&self->weights, self->task.b, workspace->direction);
    self->best.scale_factor = remainder.scale_factor;
    return remainder.largest > 0;
}

/* Penalty rows can be so large that a single-precision preconditioner sees nothing of the others. A
 * first run then solves those rows alone. */
static bool exceeds_single_range(const rz_krylov_workspace *workspace)
{
    const rz_diagonal *D = &workspace->analysis->diagonal;
    return workspace->fused.io.is_single && D->largest > MAX_SINGLE_DIAGONAL_RATIO * D->smallest;
}

static void set_targets(rz_refinement *self, const rz_krylov_workspace *workspace)
{
    double epsilon = rz_get_epsilon(workspace->A->info.type),
           scale_factor = self->best.scale_factor;
    double safety_factor = rz_get_safety_factor(self->cycle_count),
           tolerance = self->task.tolerance;
    rz_convergence_state *state = &self->state;
    state->max_iterations = self->task.max_iterations;
    state->weight = (rz_residual_norms){self->weights.weight.plain / scale_factor,
                                        self->weights.weight.scaled / scale_factor};
    state->target = (rz_residual_norms){safety_factor * tolerance, safety_factor * tolerance};
    state->floor = rz_compute_rounding_floor(self->best.norms, epsilon);
    if (self->is_x_zero && exceeds_single_range(workspace))
        state->floor.scaled = INFINITY;
    state->scaled_tolerance = safety_factor * rz_compute_scaled_tolerance(tolerance);
    state->pending = 0;
    state->history = workspace->history;
}

bool rz_prepare_run(rz_refinement *self, const rz_krylov_workspace *workspace)
{
    if (is_finished(self) || !prepare_residual(self, workspace))
        return false;
    set_targets(self, workspace);
    return true;
}

/* Iterates until the method stops or is abandoned. Returns true if the monitor requested a stop. */
static bool run_method(rz_refinement *self, rz_krylov_workspace *workspace)
{
    ritz_solver *solver = self->solver;
    RZ_PHASE_SCOPE(self->ctx, "iteration", &solver->phase_seconds[RITZ_PHASE_ITERATION]);
    rz_convergence_state *state = &self->state;
    int64_t first = state->iteration_count, batch_size = rz_get_monitor_batch_size(solver);
    bool is_stopped = false;
    do {
        int64_t reported = state->iteration_count;
        state->stop = RZ_RUNNING;
        state->pause_at = rz_min(rz_get_next_rate_check(solver, first, reported),
                                 batch_size ? reported + batch_size : INT64_MAX);
        rz_copy(self->ctx, workspace->convergence, state, sizeof *state);
        if (reported == first)
            workspace->method->start(workspace, self->residual, self->best.scale_factor);
        rz_loop_run(&workspace->loop);
        rz_copy(self->ctx, state, workspace->convergence, sizeof *state);
        state->stop = state->stop < 0 ? -state->stop : state->stop;
        is_stopped = rz_report_iterations(solver, state, self->task.column, reported);
    } while (state->stop == RZ_PAUSED && !is_stopped &&
             !rz_should_abandon_run(solver, first, state));
    if (rz_has_capability(workspace, RZ_RECORDS_LANCZOS) && !self->ctx->status)
        self->condition = fmax(self->condition, rz_estimate_condition(self->ctx, state, first));
    return is_stopped;
}

/* Keeps the run's correction if it improves x, and returns the improvement of the residual. */
static double apply_correction(rz_refinement *self, const rz_krylov_workspace *workspace,
                               bool is_unfinished)
{
    VERIFICATION_SCOPE(self);
    void *candidate = workspace->product;
    workspace->method->build_correction(workspace, &self->state, self->best.scale_factor,
                                        self->is_x_zero ? NULL : self->task.x, candidate);
    rz_residual_measurement measurement = check_residual(self, workspace, candidate);
    double improvement =
        rz_compute_improvement(self->best.norms, measurement.norms, self->task.tolerance);
    self->residual = NULL;
    if (self->state.stop == RZ_CONVERGED && !isfinite(measurement.norms.plain))
        self->state.stop = RZ_BREAKDOWN;
    bool has_less_error = is_unfinished && rz_has_capability(workspace, RZ_MINIMIZES_ENERGY_NORM) &&
                          !self->task.is_auxiliary && improvement > 0 && !is_acceptable(self);
    if (improvement > 1 || has_less_error) {
        rz_copy(self->ctx, self->task.x, candidate, get_vector_bytes(self));
        self->is_x_zero = false;
        self->residual = workspace->direction;
        self->best = measurement;
    }
    return improvement;
}

/* Copies a scratch vector to solver->null_candidate, and returns whether the scaled matrix reduces
 * its norm to this fraction. Overwrites workspace->product. */
static bool is_near_null_vector(const rz_refinement *self, rz_krylov_workspace *workspace,
                                const void *vector, double max_product_norm)
{
    ritz_solver *solver = self->solver;
    if (self->state.is_nonsingular)
        return false;
    if (!solver->null_candidate)
        solver->null_candidate = rz_arena_allocate(&solver->arena, 1, get_vector_bytes(self));
    rz_export_vector(workspace, vector, solver->null_candidate);
    return rz_measure_nullity(workspace, solver->null_candidate, workspace->product).product_norm <=
           max_product_norm;
}

static ritz_reason convert_stop_reason(rz_stop_reason stop)
{
    return stop == RZ_INDEFINITE  ? RITZ_REASON_INDEFINITE
           : stop == RZ_BREAKDOWN ? RITZ_REASON_BREAKDOWN
                                  : RITZ_REASON_STAGNATED;
}

/* Returns a zero reason if another cycle may follow. A null vector shows in the direction when a
 * run diverges, or in a huge correction when b is hardly anything else. */
static rz_refinement_stop run_cycle(rz_refinement *self, rz_krylov_workspace *workspace)
{
    double sqrt_epsilon = sqrt(rz_get_epsilon(workspace->A->info.type));
    bool is_stopped = run_method(self, workspace);
    rz_stop_reason stop = self->state.stop;
    bool is_singular =
        (stop == RZ_SINGULAR || stop == RZ_INDEFINITE) &&
        is_near_null_vector(self, workspace, workspace->direction,
                            stop == RZ_SINGULAR ? MAX_DIVERGED_PRODUCT_NORM : sqrt_epsilon);
    double improvement = apply_correction(
        self, workspace, stop == RZ_ITERATION_LIMIT || (stop == RZ_PAUSED && is_stopped));
    stop = self->state.stop;
    self->cycle_count++;
    if (is_stopped)
        return (rz_refinement_stop){.reason = RITZ_REASON_STOPPED};
    if (stop == RZ_ITERATION_LIMIT ||
        ((stop == RZ_CONVERGED || stop == RZ_BREAKDOWN) && improvement > RZ_MIN_IMPROVEMENT))
        return (rz_refinement_stop){0};
    if (is_acceptable(self) || (stop == RZ_INDEFINITE && self->task.keeps_method))
        return (rz_refinement_stop){.reason = convert_stop_reason(stop)};
    if (is_singular || (stop != RZ_PAUSED &&
                        is_near_null_vector(self, workspace, workspace->correction, sqrt_epsilon)))
        return (rz_refinement_stop){.reason = RITZ_REASON_INCONSISTENT};
    self->residual = NULL;
    return (rz_refinement_stop){.reason = convert_stop_reason(stop), .method_failure = stop};
}

rz_refinement_stop rz_refine(rz_refinement *self, rz_krylov_workspace *workspace)
{
    rz_refinement_stop stop = {0};
    while (!stop.reason && !self->ctx->status && !is_finished(self)) {
        if (self->state.iteration_count >= self->task.max_iterations)
            stop.reason = RITZ_REASON_STEP_LIMIT;
        else if (rz_prepare_run(self, workspace))
            stop = run_cycle(self, workspace);
        else
            stop.reason = RITZ_REASON_STAGNATED;
    }
    return stop;
}

bool rz_verify_solution(rz_refinement *self, const rz_krylov_workspace *workspace,
                        ritz_reason *reason)
{
    VERIFICATION_SCOPE(self);
    bool was_acceptable = is_acceptable(self);
    if (self->ctx->status || self->is_x_zero || self->task.is_auxiliary ||
        !rz_account_for_rounding(&self->weights, self->best, self->task.tolerance, self->task.x,
                                 workspace->product, workspace->direction))
        return false;
    self->best = check_residual(self, workspace, self->task.x);
    self->residual = workspace->direction;
    self->cycle_count = 0;
    if (!was_acceptable || is_acceptable(self) || *reason == RITZ_REASON_STOPPED)
        return false;
    *reason = RITZ_REASON_STAGNATED;
    return compute_tolerance_ratio(self, self->weights.callback_rounding) <= 1;
}

rz_outcome rz_finish_refinement(rz_refinement *self, ritz_reason reason)
{
    store_x(self);
    return (rz_outcome){.reason = is_acceptable(self) ? RITZ_REASON_CONVERGED : reason,
                        .iteration_count = self->state.iteration_count,
                        .norms = self->best.norms,
                        .condition = self->condition};
}
