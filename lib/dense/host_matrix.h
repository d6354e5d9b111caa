/* Dense host matrices, such as the projection of an operator onto a basis. */
#ifndef RZ_DENSE_HOST_MATRIX_H
#define RZ_DENSE_HOST_MATRIX_H

#include "dense/vector.h"

#include <complex.h>

/* Column-major, complex for every scalar type, in an arena's host memory. A new one is zero, and
 * after a failure has no rows or columns. */
typedef struct {
    int rows, cols, stride;
    double complex *data;
} rz_host_matrix;

#define RZ_AT(S, i, j) ((S).data[(i) + (int64_t)(j) * (S).stride])

rz_host_matrix rz_host_matrix_create(rz_arena *arena, int rows, int cols);

/* A view of rows x cols elements from (i, j) on. */
rz_host_matrix rz_get_host_block(rz_host_matrix S, int i, int j, int rows, int cols);

void rz_host_matrix_copy(rz_host_matrix to, rz_host_matrix from);

/* A B and A^H B. */
rz_host_matrix rz_host_multiply(rz_arena *arena, rz_host_matrix A, rz_host_matrix B);
rz_host_matrix rz_host_multiply_adjoint(rz_arena *arena, rz_host_matrix A, rz_host_matrix B);

/* The eigenvectors of the Hermitian matrix with H's lower triangle, by ascending value. There are
 * none if H is not finite. */
rz_host_matrix rz_compute_eigenvectors(rz_arena *arena, rz_host_matrix H, double *values);

/* The same in no order, for a nearly diagonal H. Each eigenvalue is accurate relative to its own
 * magnitude, rather than to the largest. */
rz_host_matrix rz_compute_graded_eigenvectors(rz_arena *arena, rz_host_matrix H, double *values);

/* A triangular Q with Q^H G Q = I, for a Gram matrix G. Skips each vector whose component
 * orthogonal to the previous ones has less than `drop_tolerance` of its squared norm. */
rz_host_matrix rz_compute_orthonormalizer(rz_arena *arena, rz_host_matrix G, double drop_tolerance);

#endif
