/* Residuals of eigenpairs, and the size of rounding in them. */
#include "comm/global_kernel.h"

typedef struct {
    double value;
    double unit;                      /* scale of |r|, so that its square cannot overflow */
    double residual, x_norm, Mx_norm; /* 2-norms */
    double mass;                      /* x^H M x */
    double scaled_distance;           /* |S r| / |S M x| */
} pair_measures;

typedef struct {
    pair_measures *measures;
    const scalar *x, *Ax, *Mx;
    scalar *r;
    const rz_truncated_double *scale; /* S = diag(M)^-1/2; null without M */
    double norm_of_A, norm_of_M;
    double value, factor; /* read by `prepare` */
} pair_args;

ROW void quotient_row(const pair_args *v, int64_t i, double *sum)
{
    scalar x = v->x[i], Ax = v->Ax[i], Mx = v->Mx[i];
    sum[0] += inner(x, Ax);
    sum[1] += inner(x, Mx);
    sum[2] += scaled_square(x, 1);
    sum[3] += scaled_square(Mx, 1);
}

ROW void quotient_finish(const pair_args *v, const double *sum)
{
    double value = sum[0] / sum[1];
    pair_measures measures = {value,
                              fmax(v->norm_of_A, fabs(value) * v->norm_of_M),
                              0,
                              sqrt(sum[2]),
                              sqrt(sum[3]),
                              sum[1],
                              0};
    *v->measures = measures;
}
RZ_LOOP_KERNEL(TYPED, rayleigh_quotient, pair_args, NOTHING, quotient_row, 4, quotient_finish)

ROW void residual_prepare(pair_args *v)
{
    v->value = v->measures->value;
    v->factor = 1 / v->measures->unit;
}

/* r = A x - value M x */
ROW void residual_row(const pair_args *v, int64_t i, double *sum)
{
    scalar Mx = v->Mx[i], r = v->Ax[i] - scaled(Mx, v->value);
    if (v->scale) {
        double s = expand_double(v->scale[i]);
        sum[1] += scaled_square(r, v->factor * v->norm_of_M * s);
        sum[2] += scaled_square(Mx, s);
    }
    v->r[i] = r;
    sum[0] += scaled_square(r, v->factor);
}

ROW void residual_finish(const pair_args *v, const double *sum)
{
    v->measures->residual = sqrt(sum[0]) * v->measures->unit;
    if (v->scale)
        v->measures->scaled_distance = sqrt(sum[1] / sum[2]) * (v->measures->unit / v->norm_of_M);
}
RZ_LOOP_KERNEL(TYPED, pair_residual, pair_args, residual_prepare, residual_row, 3, residual_finish)

typedef struct {
    const scalar *x;
    scalar *y;
    int sample;
} scramble_args;

/* y = x with random signs; after sample 0 also with random weights, which cannot cancel exactly */
ROW void scramble_row(const scramble_args *v, int64_t i)
{
    scalar x = v->x[i];
    double weight = rz_random(v->sample, i);
    v->y[i] = scaled(x, v->sample ? weight : weight < 0 ? -1 : 1);
}
RZ_KERNEL(TYPED, scramble_signs, scramble_args, scramble_row)

typedef struct {
    const scalar *x, *y;
    double factor, term_factor;
} rounding_args;

/* |factor y|^2, the sum of the terms |x[i] y[i]|, and that of the squares of term_factor times them
 */
ROW void rounding_row(const rounding_args *v, int64_t i, double *t)
{
    scalar y = v->y[i];
    t[0] += scaled_square(y, v->factor);
    double term = magnitude(v->x[i]) * magnitude(y);
    t[1] += term;
    t[2] += term * v->term_factor * (term * v->term_factor);
}
RZ_GLOBAL_REDUCTION(TYPED, measure_rounding_scales, rounding_args, rounding_row, 3, 0)

typedef struct {
    const scalar *y; /* A times a vector whose real and imaginary parts are at most 1 */
    double *sizes;
} row_size_args;

/* Raises sizes[i] to |y[i]|, and returns the count, sum and maximum of their finite reciprocals. */
ROW void row_size_row(const row_size_args *v, int64_t i, double *t)
{
    double size = fmax(v->sizes[i], magnitude(v->y[i]) * (RZ_COMPLEX ? 0.7 : 1));
    v->sizes[i] = size;
    double reciprocal = size > 0 ? 1 / size : 0;
    t[0] += size > 0;
    t[1] += reciprocal;
    update_maximum(&t[2], reciprocal);
}
RZ_GLOBAL_REDUCTION(TYPED, accumulate_row_sizes, row_size_args, row_size_row, 2, 1)
