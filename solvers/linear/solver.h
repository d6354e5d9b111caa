/* The solver object. selection.c chooses its method and preconditioner, refinement.c runs them and
 * checks the result, and singular.c handles null vectors. */
#ifndef RZ_LINEAR_SOLVER_H
#define RZ_LINEAR_SOLVER_H

#include "solvers/linear/null_space.h"
#include "solvers/linear/selection.h"

struct ritz_solver {
    rz_arena arena;
    ritz_operator *A;
    ritz_solver_options options; /* with the defaults filled in, and without the caller's arrays */
    rz_parameters parameters;
    bool has_monitor;       /* on any rank */
    bool has_default_limit; /* the caller left max_iterations at 0 */
    rz_near_null_space near_null_space;
    rz_null_basis null_space; /* the caller's */

    rz_matrix_analysis analysis;
    rz_matrix_analysis separate_analysis; /* of options.precond_matrix */
    rz_matrix_analysis *precond_analysis; /* one of those two */
    int64_t custom_version;               /* of options.custom, when M was built */

    ritz_method method; /* in use */
    rz_precond *M;
    bool is_precond_outdated;       /* its matrix has new values */
    rz_krylov_workspace *workspace; /* null after a failure, or new values in A */
    rz_selection_state selection;
    double phase_seconds[RITZ_PHASE_COUNT]; /* since the last report */

    struct rz_guess_projection *guess_projection; /* null unless options.window is set */
    int64_t max_single_rhs_iterations;            /* that a column has taken alone */

    /* For columns that the device cannot use where they lie. */
    void *b[RZ_MAX_RHS_COUNT], *x[RZ_MAX_RHS_COUNT];
    void *projected_b;    /* b less the null space */
    void *null_candidate; /* see rz_solve_task() */
};

/* ritz_solver_create() within a call, with parsed parameters that must outlive the solver. */
ritz_status rz_solver_create(ritz_solver **created, ritz_operator *A,
                             const ritz_solver_options *options, rz_parameters parameters);

/* Adapts the solver to its operators' present values, or rebuilds it after a failure. */
void rz_prepare_solver(ritz_solver *solver);

/* The parameters that a linear solver accepts. */
rz_parameter_tables rz_get_solver_parameters;

#endif
