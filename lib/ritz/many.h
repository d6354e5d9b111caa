/* Many related systems in one call, by CG: small matrices that share a pattern, and shifts of one
 * matrix. Each must be definite. For many right-hand sides, see ritz_solve(). */
#ifndef RITZ_MANY_H
#define RITZ_MANY_H

#include "solver.h"

/* The result for one system. */
typedef struct ritz_outcome {
    ritz_reason reason; /* why the solve stopped */
    int64_t iterations; /* iteration count */
    double residual;    /* |b - A x| / |b|, recomputed from x */
} ritz_outcome;

/* Limits on each matrix of a batch. */
enum {
    RITZ_BATCH_MAX_ROWS = 2048,    /* row count */
    RITZ_BATCH_MAX_ENTRIES = 65536 /* nonzero count of both triangles */
};

/* Options of ritz_batch_create(), with the defaults of ritz_solver_options. */
typedef struct ritz_batch_options {
    double tolerance;       /* on |b - A x| / |b| */
    int64_t max_iterations; /* for each system */
    bool guess;             /* x holds an initial guess */
} ritz_batch_options;

/* An opaque solver for a batch of small systems with one sparsity pattern. */
typedef struct ritz_batch ritz_batch;

/* Creates a batched solver in `*batch`. It validates and copies `pattern`, whose `values` and
 * `plan` are ignored. `options` may be NULL. On failure `*batch` is NULL. */
RITZ_API ritz_status ritz_batch_create(ritz_batch **batch, ritz_context *ctx,
                                       const ritz_csr *pattern, const ritz_batch_options *options);

/* Destroys `batch`, which may be NULL. */
RITZ_API void ritz_batch_destroy(ritz_batch *batch);

/* Solves A_k x_k = b_k by Jacobi-preconditioned CG. Column k of `values` holds the nonzeros of A_k,
 * in the order of the pattern's arrays. Returns RITZ_OK only if each recomputed residual meets the
 * tolerance. `outcomes` is NULL, or a host array with one element per system. */
RITZ_API ritz_status ritz_batch_solve(ritz_batch *batch, ritz_dense values, ritz_dense b,
                                      ritz_dense x, ritz_outcome *outcomes);

/* Options of ritz_shifted_create(), with the defaults of ritz_solver_options. */
typedef struct ritz_shifted_options {
    double tolerance;       /* on |b - A x| / |b| */
    int64_t max_iterations; /* for each system */
} ritz_shifted_options;

/* An opaque solver for shifted systems (multi-shift CG). */
typedef struct ritz_shifted ritz_shifted;

/* Creates a multi-shift solver in `*solver`, and verifies that `A` is Hermitian. `A` must outlive
 * the solver, and may be updated between solves. `options` may be NULL. On failure `*solver` is
 * NULL. */
RITZ_API ritz_status ritz_shifted_create(ritz_shifted **solver, ritz_operator *A,
                                         const ritz_shifted_options *options);

/* Destroys `solver`, which may be NULL. */
RITZ_API void ritz_shifted_destroy(ritz_shifted *solver);

/* Solves (A + shifts[k] I) x_k = b for each column of x, with no preconditioner and one Krylov
 * space for all shifts. b is one column. The status and `outcomes` are as in ritz_batch_solve(). */
RITZ_API ritz_status ritz_shifted_solve(ritz_shifted *solver, const double *shifts, ritz_dense b,
                                        ritz_dense x, ritz_outcome *outcomes);

#endif
