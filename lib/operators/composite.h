/* Operators made of others, which must outlive them. Null after a failure. */
#ifndef RZ_OPERATORS_COMPOSITE_H
#define RZ_OPERATORS_COMPOSITE_H

#include "operators/operator.h"

/* A - shift M, where a null M is the identity. It has entries if both have. */
ritz_operator *rz_create_shifted_operator(ritz_operator *A, double shift, ritz_operator *M);

/* The same without a copy of the matrix. */
ritz_operator *rz_create_matrix_free_shifted(ritz_operator *A, double shift, ritz_operator *M);

/* [0 A; A^H 0], whose eigenvalues are A's singular values and their negatives. */
ritz_operator *rz_create_augmented_operator(ritz_operator *A);

#endif
