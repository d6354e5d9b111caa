/* Iterative refinement of eigenvectors whose residual is limited by rounding in larger rows. */
#ifndef RZ_EIGEN_CORRECTION_H
#define RZ_EIGEN_CORRECTION_H

#include "solvers/eigen/gram_schmidt.h"

/* Refines the unconverged pairs that are already close to an eigenpair. Their vectors are the first
 * columns of the basis. Returns whether any changed; all must then be tested again. */
bool rz_refine_pairs(const rz_basis *basis, rz_pairs *pairs);

#endif
