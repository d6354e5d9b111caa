/* CG for several right-hand sides, which share each SpMM and each AMG cycle. */
#ifndef RZ_CG_MULTI_RHS_H
#define RZ_CG_MULTI_RHS_H

#include "solvers/krylov/cg/settings.h"
#include "solvers/krylov/cg/state.h"
#include "solvers/krylov/workspace.h"

/* The method_state of CG. */
typedef struct {
    rz_cg_settings settings;
    cg_args arguments;
    struct rz_multi_rhs_cg *multi_rhs; /* allocated on first use */
} rz_cg_state;

extern const rz_multi_rhs_ops rz_cg_multi_rhs_ops;

void rz_destroy_multi_rhs_cg(rz_krylov_workspace *workspace);

#endif
