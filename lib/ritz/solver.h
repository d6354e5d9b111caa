/* Solvers for A x = b, where A is symmetric or Hermitian. */
#ifndef RITZ_SOLVER_H
#define RITZ_SOLVER_H

#include "operator.h"

/* The Krylov method. */
typedef enum ritz_method {
    RITZ_METHOD_AUTO,  /* selected from the matrix */
    RITZ_METHOD_CG,    /* conjugate gradients, for definite matrices */
    RITZ_METHOD_MINRES /* minimum residual, also for indefinite matrices */
} ritz_method;

/* The preconditioner. */
typedef enum ritz_precond {
    RITZ_PRECOND_AUTO,         /* selected by a cost model */
    RITZ_PRECOND_NONE,         /* the identity */
    RITZ_PRECOND_JACOBI,       /* the diagonal */
    RITZ_PRECOND_BLOCK_JACOBI, /* dense diagonal blocks */
    RITZ_PRECOND_CHEBYSHEV,    /* a Chebyshev polynomial */
    RITZ_PRECOND_IC0,          /* incomplete Cholesky without fill-in */
    RITZ_PRECOND_FSAI,         /* factorized sparse approximate inverse */
    RITZ_PRECOND_AMG,          /* smoothed-aggregation algebraic multigrid */
    RITZ_PRECOND_CUSTOM        /* ritz_solver_options.custom */
} ritz_precond;

/* Why a solve stopped. */
typedef enum ritz_reason {
    RITZ_REASON_CONVERGED,    /* the recomputed residual meets the tolerance */
    RITZ_REASON_STEP_LIMIT,   /* max_iterations was reached */
    RITZ_REASON_STAGNATED,    /* rounding errors prevent reaching the tolerance */
    RITZ_REASON_INDEFINITE,   /* CG was requested, and A is indefinite */
    RITZ_REASON_INCONSISTENT, /* A is singular, and b is outside its range */
    RITZ_REASON_BREAKDOWN,    /* overflow, or a preconditioner that is not positive definite */
    RITZ_REASON_STOPPED       /* by the monitor */
} ritz_reason;

/* One iteration, as passed to a ritz_monitor. */
typedef struct ritz_progress {
    int64_t column, iterations; /* the column of b, and its iteration count */
    double residual;            /* the recurrence's estimate of |b - A x| / |b| */
} ritz_progress;

/* Called with `user` for every iteration of each column, in order, but in batches, so that the
 * device seldom waits. Calls for columns that are solved together are interleaved. It must not call
 * Ritz on the same context. Returning true stops the solve with the best x so far. */
typedef bool ritz_monitor(const ritz_progress *progress, void *user);

/* Options of ritz_solver_create(). Zero selects each default. */
typedef struct ritz_solver_options {
    double tolerance;       /* on |b - A x| / |b|; by default 1e-8, or 1e-4 in single precision */
    int64_t max_iterations; /* for each column; by default 10 n, and at least 10,000 */
    ritz_method method;     /* the Krylov method */
    ritz_precond precond;   /* the preconditioner */
    bool guess;             /* x holds an initial guess */

    /* For AMG, at most one of these: a row for each node with its 2 or 3 real coordinates, or up to
     * 12 columns of A's type that span its near-null space. They are copied. */
    ritz_dense coordinates, near_null_space;

    /* Columns of A's type that span its null space; copied. They are projected out of b and x. */
    ritz_dense null_space;

    /* z = custom r approximates A^-1 r and is positive definite. It must outlive the solver. */
    ritz_operator *custom;
    bool custom_varies; /* `custom` is not a fixed linear map: use flexible CG */

    ritz_monitor *monitor; /* optional */
    void *user;            /* passed to the monitor */

    /* Initial-guess projection: CG starts from the best combination of this many earlier solutions,
     * and of the guess if there is one. At most 32; 8 suits time stepping. */
    int window;

    /* Raises a column's tolerance to this over |b|, if that is larger. */
    double absolute_tolerance;

    /* The matrix to build the preconditioner from, if not A: of A's size, type and context, and
     * Hermitian. It must outlive the solver. Only its own updates renew the preconditioner. */
    ritz_operator *precond_matrix;

    /* Tuning parameters, such as "amg.strength=0.5 amg.smoother=fsai": see
     * ritz_parameter_describe(). An unknown key or a bad value is RITZ_BAD_INPUT. */
    const char *parameters;
} ritz_solver_options;

