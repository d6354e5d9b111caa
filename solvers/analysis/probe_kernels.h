/* Products with random vectors, which show the row scale and the symmetry of a callback. */
#include "comm/global_kernel.h"

typedef struct {
    scalar *u;
    uint64_t seed;
    int64_t first_row;
    const scalar *x;                  /* if not null, u = x times a uniform number in [-1, 1) */
    const rz_truncated_double *scale; /* otherwise u = scale times a number near +1 or -1 */
    const uint8_t *mask;              /* if not null, u = 0 on the marked rows */
} probe_args;

/* With magnitudes in [0.75, 1.25], a row's terms neither all vanish nor cancel exactly. */
ROW void fill_probe_row(const probe_args *v, int64_t i)
{
    double random = rz_random(v->seed, v->first_row + i);
    if (v->x) {
        v->u[i] = scaled(v->x[i], random);
        return;
    }
    double value = (random / 2 + (random < 0 ? -0.75 : 0.75)) * expand_double(v->scale[i]);
    v->u[i] = make_scalar(v->mask && v->mask[i] ? 0 : value, 0);
}
RZ_KERNEL(TYPED, fill_probe, probe_args, fill_probe_row)

typedef struct {
    const scalar *product;
    const rz_truncated_double *scale;
    double *row_norms; /* the mean of |S A S u| over the probes */
    int probe_count;   /* including this one */
    scalar *diagonal;  /* receives row_norms / S^2 */
} row_norm_args;

enum { MAX_ROW_NORM, MAX_INVERSE_ROW_NORM, NONFINITE_ROW_NORM };

ROW void average_row_norms_row(const row_norm_args *v, int64_t i, double *t)
{
    double s = expand_double(v->scale[i]), previous = v->probe_count > 1 ? v->row_norms[i] : 0;
    double norm = previous + (magnitude(v->product[i]) * s - previous) / v->probe_count;
    scalar diagonal = make_scalar(norm / s / s, 0);
    v->row_norms[i] = norm;
    v->diagonal[i] = diagonal;
    update_maximum(&t[MAX_ROW_NORM], norm);
    update_maximum(&t[MAX_INVERSE_ROW_NORM], norm > 0 ? 1 / norm : 0);
    update_maximum(&t[NONFINITE_ROW_NORM], !is_finite(diagonal));
}
RZ_GLOBAL_REDUCTION(TYPED, average_row_norms, row_norm_args, average_row_norms_row, 0, 3)

typedef struct {
    scalar *u[2], *product[2]; /* u is real */
    uint8_t *dirichlet_rows;
    double rounding;
} probe_pair_args;

enum { ASYMMETRY_RE, ASYMMETRY_IM, TERM_SUM, MAX_TERM };

/* u0^T A u1 - conj(u1^T A u0) = u0^T (A - A^H) u1 */
ROW void compare_probes_row(const probe_pair_args *v, int64_t i, double *t)
{
    double u0 = real_part(v->u[0][i]), u1 = real_part(v->u[1][i]);
    scalar y0 = v->product[0][i], y1 = v->product[1][i];
    double size = fabs(u0) * magnitude(y1) + fabs(u1) * magnitude(y0);
    t[ASYMMETRY_RE] += u0 * real_part(y1) - u1 * real_part(y0);
    t[ASYMMETRY_IM] += u0 * imag_part(y1) + u1 * imag_part(y0);
    t[TERM_SUM] += size;
    update_maximum(&t[MAX_TERM], size);
}
RZ_GLOBAL_REDUCTION(TYPED, compare_probes, probe_pair_args, compare_probes_row, 3, 1)

/* A row that holds only its diagonal has the same (A u)(i) / u(i) for every u. */
ROW void clear_coupled_rows_row(const probe_pair_args *v, int64_t i)
{
    scalar first = scaled(v->product[0][i], 1 / (double)real_part(v->u[0][i]));
    scalar second = scaled(v->product[1][i], 1 / (double)real_part(v->u[1][i]));
    if (magnitude(first - second) > v->rounding * magnitude(first))
        v->dirichlet_rows[i] = 0;
}
RZ_KERNEL(TYPED, clear_coupled_rows, probe_pair_args, clear_coupled_rows_row)
