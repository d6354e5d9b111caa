/* The vector passes of conjugate gradients. With Jacobi they move 72 bytes a row in FP64. */
#include "solvers/krylov/cg/state.h"

/* r = scale_factor residual */
ROW void start_row(const cg_args *v, int64_t i, double *sum)
{
    scalar r = scaled(v->residual[v->order ? v->order[i] : i], v->scale_factor);
    sum[0] += fused_io_store(&v->io, i, r, get_row_scale(v, i));
    v->r[i] = r;
}

ROW void start_finish(const cg_args *v, const double *sum)
{
    cg_scalars initial = {sum[0], INFINITY};
    *v->scalars = initial;
}
RZ_LOOP_KERNEL(TYPED, cg_start, cg_args, NOTHING, start_row, 1, start_finish)

ROW scalar load_preconditioned(const cg_args *v, int64_t i)
{
    scalar zero = 0, r = v->io.z ? zero : v->r[i];
    return fused_io_load(&v->io, i, r, v->io.is_scaled ? get_row_scale(v, i) : 1, 1);
}

/* d += alpha p for the last iteration, while p is loaded; then p = z + beta p. */
ROW void direction_row(const cg_args *v, int64_t i)
{
    bool first = v->current.rho_used == 0 && !v->current.breakdown;
    scalar zero = 0, d = first ? zero : v->d[i], p = first ? zero : v->p[i];
    scalar z = load_preconditioned(v, i);
    v->d[i] = d + (real)v->current.alpha * p;
    v->p[i] = v->current.breakdown ? p : z + (real)v->beta * p;
}

ROW void flexible_dot_row(const cg_args *v, int64_t i, double *sum)
{
    sum[0] += inner(load_preconditioned(v, i), v->q[i]);
}

ROW void flexible_dot_finish(const cg_args *v, const double *sum)
{
    v->scalars->z_dot_q = sum[0];
}
RZ_LOOP_KERNEL(TYPED, cg_flexible_dot, cg_args, NOTHING, flexible_dot_row, 1, flexible_dot_finish)

ROW void direction_prepare(cg_args *v)
{
    cg_scalars s = v->current = *v->scalars;
    v->beta = s.rho_used == 0 ? 0 : v->flexible ? -s.z_dot_q / s.curvature : s.rho / s.rho_used;
}

ROW void unfused_direction_row(const cg_args *v, int64_t i, const double *no_sums)
{
    (void)no_sums;
    direction_row(v, i);
}
RZ_LOOP_KERNEL(TYPED, cg_direction, cg_args, direction_prepare, unfused_direction_row, 0, NOTHING)

ROW void store_coefficients(const cg_args *v)
{
    v->scalars->alpha = v->current.alpha;
    v->scalars->rho_used = v->current.rho;
    v->scalars->curvature = v->current.curvature;
    v->scalars->breakdown = v->current.breakdown;
}

/* r -= alpha q */
ROW void residual_row(const cg_args *v, int64_t i, double *sum)
{
    scalar r = v->r[i] - (real)v->current.alpha * v->q[i];
    double s = get_row_scale(v, i);
    add_squares(sum, v->weight, r, s);
    sum[RHO] += fused_io_store(&v->io, i, r, s);
    v->r[i] = r;
    if (i == 0)
        store_coefficients(v);
}

ROW void residual_prepare(cg_args *v)
{
    cg_scalars *s = &v->current;
    s->rho = v->scalars->rho;
    s->rho_min = v->scalars->rho_min;
    v->weight = v->convergence->weight;
    reduce_partial_sums(&v->parts[CURVATURE], 1, &s->curvature);
    compute_alpha(v, s);
}

/* For a rank with no rows. */
ROW void store_coefficients_row(const cg_args *v, int64_t only, const double *no_sums)
{
    (void)only, (void)no_sums;
    store_coefficients(v);
}
RZ_LOOP_KERNEL(TYPED, cg_store_coefficients, cg_args, residual_prepare, store_coefficients_row, 0,
               NOTHING)

RZ_PARTIAL_SUMS_KERNEL(TYPED, cg_residual, cg_args, residual_prepare, residual_row, 3)

ROW int check_convergence_on_leader(const cg_args *v)
{
    cg_scalars s = *v->scalars;
    rz_convergence_state convergence = *v->convergence;
    double sum[RHO + 1];
    reduce_partial_sums(v->parts, RHO + 1, sum);
    if (!is_leader())
        return RZ_RUNNING;
    double beta = get_last_beta(&s);
    retire_iteration(&s);
    v->scalars->rho = sum[RHO];
    v->scalars->rho_min = s.rho_min;
    v->scalars->rho_previous = s.rho_previous;
    v->convergence->pending = v->io.r ? s.alpha : 0;
    return s.breakdown ? s.breakdown
                       : (int)check_convergence(v->convergence, convergence, sum, s.alpha, beta);
}

ROW void fused_direction_prepare(cg_args *v)
{
    v->current.alpha = v->scalars->alpha;
    v->current.rho_used = v->scalars->rho_used;
    v->current.breakdown = v->scalars->breakdown;
    reduce_partial_sums(&v->parts[RHO], 1, &v->current.rho);
    v->beta = v->current.rho / v->current.rho_used;
}

/* With no rows, this only checks convergence. */
RZ_LEADER_KERNEL(TYPED, cg_check_and_update_direction, cg_args, fused_direction_prepare,
                 direction_row, check_convergence_on_leader)
