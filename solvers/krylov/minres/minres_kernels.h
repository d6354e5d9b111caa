/* The vector passes of MINRES. With Jacobi they move 132 bytes a row in FP64. */
#include "solvers/krylov/convergence.h"
#include "solvers/precond/fused_io.h"

typedef struct {
    double alpha, rho; /* p^H q and beta'^2, as the passes leave them */
    double beta, beta_before, gamma, gamma_before;
    double c, s, phi;
    double partial_delta, epsilon;  /* of the next column, after the rotation before last */
    double ww, ww_before, ww_cross; /* products of w and w_before, in the inverse of M */
    double largest;                 /* column of T */
    bool odd;                       /* the pairs of vectors are swapped */
} minres_scalars;

typedef struct {
    rz_convergence_state *convergence;
    minres_scalars *scalars;
    scalar *d, *r, *p, *q, *u, *u_before, *w, *w_before;
    const rz_truncated_double *scale;
    double uniform_scale;
    const rz_truncated_double *balanced; /* the scale around M'; null unless `io` is scaled */
    rz_fused_io io;
    double null_threshold; /* |A w| / (|A| |w|) at which w may be a null vector */

    const scalar *residual; /* to start from */
    double scale_factor;

    /* Set by `prepare`. */
    double last_weight, previous_weight, step_length, residual_factor, inverse_beta;
    rz_stop_reason breakdown;
    rz_residual_norms weight;
} minres_args;

ROW double get_io_scale(const minres_args *v, int64_t i)
{
    return v->balanced ? expand_double(v->balanced[i]) : 1;
}

/* u = r = scale_factor residual */
ROW void minres_start_row(const minres_args *v, int64_t i, double *sum)
{
    scalar zero = 0, r = scaled(v->residual[i], v->scale_factor);
    sum[0] += fused_io_store(&v->io, i, r, get_io_scale(v, i));
    v->u[i] = v->r[i] = r;
    v->d[i] = v->u_before[i] = v->w[i] = v->w_before[i] = zero;
}

ROW void store_rho(const minres_args *v, const double *sum)
{
    v->scalars->rho = sum[0];
}
RZ_LOOP_KERNEL(TYPED, minres_start, minres_args, NOTHING, minres_start_row, 1, store_rho)

ROW void first_direction_prepare(minres_args *v)
{
    v->inverse_beta = 1 / sqrt(v->scalars->rho);
}

/* p = M u / beta */
ROW void first_direction_row(const minres_args *v, int64_t i, const double *sum)
{
    v->p[i] = fused_io_load(&v->io, i, v->u[i], get_io_scale(v, i), v->inverse_beta);
    (void)sum;
}

/* The unused sum makes this wait for every row, as each has read rho. */
ROW void first_direction_finish(const minres_args *v, const double *sum)
{
    double beta = 1 / v->inverse_beta;
    minres_scalars initial = {0};
    initial.beta = initial.phi = beta;
    initial.beta_before = INFINITY;
    initial.gamma = initial.gamma_before = 1;
    initial.c = -1;
    *v->scalars = initial;
    (void)sum;
}
RZ_LOOP_KERNEL(TYPED, minres_first_direction, minres_args, first_direction_prepare,
               first_direction_row, 1, first_direction_finish)

/* A new u or w overwrites the one before last, so the two arrays swap roles in each iteration. */
ROW void select_vectors(minres_args *v, bool odd)
{
    scalar *u = v->u, *w = v->w;
    if (odd) {
        v->u = v->u_before, v->u_before = u;
        v->w = v->w_before, v->w_before = w;
    }
}

ROW void lanczos_prepare(minres_args *v)
{
    const minres_scalars *s = v->scalars;
    v->last_weight = s->alpha / s->beta;
    v->previous_weight = s->beta / s->beta_before;
    select_vectors(v, s->odd);
}

