/* Projections, and the sizes that show a null vector. */
#include "comm/global_kernel.h"

typedef struct {
    const scalar *q, *from;
    scalar *y;
    double *coefficient; /* q^H from, in two parts */
} project_args;

ROW void coefficient_row(const project_args *v, int64_t i, double *sum)
{
    scalar q = v->q[i], from = v->from[i];
    sum[0] += inner(q, from);
    sum[1] += (double)real_part(q) * imag_part(from) - (double)imag_part(q) * real_part(from);
}

ROW void coefficient_finish(const project_args *v, const double *sum)
{
    v->coefficient[0] = sum[0];
    v->coefficient[1] = sum[1];
}
RZ_LOOP_KERNEL(TYPED, compute_coefficient, project_args, NOTHING, coefficient_row, 2,
               coefficient_finish)

/* y -= coefficient q; with no coefficient, y -= q. */
ROW void remove_row(const project_args *v, int64_t i)
{
    const double *c = v->coefficient;
    v->y[i] -= c ? make_scalar(c[0], c[1]) * v->q[i] : v->q[i];
}
RZ_KERNEL(TYPED, remove_component, project_args, remove_row)

typedef struct {
    const scalar *y, *product;
    const rz_truncated_double *scale;
    double factor;
} nullity_args;

enum { VECTOR_SQUARES, PRODUCT_SQUARES, QUOTIENT, VECTOR_MAXIMUM };

ROW void nullity_row(const nullity_args *v, int64_t i, double *t)
{
    double s = expand_double(v->scale[i]);
    scalar y = scaled(v->y[i], v->factor / s), product = scaled(v->product[i], v->factor * s);
    t[VECTOR_SQUARES] += inner(y, y);
    t[PRODUCT_SQUARES] += inner(product, product);
    t[QUOTIENT] += inner(y, product);
    update_maximum(&t[VECTOR_MAXIMUM], magnitude(v->y[i]) / s);
}
RZ_GLOBAL_REDUCTION(TYPED, measure_nullity, nullity_args, nullity_row, 3, 1)
