#include "dense/vector.h"

#include "dense/vector_kernels.h"

double rz_compute_norm(ritz_context *ctx, ritz_dense x)
{
    rz_reduction sums = reduce_vector_norm(ctx, x.type, x.rows, (scale_args){x.data, 1});
    double maximum = sums.of[VECTOR_PEAK];
    if (sums.of[VECTOR_NOT_FINITE] > 0)
        return INFINITY;
    if (maximum == 0 || (maximum > 1e-100 && maximum < 1e100))
        return sqrt(sums.of[VECTOR_SQUARE]);
    double factor = rz_inverse_power_of_two(maximum);
    sums = reduce_vector_norm(ctx, x.type, x.rows, (scale_args){x.data, factor});
    return sqrt(sums.of[VECTOR_SQUARE]) / factor;
}