/* u' = q - (alpha / beta) u - (beta / beta_before) u_before */
ROW void lanczos_row(const minres_args *v, int64_t i, double *sum)
{
    scalar u =
        v->q[i] - scaled(v->u_before[i], v->previous_weight) - scaled(v->u[i], v->last_weight);
    sum[0] += fused_io_store(&v->io, i, u, get_io_scale(v, i));
    v->u_before[i] = u;
}
RZ_LOOP_KERNEL(TYPED, minres_lanczos, minres_args, lanczos_prepare, lanczos_row, 1, store_rho)

/* The scalars after this iteration, and the weights of w and w_before in w'. */
ROW minres_scalars apply_rotation(const minres_scalars *s, double *last_weight,
                                  double *previous_weight)
{
    minres_scalars next = *s;
    double beta = sqrt(s->rho), diagonal = s->s * s->partial_delta - s->c * s->alpha;
    double a = *last_weight = (s->c * s->partial_delta + s->s * s->alpha) / s->gamma;
    double b = *previous_weight = s->epsilon / s->gamma_before;
    next.beta = beta, next.beta_before = s->beta;
    next.gamma = hypot(diagonal, beta), next.gamma_before = s->gamma;
    next.c = diagonal / next.gamma, next.s = beta / next.gamma;
    next.phi = next.s * s->phi;
    next.partial_delta = -s->c * beta, next.epsilon = s->s * beta;
    next.ww = 1 + fmax(0.0, a * a * s->ww + 2 * a * b * s->ww_cross + b * b * s->ww_before);
    next.ww_cross = -a * s->ww - b * s->ww_cross;
    next.ww_before = s->ww;
    next.largest = fmax(s->largest, fabs(s->alpha) + beta);
    next.odd = !s->odd;
    return next;
}

/* gamma' is the norm of A w'. */
ROW void update_prepare(minres_args *v)
{
    minres_scalars s = *v->scalars, next = apply_rotation(&s, &v->last_weight, &v->previous_weight);
    double negligible =
        v->convergence->is_nonsingular ? 0 : v->null_threshold * next.largest * sqrt(next.ww);
    v->breakdown = !isfinite(next.gamma)      ? RZ_BREAKDOWN
                   : next.gamma <= negligible ? RZ_SINGULAR
                                              : RZ_RUNNING;
    v->step_length = v->breakdown ? 0 : next.c * s.phi / next.gamma;
    v->residual_factor = next.s * next.s;
    v->inverse_beta = next.beta > 0 ? 1 / next.beta : 0;
    v->weight = v->convergence->weight;
    select_vectors(v, s.odd);
}

/* w', d, r and p, as in minres.c. */
ROW void update_row(const minres_args *v, int64_t i, double *sum)
{
    scalar u = v->u_before[i], d = v->d[i];
    scalar w =
        v->p[i] - scaled(v->w_before[i], v->previous_weight) - scaled(v->w[i], v->last_weight);
    scalar r = (real)v->residual_factor * v->r[i] - scaled(u, v->step_length);
    scalar p = fused_io_load(&v->io, i, u, get_io_scale(v, i), v->inverse_beta);
    add_squares(sum, v->weight, r, v->scale ? expand_double(v->scale[i]) : v->uniform_scale);
    v->w_before[i] = w;
    v->r[i] = r;
    v->d[i] = v->breakdown ? d : d + scaled(w, v->step_length);
    v->p[i] = v->breakdown ? w : p;
}

ROW void update_finish(const minres_args *v, const double *sum)
{
    double last_weight, previous_weight;
    *v->scalars = apply_rotation(v->scalars, &last_weight, &previous_weight);
    if (v->breakdown) {
        v->convergence->stop = v->breakdown;
        return;
    }
    update_convergence(v->convergence, sum, 0, 0);
    if (v->inverse_beta == 0) /* the Krylov space is exhausted */
        v->convergence->stop = RZ_CONVERGED;
}
RZ_LOOP_KERNEL(TYPED, minres_update, minres_args, update_prepare, update_row, 2, update_finish)
