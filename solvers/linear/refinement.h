/* Iterative refinement: runs of a Krylov method, until the recomputed residual is acceptable or
 * cannot be improved. It borrows a workspace for each call, and never replaces it. */
#ifndef RZ_LINEAR_REFINEMENT_H
#define RZ_LINEAR_REFINEMENT_H

#include "solvers/krylov/residual.h"
#include "solvers/linear/task.h"

typedef struct {
    ritz_solver *solver;
    ritz_context *ctx;
    rz_task task;
    bool is_x_zero;       /* and not yet stored */
    const void *residual; /* of x: b, a scratch vector, or null if that has been overwritten */
    rz_residual_weights weights;
    rz_residual_measurement best; /* of x */
    rz_convergence_state state;
    int cycle_count;
    double condition;
} rz_refinement;

typedef struct {
    ritz_reason reason; /* why it ended, if x is not acceptable */

    /* How the last run failed, if another configuration might succeed; else RZ_RUNNING. */
    rz_stop_reason method_failure;
} rz_refinement_stop;

/* Checks b and the guess. Returns false if b is zero. */
bool rz_begin_refinement(rz_refinement *self, ritz_solver *solver, rz_task task);

/* Sets self->residual and self->state for the next run. Returns false if x needs none,
 * or only rounding errors are left. */
bool rz_prepare_run(rz_refinement *self, const rz_krylov_workspace *workspace);

rz_refinement_stop rz_refine(rz_refinement *self, rz_krylov_workspace *workspace);

/* Checks x again if rounding may have hidden its residual. Returns whether refinement should
 * resume; otherwise it may change *reason. */
bool rz_verify_solution(rz_refinement *self, const rz_krylov_workspace *workspace,
                        ritz_reason *reason);

/* Stores x. An acceptable x has converged whatever the reason. */
rz_outcome rz_finish_refinement(rz_refinement *self, ritz_reason reason);

#endif
