/* A check that LOBPCG has missed no null vector of a semidefinite matrix. */
#ifndef RZ_EIGEN_NULL_CHECK_H
#define RZ_EIGEN_NULL_CHECK_H

#include "solvers/eigen/problem.h"
#include "solvers/precond/precond.h"

/* Returns whether A has a null vector that is orthogonal to the k converged pairs and should have
 * been among them. Overwrites column k of pairs.X, and 4 columns of `work`. */
bool rz_has_missed_null_vector(rz_eigenproblem *p, const rz_precond *T, void *workspace,
                               rz_pairs pairs, ritz_dense work);

#endif
