/* What the tests of eigenvalues and matrix functions share. The reference is dense LAPACK. */
#ifndef SPECTRA_H
#define SPECTRA_H

#include "tests/support/solving.h"

enum { TYPE_COUNT = 4, WHICH_COUNT = 4 };
static const ritz_type scalar_types[TYPE_COUNT] = {RITZ_DOUBLE, RITZ_FLOAT, RITZ_COMPLEX_DOUBLE,
                                                   RITZ_COMPLEX_FLOAT};
static const ritz_which which_values[WHICH_COUNT] = {RITZ_LARGEST, RITZ_SMALLEST,
                                                     RITZ_LARGEST_MAGNITUDE, RITZ_NEAREST};

/* All eigenpairs, ascending; the vectors are complex doubles. M may be null. */
typedef struct {
    double *values;
    ritz_dense vectors;
} spectrum;

spectrum compute_spectrum(const ref_matrix *A, const ref_matrix *M);

/* Allocates the arrays for k eigenpairs in host memory. */
ritz_eigenpairs allocate_eigenpairs(ritz_type type, int64_t n, int64_t k);

/* The pairs meet the definition of convergence, and are M-orthonormal and ascending. */
void check_pairs(const ref_matrix *A, const ref_matrix *M, ritz_eigenpairs pairs);

/* The distances of the values from the requested end or shift, ascending. */
double *compute_sorted_keys(const double *values, int64_t count, ritz_eigen_options options);

/* Finds k pairs and checks them. They must be the wanted ones of `all`, by default LAPACK's. */
ritz_eigen_report assert_eigenpairs(const ref_matrix *A, const ref_matrix *M, int64_t k,
                                    ritz_eigen_options options, const double *all);

ref_matrix diagonal_matrix(ritz_type type, int64_t n, double first, double increment);

#endif
