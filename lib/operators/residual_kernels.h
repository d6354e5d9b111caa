/* Residuals in extended precision, for CSR and dense matrices. */
#include "operators/accumulator.h"
#include "sparse/csr.h"

typedef struct {
    rz_residual_args residual;
    rz_csr A;
    const int32_t *rows; /* the scalar rows to compute; null for all */
    int64_t usual;       /* blocks in a row */
} csr_residual_args;

ROW void compute_csr_residual_row(const csr_residual_args *v, const int B, int64_t row,
                                  rz_lanes lanes)
{
    const scalar *x = (const scalar *)v->residual.x;
    int64_t i = row / B, first = v->A.row_offsets[i], count = v->A.row_offsets[i + 1] - first;
    const scalar *values = (const scalar *)v->A.values + (first * B + row % B * count) * B;
    rz_accumulator sum = load_lane_residual(&v->residual, row, lanes);
    for (int64_t k = lanes.index; k < count; k += lanes.size)
        for (int c = 0; c < B; c++)
            subtract_product(&sum, values[k * B + c],
                             x[(int64_t)v->A.column_indices[first + k] * B + c]);
    store_lane_residual(&v->residual, row, lanes, sum);
}

ROW void csr_residual_row(const csr_residual_args *v, int64_t index, rz_lanes lanes)
{
    int64_t row = v->rows ? v->rows[index] : index;
    if (v->A.block == 1 || RZ_COMPLEX)
        compute_csr_residual_row(v, 1, row, lanes);
    else
        compute_csr_residual_row(v, v->A.block, row, lanes);
}
RZ_LANES_KERNEL(TYPED, compute_csr_residual, csr_residual_args, csr_residual_row)

typedef struct {
    rz_residual_args residual;
    const scalar *values; /* square and column-major */
    int64_t usual;        /* the row count */
    bool hermitian;       /* row i is then read contiguously, as the conjugate of column i */
} dense_residual_args;

ROW void dense_residual_row(const dense_residual_args *v, int64_t i, rz_lanes lanes)
{
    int64_t n = v->usual;
    rz_accumulator sum = load_lane_residual(&v->residual, i, lanes);
    for (int64_t j = lanes.index; j < n; j += lanes.size)
        subtract_product(&sum,
                         v->hermitian ? conjugate(v->values[i * n + j]) : v->values[j * n + i],
                         ((const scalar *)v->residual.x)[j]);
    store_lane_residual(&v->residual, i, lanes, sum);
}
RZ_LANES_KERNEL(TYPED, compute_dense_residual, dense_residual_args, dense_residual_row)
