/* Copies a method's pairs to the caller's arrays. */
#ifndef RZ_EIGEN_RESULTS_H
#define RZ_EIGEN_RESULTS_H

#include "solvers/eigen/problem.h"

/* Stores the pairs in ascending order, unless an earlier method's were better. Pads them to k with
 * random vectors. */
void rz_store_results(rz_eigenproblem *p, rz_pairs pairs, ritz_eigenpairs results);

#endif
