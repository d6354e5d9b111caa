/* The infinity norm of a matrix. */
#include "comm/global_kernel.h"
#include "sparse/csr.h"

ROW void row_sum_norm_row(const rz_csr *A, int64_t i, double *maximum)
{
    double sum = 0;
    for (int64_t k = A->row_offsets[i]; k < A->row_offsets[i + 1]; k++)
        sum += magnitude(((const scalar *)A->values)[k]);
    update_maximum(maximum, sum);
}
RZ_GLOBAL_REDUCTION(TYPED, compute_row_sum_norm, rz_csr, row_sum_norm_row, 0, 1)
