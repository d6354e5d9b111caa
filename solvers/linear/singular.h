/* One right-hand side, from b to a checked x. */
#ifndef RZ_LINEAR_SINGULAR_H
#define RZ_LINEAR_SINGULAR_H

#include "solvers/linear/task.h"

rz_outcome rz_solve_column(ritz_solver *solver, rz_task task);

#endif
