/* The records that a run leaves on the device, one for each iteration. */
#ifndef RZ_KRYLOV_HISTORY_H
#define RZ_KRYLOV_HISTORY_H

#include "solvers/krylov/convergence.h"

/* Reads the records of iterations [first, last), of which there are at most RZ_HISTORY. */
void rz_read_history(ritz_context *ctx, const rz_iteration_record *history, int64_t first,
                     int64_t last, rz_iteration_record *records);

/* The condition number of M A from below, by the Lanczos coefficients of a run that began at
 * iteration `first`; 0 if they give none. */
double rz_estimate_condition(ritz_context *ctx, const rz_convergence_state *state, int64_t first);

#endif
