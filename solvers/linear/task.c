#include "solvers/linear/task.h"

#include "solvers/linear/refinement.h"

/* The workspace is replaced only here, between calls of rz_refine(). */
static ritz_reason refine_with_fallbacks(ritz_solver *solver, rz_refinement *refinement)
{
    for (;;) {
        rz_refinement_stop stop = rz_refine(refinement, solver->workspace);
        if (stop.method_failure == RZ_RUNNING)
            return stop.reason;
        if (rz_select_fallback(solver, stop.method_failure))
            refinement->condition = 0;
        else if (stop.method_failure == RZ_SINGULAR && !refinement->state.is_nonsingular)
            refinement->state.is_nonsingular = true;
        else
            return stop.reason;
    }
}

rz_outcome rz_solve_task(ritz_solver *solver, rz_task task)
{
    rz_refinement refinement;
    ritz_reason reason = RITZ_REASON_CONVERGED;
    if (rz_begin_refinement(&refinement, solver, task)) {
        reason = refine_with_fallbacks(solver, &refinement);
        if (rz_verify_solution(&refinement, solver->workspace, &reason))
            reason = refine_with_fallbacks(solver, &refinement);
    }
    return rz_finish_refinement(&refinement, reason);
}
