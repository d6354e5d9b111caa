/* Automatic selection of the method, and the fallbacks when it fails. */
#ifndef RZ_EIGEN_SELECTION_H
#define RZ_EIGEN_SELECTION_H

#include "solvers/eigen/problem.h"

/* Fills in the results and the problem's report. */
void rz_solve_eigenproblem(rz_eigenproblem *p, ritz_eigenpairs results);

#endif
