/* A few eigenpairs of A v = lambda M v, for symmetric or Hermitian A; and singular values. */
#ifndef RITZ_EIGEN_H
#define RITZ_EIGEN_H

#include "solver.h"

typedef enum ritz_which {
    RITZ_LARGEST, /* the most positive */
    RITZ_SMALLEST,
    RITZ_LARGEST_MAGNITUDE,
    RITZ_NEAREST /* to ritz_eigen_options.shift */
} ritz_which;

typedef enum ritz_eigen_method {
    RITZ_EIGEN_AUTO,
    RITZ_EIGEN_LANCZOS,      /* thick-restart Lanczos on A, or on M^-1 A */
    RITZ_EIGEN_FILTERED,     /* the same on a Chebyshev filter of A, if that is faster; no M */
    RITZ_EIGEN_SHIFT_INVERT, /* the same on (A - shift M)^-1 M: for RITZ_NEAREST */
    RITZ_EIGEN_LOBPCG        /* preconditioned: for RITZ_SMALLEST and RITZ_LARGEST */
} ritz_eigen_method;

typedef struct ritz_eigen_progress {
    int64_t iterations, products;
    double residual; /* an estimate of the largest among the active pairs */
} ritz_eigen_progress;

/* It must not call Ritz on the same context. Returning true stops with the best pairs so far.
 * It is also called during long iterations, such as inner solves, so `iterations` may repeat. */
typedef bool ritz_eigen_monitor(const ritz_eigen_progress *progress, void *user);

typedef struct ritz_eigen_options {
    ritz_which which;
    double shift;
    ritz_operator *mass; /* M, positive definite, of A's type and context; null for the identity */

    /* On |A v - lambda M v| / |lambda M v|; by default 1e-8, or 1e-4 in single precision. */
    double tolerance;
    int64_t max_iterations; /* of Lanczos and LOBPCG together; by default 20,000 + 200 k */
    ritz_eigen_method method;
    int block;     /* vectors that Lanczos starts from and multiplies at once; by default 1 */
    uint64_t seed; /* of the random starts */

    /* For LOBPCG and for the solves of shift-and-invert, as in ritz_solver_options. */
    ritz_precond precond;
    ritz_dense coordinates, near_null_space;
    ritz_operator *custom;

    ritz_eigen_monitor *monitor;
    void *user; /* passed to the monitor */

    const char *parameters; /* as in ritz_solver_options, with the "eigen.*" keys too */
} ritz_eigen_options;

/* The results, by ascending eigenvalue. The caller owns the arrays; all but `values` are optional.
 */
typedef struct ritz_eigenpairs {
    int64_t count; /* k, the number wanted */
    double *values;
    ritz_dense vectors; /* n x k, of A's type; M-orthonormal */

    /* |A v - lambda M v| / |lambda M v|, recomputed from v. A pair whose residual is at rounding
     * level has converged too, as with lambda = 0; it is then relative to |abs(A) abs(v)|. */
    double *residuals;
    bool *converged;
} ritz_eigenpairs;

typedef struct ritz_eigen_report {
    ritz_reason reason;
    int64_t converged; /* pairs */
    /* Products with A count each column, and those inside solves, but not extended-precision
     * checks. */
    int64_t iterations, products;
    ritz_eigen_method method;
    char why[160]; /* the reason for selecting that method */
} ritz_eigen_report;

/* Computes pairs.count eigenpairs.
 *
 *   A        a symmetric or Hermitian operator
 *   options  null for the defaults
 *   pairs    the arrays that receive the results, in host or device memory
 *   report   receives the method, the counts and the stop reason; may be null
 *
 * Returns RITZ_OK only if every pair has converged, and each eigenvalue appears with its
 * multiplicity. With RITZ_NOT_CONVERGED the pairs are the best that were found. RITZ_BAD_INPUT
 * means an invalid argument, which ritz_error() names. */
RITZ_API ritz_status ritz_eigs(ritz_operator *A, const ritz_eigen_options *options,
                               ritz_eigenpairs pairs, ritz_eigen_report *report);

/* Computes the pairs.count largest singular values, ascending: A right = left diag(values).
 *
 *   A        any operator; a callback needs multiply_adjoint
 *   options  as for ritz_eigs(), with `which` and `mass` zero; may be null
 *   pairs    receives the values and the right vectors; residuals are those of [0 A; A^H 0]
 *   left     receives the left vectors, unless it has no columns
 *   report   as for ritz_eigs(); may be null
 *
 * Returns a status as ritz_eigs() does. */
RITZ_API ritz_status ritz_svds(ritz_operator *A, const ritz_eigen_options *options,
                               ritz_eigenpairs pairs, ritz_dense left, ritz_eigen_report *report);

/* Returns the name of `method`, such as "lobpcg", or null if it is not a ritz_eigen_method. */
RITZ_API const char *ritz_eigen_method_name(ritz_eigen_method method);

#endif
