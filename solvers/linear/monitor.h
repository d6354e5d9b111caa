/* The caller's monitor, which sees the iterations in batches. */
#ifndef RZ_LINEAR_MONITOR_H
#define RZ_LINEAR_MONITOR_H

#include "solvers/linear/solver.h"

/* The iterations between calls of the monitor; 0 if there is none. */
int64_t rz_get_monitor_batch_size(const ritz_solver *solver);

/* Passes it the iterations since `first`, at most a batch. Returns true if it requests a stop. */
bool rz_report_iterations(const ritz_solver *solver, const rz_convergence_state *state,
                          int64_t column, int64_t first);

#endif
