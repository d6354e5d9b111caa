/* A Krylov decomposition T V = V H + (next vectors) B, orthogonal to the locked vectors. Lanczos
 * iterations extend it, and thick restarts truncate it (Wu and Simon, 2000). With several start
 * vectors it is Ruhe's band form of block Lanczos (1979). */
#ifndef RZ_EIGEN_DECOMPOSITION_H
#define RZ_EIGEN_DECOMPOSITION_H

#include "solvers/eigen/gram_schmidt.h"
#include "solvers/eigen/spectral_transformation.h"

typedef struct {
    const rz_transform *T;
    rz_basis basis; /* the locked vectors, and then the Krylov space */
    ritz_dense scratch_vectors;
    int max_order; /* maximum of `order` */

    int locked, size;
    int order, retained_count; /* vectors multiplied by T, and retained by the last restart */
    rz_host_matrix H;          /* size x order: H above B */
    rz_host_matrix h;
    bool is_synchronous; /* each iteration synchronizes, to handle breakdown */
} rz_decomposition;

/* The basis has capacity for k locked vectors too. */
rz_decomposition rz_decomposition_create(rz_arena *arena, const rz_transform *T);

/* Starts from `block` random vectors, or as many as the dimension allows. */
void rz_decomposition_start(rz_decomposition *K, int locked, int block);

/* Runs at least min_iterations, or enough to amortize a convergence check, within the capacity of
 * the basis. Returns the iteration count. */
int rz_decomposition_extend(rz_decomposition *K, int min_iterations);

/* Makes V Y the first vectors, where Y holds eigenvectors of H with these values. */
void rz_decomposition_restart(rz_decomposition *K, rz_host_matrix Y, const double *theta);

/* B Y: the norm of each column is the residual norm of a Ritz pair. */
rz_host_matrix rz_compute_ritz_residuals(rz_arena *arena, const rz_decomposition *K,
                                         rz_host_matrix Y);

#endif
