/* The k wanted eigenpairs, with their multiplicities, by Lanczos runs with locking. */
#ifndef RZ_EIGEN_LOCKING_H
#define RZ_EIGEN_LOCKING_H

#include "solvers/eigen/spectrum_estimate.h"

/* The arena owns the pairs, which have capacity for k. Without convergence there may be fewer. */
rz_pairs rz_run_lanczos(rz_arena *arena, rz_eigenproblem *p, rz_spectrum_estimate estimate);

/* The same for RITZ_NEAREST, by solves with shift + perturbation. The arena must be empty. */
rz_pairs rz_run_shift_invert(rz_arena *arena, rz_eigenproblem *p, double perturbation);

/* The same for RITZ_SMALLEST or RITZ_LARGEST, by solves with a shift beyond that end. */
rz_pairs rz_run_exterior_shift(rz_arena *arena, rz_eigenproblem *p, double shift);

#endif
