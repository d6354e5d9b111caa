/* Small operations on vectors. */
#include "comm/global_kernel.h"

typedef struct {
    scalar *x;
    uint64_t seed;
    bool signs;                       /* +1 and -1, rather than parts that are uniform on [-1, 1) */
    const rz_truncated_double *scale; /* if not null, a factor for each element */
} random_args;

ROW void random_row(const random_args *v, int64_t i)
{
    double re = rz_random(v->seed, 2 * i), im = rz_random(v->seed, 2 * i + 1);
    scalar x = v->signs ? make_scalar(re < 0 ? -1 : 1, 0) : make_scalar(re, im);
    v->x[i] = v->scale ? scaled(x, expand_double(v->scale[i])) : x;
}
RZ_KERNEL(TYPED, random_vector, random_args, random_row)

typedef struct {
    const scalar *x;
    double factor;
    scalar *y; /* may be x */
} scale_args;

/* y = factor x */
ROW void rescale_row(const scale_args *v, int64_t i)
{
    v->y[i] = scaled(v->x[i], v->factor);
}
RZ_KERNEL(TYPED, rescale_vector, scale_args, rescale_row)

typedef struct {
    const scalar *x;
    const int32_t *order;
    scalar *y;
} scatter_args;

ROW void scatter_row(const scatter_args *v, int64_t i)
{
    v->y[v->order[i]] = v->x[i];
}
RZ_KERNEL(TYPED, scatter_vector, scatter_args, scatter_row)

typedef struct {
    const scalar *from;
    scalar *to;
    int64_t from_stride, to_stride, columns;
} columns_args;

ROW void columns_row(const columns_args *v, int64_t i)
{
    for (int64_t j = 0; j < v->columns; j++)
        v->to[j * v->to_stride + i] = v->from[j * v->from_stride + i];
}
RZ_KERNEL(TYPED, copy_columns, columns_args, columns_row)

enum { VECTOR_SQUARE, VECTOR_NOT_FINITE, VECTOR_PEAK };

/* |factor x|^2, and the largest magnitude in x. */
ROW void size_row(const scale_args *v, int64_t i, double *t)
{
    scalar x = v->x[i];
    t[VECTOR_SQUARE] += scaled_square(x, v->factor);
    t[VECTOR_NOT_FINITE] += !is_finite(x);
    update_maximum(&t[VECTOR_PEAK], magnitude(x));
}
RZ_GLOBAL_REDUCTION(TYPED, reduce_vector_norm, scale_args, size_row, 2, 1)
