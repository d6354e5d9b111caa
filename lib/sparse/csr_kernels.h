/* Row lengths, diagonals and transposes. */
#include "core/kernel.h"
#include "sparse/csr.h"

ROW void longest_row_row(const rz_csr *A, int64_t i, double *t)
{
    update_maximum(t, (double)(A->row_offsets[i + 1] - A->row_offsets[i]));
}
RZ_REDUCTION(INDEX, measure_rows, rz_csr, longest_row_row, 0, 1)

typedef struct {
    rz_csr A;
    double *diagonal;
} read_diagonal_args;

ROW void read_diagonal_row(const read_diagonal_args *v, int64_t i)
{
    int64_t k = rz_find_nonzero(&v->A, i, i);
    v->diagonal[i] = k < 0 ? 0 : real_part(((const scalar *)v->A.values)[k]);
}
RZ_KERNEL(TYPED, read_diagonal, read_diagonal_args, read_diagonal_row)

typedef struct {
    rz_csr A, pruned;
} prune_zeros_args;

/* Sets the row's length while `pruned` has no columns, and then its entries. */
ROW void prune_zeros_row(const prune_zeros_args *v, int64_t i)
{
    int64_t to = v->pruned.column_indices ? v->pruned.row_offsets[i] : 0;
    for (int64_t k = v->A.row_offsets[i]; k < v->A.row_offsets[i + 1]; k++) {
        scalar a = ((const scalar *)v->A.values)[k];
        if (v->pruned.column_indices && !is_zero(a)) {
            v->pruned.column_indices[to] = v->A.column_indices[k];
            ((scalar *)v->pruned.values)[to] = a;
        }
        to += !is_zero(a);
    }
    if (!v->pruned.column_indices)
        v->pruned.row_offsets[i] = to;
}
RZ_KERNEL(TYPED, prune_zeros, prune_zeros_args, prune_zeros_row)

typedef struct {
    rz_csr A;
    int32_t *key, *row;
} column_key_args;

ROW void column_key_entry(const column_key_args *v, int64_t i, int64_t k)
{
    v->key[k] = v->A.column_indices[k];
    v->row[k] = (int32_t)i;
}
RZ_NONZERO_KERNEL(INDEX, key_by_column, column_key_args, column_key_entry)

typedef struct {
    const int32_t *key; /* ascending */
    int64_t keys;
    int64_t *start;
} key_start_args;

ROW void key_start_row(const key_start_args *v, int64_t i)
{
    v->start[i] = rz_lower_bound(v->key, 0, v->keys, i);
}
RZ_KERNEL(INDEX, start_of_keys, key_start_args, key_start_row)

typedef struct {
    rz_csr A, original; /* A is the transpose */
    bool conjugated;
} transpose_args;

ROW void transpose_entry(const transpose_args *v, int64_t i, int64_t k)
{
    int64_t j = v->A.column_indices[k], source = rz_find_nonzero(&v->original, j, i);
    for (int r = 0; r < v->A.block; r++)
        for (int c = 0; c < v->A.block; c++) {
            scalar a = ((const scalar *)
                            v->original.values)[rz_get_value_index(&v->original, j, source, c) + r];
            ((scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + c] =
                v->conjugated ? conjugate(a) : a;
        }
}
RZ_NONZERO_KERNEL(TYPED, fetch_transposed, transpose_args, transpose_entry)
