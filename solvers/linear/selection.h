/* The choice of a solver's method and preconditioner, where the caller leaves it open. */
#ifndef RZ_LINEAR_SELECTION_H
#define RZ_LINEAR_SELECTION_H

#include "core/machine_model.h"
#include "solvers/krylov/workspace.h"

typedef struct {
    int first_check, first_check_if_large, large_nonzero_count;
    int min_remaining_iterations, trial_iterations, first_improvement_check, next_improvement_check,
        min_trial_rows;
    double max_iteration_growth, max_unpreconditioned_ratio, min_zero_sum_fraction;
    int mesh_row_length_offset, mesh_row_length_factor, multi_rhs_iteration_factor;
    double iteration_growth_offset, max_extrapolation, max_extrapolation_non_mesh;
    double trial_spent_ratio, block_trial_spent_ratio, trial_remaining_ratio;
} rz_selection_settings;

extern const rz_parameter rz_selection_parameters[];

typedef struct {
    rz_selection_settings settings;
    rz_machine_model machine;
    char explanation[sizeof((ritz_report *)0)->why];
    bool is_final;            /* convergence rates are no longer checked */
    double jacobi_iterations; /* an estimate from the matrix; negative until it is needed */
    ritz_precond next;        /* for a run that was abandoned; the same kind to improve M */
    ritz_precond previous;    /* that AMG on trial replaced, and its estimated remaining cost */
    double previous_cost;
    bool has_reverted;                                     /* from AMG on trial */
    int improvement_count;                                 /* of M */
    bool has_failed_improvement;                           /* no more are tried */
    int64_t first_solve_iterations, last_solve_iterations; /* with M as it was last built */
} rz_selection_state;

/* Builds the first preconditioner and workspace, or renews them for new values. */
void rz_select_configuration(ritz_solver *solver);

void rz_discard_workspace(ritz_solver *solver);

/* Discards all that solves have built, which a failure may have left different on the ranks. */
void rz_reset_solver(ritz_solver *solver);

/* The remaining iterations above which a run is abandoned to improve the preconditioner. */
double rz_get_improvement_threshold(const ritz_solver *solver);

/* The iteration count at which rz_should_abandon_run() next needs to see a run that began at
 * `first`. */
int64_t rz_get_next_rate_check(const ritz_solver *solver, int64_t first, int64_t iteration_count);

/* Whether a paused run, which began at iteration `first`, is slow enough to change preconditioner.
 */
bool rz_should_abandon_run(ritz_solver *solver, int64_t first, const rz_convergence_state *state);

/* Replaces the configuration of a run that failed, if another may do better, and returns whether it
 * did. RZ_CONVERGED stands for a run that did not improve x, and RZ_PAUSED for an abandoned one. */
bool rz_select_fallback(ritz_solver *solver, rz_stop_reason stop);

#endif
