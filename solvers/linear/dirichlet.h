/* With the Dirichlet rows solved first, a Krylov method stays zero on them, and so sees a Hermitian
 * matrix. Both functions overwrite the workspace's scratch vectors. */
#ifndef RZ_LINEAR_DIRICHLET_H
#define RZ_LINEAR_DIRICHLET_H

#include "solvers/krylov/workspace.h"

/* Queues x = b / diag(A) on the Dirichlet rows, which A must have. */
void rz_solve_dirichlet_rows(const rz_krylov_workspace *workspace, const void *b, void *x);

/* What is left of b once they are solved: b itself, or a scratch vector. */
const void *rz_eliminate_dirichlet_rows(const rz_krylov_workspace *workspace, const void *b);

#endif
