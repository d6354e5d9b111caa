/* Vectors that A annihilates: an orthonormal basis of them, and the test of one. All vectors are on
 * the device and have A's type. */
#ifndef RZ_LINEAR_NULL_SPACE_H
#define RZ_LINEAR_NULL_SPACE_H

#include "solvers/krylov/workspace.h"

typedef struct {
    const ritz_operator *A;
    const void **vector; /* on the host */
    int count;
    double *coefficient;
} rz_null_basis;

/* The caller's columns, less those that depend on the others. */
rz_null_basis rz_null_basis_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                   ritz_dense columns);

/* A basis that shares these vectors, with capacity for extra_count more. */
rz_null_basis rz_null_basis_grow(rz_arena *arena, const rz_null_basis *basis, int extra_count);

/* Makes y orthonormal to the basis and adds it, unless its orthogonal component is at most
 * min_fraction of its norm. */
bool rz_null_basis_extend(rz_null_basis *basis, void *y, double min_fraction);

/* Queues y -= Q Q^H from, where `from` may be y. */
void rz_project_out_null_space(const rz_null_basis *basis, const void *from, void *y);

/* Queues y -= e. */
void rz_subtract_vector(const ritz_operator *A, const void *e, void *y);

/* For B = S A S with rows near 1 in size, and v = y / S: |v|, |B v| / |v| and |v^H B v| / |v|^2. */
typedef struct {
    double norm, product_norm, rayleigh_quotient;
} rz_nullity;

/* Leaves A y in `product`. */
rz_nullity rz_measure_nullity(rz_krylov_workspace *workspace, const void *y, void *product);

#endif
