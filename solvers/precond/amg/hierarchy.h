/* The AMG hierarchy: hierarchy.c builds it, adaptation.c improves it, and cycle.c applies it. */
#ifndef RZ_AMG_HIERARCHY_H
#define RZ_AMG_HIERARCHY_H

#include "solvers/precond/amg/coarsening.h"
#include "solvers/precond/amg/nodes.h"
#include "solvers/precond/implementation.h"

typedef struct {
    int64_t row_count; /* of this rank, in scalars */
    int64_t global_row_count, global_nonzero_count;
    ritz_operator *A, *P, *R; /* the last level has no P or R, and no A under the dense inverse */
    rz_amg_transfer transfer;

    rz_precond *coarse_solver;   /* if not null, the level is not smoothed */
    rz_precond *smoother;        /* null for Jacobi, which is the identity here */
    rz_matrix_analysis analysis; /* of A, for either of those */
    double radius;               /* bounds the eigenvalues of A, preconditioned by the smoother */
    double matrix_radius;        /* bounds those of A itself, for the prolongator */
    int degree;                  /* of the Chebyshev polynomial */
} rz_amg_level;

typedef struct {
    rz_precond base;
    rz_parameters parameters;
    rz_amg_settings settings;
    rz_near_null_space near_null_space;
    rz_nodes nodes; /* size is 0 until it is known; with slots, the finest level is reordered */
    int improvement_count;
    bool has_null_constants; /* a constant in each field is near-null; set by the first improvement
                              */
    ritz_dense test_vectors; /* of the finest level, row-major; no columns until it is improved */
    double *finest_scale;    /* kept for new values */
    int level_count;
    rz_amg_level levels[RITZ_MAX_LEVELS];
} rz_amg;

/* The scaled matrix in blocks, with its near-null space or, for new values, its change of scale. */
rz_amg_system rz_amg_create_finest_system(rz_amg *amg, rz_arena *arena);

/* Sets the level's smoother, radii and degree, given level->A. */
void rz_amg_setup_smoother(const rz_amg *amg, rz_amg_level *level);

/* A preconditioner of level->A, as a part of the hierarchy. Null after a failure. */
rz_precond *rz_amg_create_component(const rz_amg *amg, rz_amg_level *level, ritz_precond kind);

/* The inverse of a small system that lies on one rank. Null after a failure. */
rz_precond *rz_amg_create_dense_inverse(const rz_amg *amg, const rz_amg_system *system,
                                        int64_t row_count);

/* The members of rz_amg_ops, and the value of M->improvement_threshold. */
void rz_amg_build_levels(rz_precond *M);
void rz_amg_improve(rz_precond *M);
double rz_amg_get_improvement_threshold(const rz_amg *amg);

/* Leaves the finest level's operator and smoother. */
void rz_amg_destroy_coarse_levels(rz_amg *amg);

/* Queues `degree` Chebyshev iterations on A x = b for the finest level, preconditioned by the
 * cycle. They start from x, and leave the result there. */
void rz_amg_iterate(const rz_amg *amg, ritz_dense b, ritz_dense x, int degree);

void rz_amg_apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot);
size_t rz_amg_compute_workspace_bytes(const rz_amg *amg);

#endif
