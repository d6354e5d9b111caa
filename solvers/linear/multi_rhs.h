/* One shared run for several right-hand sides, with a method that supports that. */
#ifndef RZ_LINEAR_MULTI_RHS_H
#define RZ_LINEAR_MULTI_RHS_H

#include "solvers/linear/task.h"

/* How many columns the solver should take together; 1 if more would not be faster. */
int rz_get_multi_rhs_count(const ritz_solver *solver);

/* Improves each task's x by one run of at most max_iterations, and updates the task to continue
 * from there. rz_solve_column() then checks x and handles any failure. Returns true if the monitor
 * requested a stop. */
bool rz_run_multi_rhs(ritz_solver *solver, rz_task *tasks, int count, int64_t max_iterations);

#endif
