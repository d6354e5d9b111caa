/* The row sums of A. */
#include "comm/global_kernel.h"

/* A relative shift this small leaves Jacobi-CG needing some 250 iterations. */
#define NEGLIGIBLE_ROW_SUM 1.6e-3

typedef struct {
    scalar *vector;
    const rz_truncated_double *scale;
} row_sum_args;

ROW void one_row(const row_sum_args *v, int64_t i)
{
    v->vector[i] = make_scalar(1, 0);
}
RZ_KERNEL(TYPED, fill_with_ones, row_sum_args, one_row)

ROW void zero_sum_row(const row_sum_args *v, int64_t i, double *t)
{
    double s = expand_double(v->scale[i]);
    t[0] += magnitude(v->vector[i]) * s * s < NEGLIGIBLE_ROW_SUM;
}
RZ_GLOBAL_REDUCTION(TYPED, count_zero_sums, row_sum_args, zero_sum_row, 1, 0)
