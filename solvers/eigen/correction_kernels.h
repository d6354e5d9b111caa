/* Vector updates for the refinement of eigenvectors. */
#include "core/kernel.h"

typedef struct {
    const scalar *x, *y;
    double factor;
    scalar *result; /* may be x or y */
} subtract_args;

/* result = x - factor y */
ROW void subtract_multiple_row(const subtract_args *v, int64_t i)
{
    v->result[i] = v->x[i] - scaled(v->y[i], v->factor);
}
RZ_KERNEL(TYPED, subtract_multiple, subtract_args, subtract_multiple_row)

typedef struct {
    const scalar *x;
    const int32_t *order;
    scalar *y;
} gather_correction_args;

ROW void gather_correction_row(const gather_correction_args *v, int64_t i)
{
    v->y[i] = v->x[v->order[i]];
}
RZ_KERNEL(TYPED, gather_correction, gather_correction_args, gather_correction_row)
