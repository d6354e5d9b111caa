/* The vector passes of multi-shift CG. The seed system keeps its last few residuals, and the shifts
 * are updated from them in one pass, so in FP64 an iteration moves 68 bytes a row and 8 more a
 * shift. */
#include "comm/global_kernel.h"
#include "ritz/many.h"

enum { KEPT_RESIDUALS = 4 };

typedef struct {
    double offset;      /* from the seed's shift */
    double zeta, ratio; /* its residual is zeta r; the last iteration multiplied zeta by ratio */
    double alpha, min_square;
    int64_t iteration_count;
    bool is_finished;
    ritz_reason reason; /* STAGNATED means only that it has not broken down */
    struct {
        double weight, beta, alpha; /* p = weight r + beta p, then d += alpha p */
    } deferred[KEPT_RESIDUALS];
} shift_state;

/* The constant scale^2 serves as a preconditioner, which keeps the numbers in range. */
typedef struct {
    int stop, count;
    int64_t iteration_count, max_iterations;
    double shift, scale;
    double target;  /* for |r|^2 / |first r|^2 */
    double epsilon; /* the type's epsilon */
    double rho_first, rho, alpha, beta;
    double p_square, p_dot_q;
} seed_state;

typedef struct {
    seed_state *seed;
    shift_state *shifts;
    int64_t n;
    scalar *p, *q;
    scalar *r; /* the loop body starts from column 0, and each iteration fills the next */
    scalar *directions, *d; /* a column for each shift */
    const scalar *residual; /* to start from, in the caller's order */
    const int32_t *order;
    double scale_factor;
    int slot; /* of the iteration */

    double shift, scale, coefficient; /* read by `prepare` */
    int64_t first_deferred;
    int count;
} shifted_args;

ROW void shifted_start_row(const shifted_args *v, int64_t i, double *sum)
{
    v->r[i] = scaled(v->residual[v->order ? v->order[i] : i], v->scale_factor);
    sum[0] += scaled_square(v->r[i], v->scale);
}

ROW void shifted_start_finish(const shifted_args *v, const double *sum)
{
    v->seed->rho_first = v->seed->rho = sum[0];
}
RZ_LOOP_KERNEL(TYPED, shifted_start, shifted_args, NOTHING, shifted_start_row, 1,
               shifted_start_finish)

ROW void shifted_direction_prepare(shifted_args *v)
{
    v->scale = v->seed->scale;
    v->coefficient = v->seed->beta;
}

ROW void shifted_direction_row(const shifted_args *v, int64_t i, double *sum)
{
    scalar zero = 0, p = v->coefficient != 0 ? v->p[i] : zero;
    p = scaled(v->r[v->slot * v->n + i], v->scale * v->scale) + (real)v->coefficient * p;
    v->p[i] = p;
    sum[0] += scaled_square(p, 1 / v->scale);
}

ROW void shifted_direction_finish(const shifted_args *v, const double *sum)
{
    v->seed->p_square = sum[0];
}
RZ_LOOP_KERNEL(TYPED, shifted_direction, shifted_args, shifted_direction_prepare,
               shifted_direction_row, 1, shifted_direction_finish)

ROW void shifted_residual_prepare(shifted_args *v)
{
    seed_state s = *v->seed;
    v->scale = s.scale;
    v->shift = s.shift;
    v->coefficient = s.rho / (s.p_dot_q + s.shift * s.scale * s.scale * s.p_square);
}

/* The next r is r - alpha (q + shift p). */
ROW void shifted_residual_row(const shifted_args *v, int64_t i, double *sum)
{
    scalar zero = 0, p = v->shift != 0 ? v->p[i] : zero;
    scalar r = v->r[v->slot * v->n + i] - (real)v->coefficient * (v->q[i] + scaled(p, v->shift));
    v->r[(v->slot + 1) * v->n + i] = r;
    sum[0] += scaled_square(r, v->scale);
}

