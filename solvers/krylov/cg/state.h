/* The state of conjugate gradients, for the kernels in cg_kernels.h and persistent_cuda.cu. */
#ifndef RZ_CG_STATE_H
#define RZ_CG_STATE_H

#include "solvers/krylov/convergence.h"
#include "solvers/precond/fused_io.h"

enum { PLAIN, SCALED, RHO, CURVATURE, CG_SUMS };

/* No kernel writes what its own threads read. */
typedef struct {
    double rho, rho_min;               /* r^H z for the next iteration, and its minimum so far */
    double z_dot_q;                    /* z^H q, for flexible CG */
    double alpha, rho_used, curvature; /* of the last iteration; rho_used is 0 before the first */
    int breakdown;                     /* an rz_stop_reason, if that iteration broke down */
    double rho_previous;               /* rho_used of the previous iteration */
} cg_scalars;

typedef struct {
    rz_convergence_state *convergence;
    cg_scalars *scalars;
    rz_partial_sums *parts; /* CG_SUMS of them */
    scalar *d, *r, *p, *q;
    const rz_truncated_double *scale;
    double uniform_scale;

    rz_fused_io io;
    bool flexible;

    double sign;             /* of the curvature in a definite matrix */
    double divergence_ratio; /* rz_compute_divergence_ratio() */

    const scalar *residual; /* to start from */
    const int32_t *order;
    double scale_factor;

    cg_scalars current; /* read by `prepare` */
    double beta;
    rz_residual_norms weight;
} cg_args;

ROW double get_row_scale(const cg_args *v, int64_t i)
{
    return v->scale ? expand_double(v->scale[i]) : v->uniform_scale;
}

/* Sets s->breakdown and s->alpha, from s->rho and s->curvature. */
ROW void compute_alpha(const cg_args *v, cg_scalars *s)
{
    bool is_diverging =
        s->rho > v->divergence_ratio * s->rho_min && !v->convergence->is_nonsingular;
    s->breakdown = rz_detect_cg_breakdown(s->rho, s->curvature, v->sign, is_diverging);
    s->alpha = s->breakdown ? 0 : s->rho / s->curvature;
}

/* The beta that made the direction of the iteration in s. */
ROW double get_last_beta(const cg_scalars *s)
{
    return s->rho_previous == 0 ? 0 : s->rho_used / s->rho_previous;
}

/* Call it once the convergence of the iteration in s has been checked. */
ROW void retire_iteration(cg_scalars *s)
{
    s->rho_min = s->rho_used == 0 ? s->rho_min : fmin(s->rho_min, s->rho_used);
    s->rho_previous = s->rho_used;
}

#endif
