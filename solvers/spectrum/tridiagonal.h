/* The eigendecomposition T = Q diag(values) Q^T of the Lanczos matrix, in O(order^2) operations. */
#ifndef RZ_SPECTRUM_TRIDIAGONAL_H
#define RZ_SPECTRUM_TRIDIAGONAL_H

#include "solvers/spectrum/lanczos.h"

#include <complex.h>

typedef struct {
    int order;                           /* 0 after a failure */
    double *values;                      /* unsorted */
    double *first_row, *last_row;        /* of Q */
    double lowest, highest, norm;        /* of the values */
    const struct rz_qr_sweep *rotations; /* Q as plane rotations, if requested */
} rz_eigendecomposition;

/* The result is in the arena's host memory. The rotations take about 12 order^2 bytes. */
rz_eigendecomposition rz_decompose_tridiagonal(rz_arena *arena, const rz_lanczos *L,
                                               bool store_rotations);

/* y = Q y. Requires the rotations. */
void rz_multiply_by_eigenvectors(const rz_eigendecomposition *T, double complex *y);

#endif