/* Advances a shift by the seed's iteration, whose alpha is `alpha` and which left rho. */
ROW void advance_shift(shift_state *state, const seed_state *seed, double alpha, double rho)
{
    double scale_squared = seed->scale * seed->scale, zeta = state->zeta,
           previous_ratio = state->ratio;
    double history_term =
        seed->iteration_count ? seed->beta / seed->alpha * (1 - previous_ratio) : 0;
    double ratio = 1 / (1 + alpha * (state->offset * scale_squared + history_term)),
           shift_alpha = alpha * ratio;
    double square = zeta * ratio * zeta * ratio * rho / seed->rho_first;
    double min_square = state->min_square, epsilon = seed->epsilon;
    bool has_sign_changed = shift_alpha * state->alpha < 0;
    bool is_curvature_zero =
        fabs(seed->rho / alpha) <= epsilon * seed->p_square; /* so its sign is noise */
    ritz_reason breakdown = has_sign_changed && is_curvature_zero    ? RITZ_REASON_INCONSISTENT
                            : has_sign_changed || isinf(shift_alpha) ? RITZ_REASON_INDEFINITE
                            : !isfinite(shift_alpha + square)        ? RITZ_REASON_BREAKDOWN
                            : square * epsilon > min_square          ? RITZ_REASON_INCONSISTENT
                                                                     : RITZ_REASON_CONVERGED;
    if (breakdown) {
        state->reason = breakdown;
        state->is_finished = true;
        return;
    }
    int slot = (int)(seed->iteration_count % KEPT_RESIDUALS);
    state->deferred[slot].weight = zeta * scale_squared;
    state->deferred[slot].beta = seed->beta * previous_ratio * previous_ratio;
    state->deferred[slot].alpha = state->alpha = shift_alpha;
    state->zeta = zeta * ratio;
    state->ratio = ratio;
    state->min_square = fmin(min_square, square);
    state->iteration_count = seed->iteration_count + 1;
    state->is_finished = square <= seed->target;
}

ROW void shifted_residual_finish(const shifted_args *v, const double *sum)
{
    seed_state s = *v->seed;
    bool all_finished = true;
    for (shift_state *state = v->shifts; state < v->shifts + s.count; state++) {
        if (!state->is_finished)
            advance_shift(state, &s, v->coefficient, sum[0]);
        all_finished &= state->is_finished;
    }
    s.alpha = v->coefficient;
    s.beta = sum[0] / s.rho;
    s.rho = sum[0];
    s.iteration_count++;
    double floor = s.epsilon * s.epsilon;
    s.stop = all_finished || s.iteration_count >= s.max_iterations ||
             !(s.rho > floor * floor * s.rho_first);
    *v->seed = s;
}
RZ_LOOP_KERNEL(TYPED, shifted_residual, shifted_args, shifted_residual_prepare,
               shifted_residual_row, 1, shifted_residual_finish)

ROW void apply_deferred_prepare(shifted_args *v)
{
    v->first_deferred = (v->seed->iteration_count - 1) / KEPT_RESIDUALS * KEPT_RESIDUALS;
    v->count = v->seed->count;
}

ROW void apply_deferred_row(const shifted_args *v, int64_t i, const double *sum)
{
    scalar zero = 0, r[KEPT_RESIDUALS];
    for (int slot = 0; slot < KEPT_RESIDUALS; slot++)
        r[slot] = v->r[slot * v->n + i];
    v->r[i] = v->r[KEPT_RESIDUALS * v->n + i];
    for (int k = 0; k < v->count; k++) {
        const shift_state *state = &v->shifts[k];
        int64_t deferred = state->iteration_count - v->first_deferred, element = k * v->n + i;
        if (deferred <= 0)
            continue;
        scalar p = v->first_deferred ? v->directions[element] : zero;
        scalar d = v->first_deferred ? v->d[element] : zero;
        for (int slot = 0; slot < KEPT_RESIDUALS; slot++)
            if (slot < deferred) {
                p = scaled(r[slot], state->deferred[slot].weight) +
                    (real)state->deferred[slot].beta * p;
                d += scaled(p, state->deferred[slot].alpha);
            }
        v->directions[element] = p;
        v->d[element] = d;
    }
    (void)sum;
}
RZ_LOOP_KERNEL(TYPED, shifted_apply_deferred, shifted_args, apply_deferred_prepare,
               apply_deferred_row, 0, NOTHING)
