/* The k smallest or largest eigenpairs by LOBPCG. */
#ifndef RZ_EIGEN_LOBPCG_H
#define RZ_EIGEN_LOBPCG_H

#include "solvers/eigen/problem.h"
#include "solvers/precond/precond.h"

/* The arena owns the pairs, which have capacity for k. Without convergence there may be fewer. */
rz_pairs rz_run_lobpcg(rz_arena *arena, rz_eigenproblem *p, const rz_precond *T);

#endif
