/* Vector kernels of the matrix functions. S is the diagonal matrix (D + shift I)^(-1/2). */
#include "comm/global_kernel.h"

typedef struct {
    const rz_truncated_double *scale; /* D^(-1/2) */
    double shift, sign;
} rz_scaling;

ROW double get_scale_factor(const rz_scaling *S, int64_t i)
{
    double scale = expand_double(S->scale[i]);
    return S->shift == 0 ? scale : scale / sqrt(1 + S->shift * scale * scale);
}

typedef struct {
    rz_scaling S;
    const scalar *x, *product, *b;
    double weight;
    scalar *y;
    double *dot; /* may be NULL */
} scaling_args;

/* y = S x */
ROW void scale_input_row(const scaling_args *v, int64_t i)
{
    v->y[i] = scaled(v->x[i], get_scale_factor(&v->S, i));
}
RZ_KERNEL(TYPED, apply_shifted_scaling, scaling_args, scale_input_row)

/* y = weight S (sign A + shift I) S x and dot = x^H y, given product = A S x. */
ROW void scale_output_row(const scaling_args *v, int64_t i, double *sum)
{
    double s = get_scale_factor(&v->S, i);
    scalar x = v->x[i];
    scalar y = scaled(v->product[i], v->weight * v->S.sign * s) +
               scaled(x, v->weight * (v->S.shift * s * s));
    v->y[i] = y;
    sum[0] += inner(x, y);
}

ROW void scale_output_finish(const scaling_args *v, const double *sum)
{
    if (v->dot)
        *v->dot = sum[0];
}
RZ_LOCAL_LOOP_KERNEL(TYPED, finish_scaled_product, scaling_args, NOTHING, scale_output_row, 1,
                     scale_output_finish)

/* y = S (weight b - (sign A + shift I) x), given product = A x. */
ROW void scaled_residual_row(const scaling_args *v, int64_t i)
{
    double s = get_scale_factor(&v->S, i);
    v->y[i] = scaled(v->b[i], v->weight * s) - scaled(v->product[i], v->S.sign * s) -
              scaled(v->x[i], v->S.shift * s);
}
RZ_KERNEL(TYPED, compute_shifted_residual, scaling_args, scaled_residual_row)

ROW void log_scale_row(const rz_scaling *S, int64_t i, double *sum)
{
    sum[0] += log(expand_double(S->scale[i]));
}
RZ_GLOBAL_REDUCTION(INDEX, sum_log_scale_factors, rz_scaling, log_scale_row, 1, 0)

typedef struct {
    const scalar *x;
    scalar *y;
    double weight;
} vector_pair_args;

/* y += weight x */
ROW void add_term_row(const vector_pair_args *v, int64_t i)
{
    v->y[i] += scaled(v->x[i], v->weight);
}
RZ_KERNEL(TYPED, add_function_term, vector_pair_args, add_term_row)

/* Re(x^H y) */
ROW void quadratic_form_row(const vector_pair_args *v, int64_t i, double *sum)
{
    sum[0] += inner(v->x[i], v->y[i]);
}
RZ_GLOBAL_REDUCTION(TYPED, compute_quadratic_form, vector_pair_args, quadratic_form_row, 1, 0)
