/* The convergence test of an eigenpair, which bounds the error of its eigenvalue. */
#ifndef RZ_EIGEN_CONVERGENCE_H
#define RZ_EIGEN_CONVERGENCE_H

#include "solvers/eigen/problem.h"

/* Tests the columns of X with their Rayleigh quotients. Leaves A X in AX, and the residuals in R,
 * which may be AX. Only a problem with an M needs `work`. */
void rz_check_eigenpairs(rz_eigenproblem *p, ritz_dense X, ritz_dense AX, ritz_dense work,
                         ritz_dense R, rz_pair *pair);

/* Marks a zero eigenvalue as not converged if its error could reach a non-zero one. */
void rz_reject_unseparated_zeros(const rz_eigenproblem *p, rz_pair *pair, int count);

/* Returns a lower bound on the smallest non-zero row sum of abs(A). Empty rows count as that size,
 * since abs(A) abs(x) vanishes on their eigenvectors. Further rows can only lower it. */
double rz_get_smallest_row_norm(rz_eigenproblem *p);

/* Returns a lower bound on |abs(A) abs(x)|, which is computed in multiples of `unit`. */
double rz_estimate_absolute_product(rz_eigenproblem *p, const void *x, double unit);

/* Returns the largest magnitude at which the Rayleigh quotient of x counts as zero; x^H M x = 1. */
double rz_estimate_zero_limit(rz_eigenproblem *p, const void *x);

/* Predicts the residual at which a pair with this eigenvalue passes rz_check_eigenpairs(). It
 * assumes rows of median size, so it only decides when to test a pair. */
double rz_predict_residual_limit(const rz_eigenproblem *p, double value);

#endif
