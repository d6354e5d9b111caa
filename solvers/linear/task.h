/* One right-hand side, solved to a checked residual with whatever configurations that takes. */
#ifndef RZ_LINEAR_TASK_H
#define RZ_LINEAR_TASK_H

#include "solvers/linear/solver.h"

/* The vectors are contiguous, and on the device. */
typedef struct {
    const void *b;
    void *x;
    int64_t column; /* for the monitor and for messages */
    double tolerance, absolute_tolerance;
    int64_t iteration_count, max_iterations; /* both count on from earlier tasks of the column */
    double condition;                        /* the estimate of those tasks */
    bool has_guess;
    bool is_nonsingular; /* do not look for null vectors */
    bool is_auxiliary;   /* x is internal: its residual must never grow, and is not verified */
    bool keeps_method;   /* stop at a curvature of the wrong sign, rather than change the method */
} rz_task;

typedef struct {
    ritz_reason reason;
    int64_t iteration_count;
    rz_residual_norms norms; /* recomputed */
    double condition;
    double inconsistency; /* |the part of b known to lie outside range(A)| / |b| */
} rz_outcome;

/* RITZ_REASON_INCONSISTENT is unconfirmed here: solver->null_candidate may be a null vector.
 * With no iterations to spend, this only checks x. */
rz_outcome rz_solve_task(ritz_solver *solver, rz_task task);

#endif