/* A phase of a solve: an index into `phase_seconds` of ritz_report. */
typedef enum ritz_phase {
    RITZ_PHASE_ANALYSIS,    /* symmetry, row scaling and Dirichlet rows */
    RITZ_PHASE_SETUP,       /* the preconditioner and the method's workspace */
    RITZ_PHASE_ITERATION,   /* the Krylov method */
    RITZ_PHASE_VERIFICATION /* the norms of b and of recomputed residuals */
} ritz_phase;

/* Array lengths in ritz_report. */
enum {
    RITZ_PHASE_COUNT = 4, /* the number of ritz_phase values */
    RITZ_MAX_LEVELS = 24  /* the maximum number of AMG levels */
};

/* The result of ritz_solve(). With several columns: the worst reason and residual, and the maximum
 * iteration count. */
typedef struct ritz_report {
    ritz_reason reason;   /* why the solve stopped */
    int64_t iterations;   /* iteration count */
    double residual;      /* |b - A x| / |b|, recomputed from x, plus a callback's rounding error */
    double condition;     /* lower bound on cond(M^-1 A); 0 if unknown */
    ritz_method method;   /* the Krylov method */
    ritz_precond precond; /* the preconditioner */
    char why[160];        /* why that method and preconditioner were selected */
    double setup_seconds; /* preconditioner setup time within this solve */

    /* Host time by ritz_phase. A solver's first report includes ritz_solver_create(). */
    double phase_seconds[RITZ_PHASE_COUNT];

    /* The AMG hierarchy over all ranks, finest level first; level_count is 0 without one. */
    int level_count;
    int64_t level_rows[RITZ_MAX_LEVELS], level_nonzeros[RITZ_MAX_LEVELS]; /* of each level */
    double operator_complexity; /* the nonzeros of all levels over those of the finest */
} ritz_report;

/* An opaque linear solver, with its preconditioner and workspace. */
typedef struct ritz_solver ritz_solver;

/* Creates a solver in `*solver`, and verifies that `A` is Hermitian. `A` must outlive the solver;
 * after ritz_operator_update() the next solve adapts to the new values. `options` may be NULL. On
 * failure `*solver` is NULL. */
RITZ_API ritz_status ritz_solver_create(ritz_solver **solver, ritz_operator *A,
                                        const ritz_solver_options *options);

/* Destroys `solver`, which may be NULL. */
RITZ_API void ritz_solver_destroy(ritz_solver *solver);

/* Solves A x = b for each column of b. Returns RITZ_OK only if each recomputed residual meets the
 * tolerance; with RITZ_NOT_CONVERGED, x is the best that was checked: by its residual or, if CG was
 * stopped early, by the A-norm of its error. `report` may be NULL. */
RITZ_API ritz_status ritz_solve(ritz_solver *solver, ritz_dense b, ritz_dense x,
                                ritz_report *report);

/* For adjoint solves. If A is non-Hermitian because of rows that hold only their diagonal, returns
 * a mask of all such rows, else null. The mask is on the context's device, and describes A as it
 * was at the last solve. It is valid until the next one. */
RITZ_API const bool *ritz_solver_get_dirichlet_rows(const ritz_solver *solver);

/* Stores in `*error` the maximum over the columns of |b - A x| / (|A| |x| + |b|), in the infinity
 * norm: x solves exactly a system that differs from A and b by this fraction. It costs a pass over
 * a copy of A's entries. A callback's norm is estimated from below. */
RITZ_API ritz_status ritz_solver_compute_backward_error(ritz_solver *solver, ritz_dense b,
                                                        ritz_dense x, double *error);

/* Returns the name of `method`, such as "cg", or NULL past the last value. */
RITZ_API const char *ritz_method_name(ritz_method method);

/* Returns the name of `precond`, such as "block-jacobi", or NULL past the last value. */
RITZ_API const char *ritz_precond_name(ritz_precond precond);

/* Returns the name of `reason`, such as "step limit", or NULL past the last value. */
RITZ_API const char *ritz_reason_name(ritz_reason reason);

/* Returns the name of `phase`, or NULL past the last value. */
RITZ_API const char *ritz_phase_name(ritz_phase phase);

#endif
