/* Between the caller's order and the operator's. */
#include "core/kernel.h"

typedef struct {
    const rz_truncated_double *from;
    const int32_t *order;
    rz_truncated_double *to;
} reorder_args;

ROW void reorder_row(const reorder_args *v, int64_t i)
{
    v->to[i] = v->from[v->order[i]];
}
RZ_KERNEL(INDEX, reorder_scale, reorder_args, reorder_row)

typedef struct {
    const scalar *x, *d, *p; /* x is null if zero */
    const int32_t *order;
    double pending, scale_factor;
    scalar *result;
} correction_args;

/* result = x + (d + pending p) / scale_factor */
ROW void correction_row(const correction_args *v, int64_t i)
{
    int64_t at = v->order ? v->order[i] : i;
    scalar zero = 0, x = v->x ? v->x[at] : zero, p = v->pending != 0 ? v->p[i] : zero;
    v->result[at] = x + scaled(v->d[i] + (real)v->pending * p, 1 / v->scale_factor);
}
RZ_KERNEL(TYPED, add_correction, correction_args, correction_row)
