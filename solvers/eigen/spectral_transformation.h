/* The operator T that Lanczos runs on. It has the problem's eigenvectors, and the wanted ones have
 * the largest transformed keys: its eigenvalues or, if it is two-sided, their magnitudes. */
#ifndef RZ_EIGEN_SPECTRAL_TRANSFORMATION_H
#define RZ_EIGEN_SPECTRAL_TRANSFORMATION_H

#include "solvers/eigen/spectrum_estimate.h"

/* A polynomial in A; or, with a solver, scale_factor M^-1 A or scale_factor (A - shift M)^-1 M. */
typedef struct {
    rz_eigenproblem *p;
    bool two_sided;
    rz_filter filter;
    ritz_solver *solver;
    ritz_operator *shifted;
    double scale_factor;
} rz_transform;

/* The filter is for a problem without M or a shift. */
rz_transform rz_transform_create(rz_eigenproblem *p, rz_filter filter);
void rz_transform_destroy(rz_transform *T);

/* Y = T X, using as many columns of `work`, all with one stride. A solve that fails makes the
 * problem's reason a breakdown. After a stop request Y is undefined. */
void rz_transform_apply(const rz_transform *T, ritz_dense X, ritz_dense Y, ritz_dense work);

/* The transformed key of an eigenvalue with this selection key. */
double rz_transform_key(const rz_transform *T, double key);

/* The residual in T that lets a pair with this eigenvalue of T pass the problem's test. */
double rz_compute_allowed_residual(const rz_transform *T, double theta);

#endif
