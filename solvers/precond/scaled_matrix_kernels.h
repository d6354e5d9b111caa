/* The values of S A S, and their conversion to single precision. */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;
    const rz_truncated_double *scale;
    const uint8_t *dirichlet_rows;
    double sign;
    wide *to; /* may be A's values */
} scale_matrix_args;

ROW void scale_matrix_entry(const scale_matrix_args *v, int64_t i, int64_t k)
{
    int block = v->A.block;
    for (int r = 0; r < block; r++)
        for (int c = 0; c < block; c++) {
            int64_t at = rz_get_value_index(&v->A, i, k, r) + c;
            int64_t row = i * block + r, column = (int64_t)v->A.column_indices[k] * block + c;
            bool is_eliminated = v->dirichlet_rows && row != column && v->dirichlet_rows[column];
            /* One factor for both keeps the symmetry exact. */
            double factor = is_eliminated ? 0
                                          : v->sign * expand_double(v->scale[row]) *
                                                expand_double(v->scale[column]);
            v->to[at] = (wide)((const scalar *)v->A.values)[at] * factor;
        }
}
RZ_NONZERO_KERNEL(TYPED, scale_matrix, scale_matrix_args, scale_matrix_entry)

typedef struct {
    const scalar *from;
    single *to;
} round_to_single_args;

ROW void round_to_single_row(const round_to_single_args *v, int64_t i)
{
    v->to[i] = (single)v->from[i];
}
RZ_KERNEL(TYPED, round_to_single, round_to_single_args, round_to_single_row)
