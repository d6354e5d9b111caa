/* The vectors and the recorded loop of one method with one preconditioner. */
#ifndef RZ_KRYLOV_WORKSPACE_H
#define RZ_KRYLOV_WORKSPACE_H

#include "solvers/krylov/method.h"
#include "solvers/precond/precond.h"

struct rz_krylov_workspace {
    rz_arena arena;
    const rz_method_ops *method;
    const rz_matrix_analysis *analysis;
    ritz_operator *A;
    const rz_precond *M;
    rz_fused_precond fused; /* M, for one column */
    rz_parameters parameters;

    /* Vectors hold element order[i] of the caller's at i, if that makes the SpMV faster. */
    const int32_t *order;
    const rz_truncated_double *scale; /* the analysis's, in that order; null if it is uniform */
    double uniform_scale;
    const rz_truncated_double *balanced_scale; /* null until it is needed */

    /* Scratch vectors that the driver lends for a run: d, p and q = A p. When the run stops, either
     * of the first two may be near a null vector. Between runs the driver overwrites all three. */
    void *correction, *direction, *product;

    rz_convergence_state *convergence; /* on the device, as is the history */
    rz_iteration_record *history;
    rz_loop loop;
    void *method_state; /* on the host */
};

/* The analysis and M must outlive it. Null after a failure. */
rz_krylov_workspace *rz_krylov_workspace_create(const rz_method_ops *method,
                                                const rz_matrix_analysis *analysis,
                                                const rz_precond *M, rz_parameters parameters);
void rz_krylov_workspace_destroy(rz_krylov_workspace *workspace);

static inline bool rz_has_capability(const rz_krylov_workspace *workspace,
                                     rz_method_capability capability)
{
    return workspace->method->capabilities & capability;
}

/* The build_correction of a method whose d is correction + state->pending direction. */
void rz_build_correction(const rz_krylov_workspace *workspace, const rz_convergence_state *state,
                         double scale_factor, const void *x, void *result);

/* Queues a copy of one of the workspace's vectors, in the caller's order. */
void rz_export_vector(const rz_krylov_workspace *workspace, const void *vector, void *result);

/* rz_compute_balanced_scale(), computed once. */
const rz_truncated_double *rz_get_balanced_scale(rz_krylov_workspace *workspace);

#endif
