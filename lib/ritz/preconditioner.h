/* Ritz's preconditioners as operators, for use inside another library's Krylov method. */
#ifndef RITZ_PRECONDITIONER_H
#define RITZ_PRECONDITIONER_H

#include "solver.h"

typedef struct ritz_preconditioner_options {
    ritz_precond precond; /* by default AMG, or Jacobi for a callback; not RITZ_PRECOND_CUSTOM */

    /* As in ritz_solver_options. "precond.precision=single" is faster, and leaves the map linear
     * only to about 1e-7, which CG tolerates better than GMRES does. */
    ritz_dense coordinates, near_null_space;
    const char *parameters;

    int64_t columns; /* of X in a usual ritz_multiply(); by default 1 */
} ritz_preconditioner_options;

/* Creates a Hermitian positive definite operator M that approximates the inverse of A, or of -A if
 * A's diagonal is mostly negative. ritz_multiply() applies it, to vectors of any scale, as a fixed
 * linear map in A's precision. A must be Hermitian apart from Dirichlet rows, and must outlive M.
 * After ritz_operator_update() on A, the next use of M adapts it. On failure *M is null. */
RITZ_API ritz_status ritz_preconditioner_create(ritz_operator **M, ritz_operator *A,
                                                const ritz_preconditioner_options *options);

#endif
