/* Comparing each entry with that of the adjoint. */
#include "core/kernel.h"
#include "sparse/distributed_csr.h"

typedef struct {
    rz_csr A; /* padded */
    rz_halo halo;
    rz_distributed_csr with_ghost_rows; /* A with its ghosts' rows */
    const rz_truncated_double *scale;
    double tolerance;
    uint8_t *dirichlet_rows; /* null unless Dirichlet rows are allowed */
    int64_t entry;           /* to describe */
} symmetry_args;

ROW void unmark_coupled_rows_entry(const symmetry_args *v, int64_t i, int64_t k)
{
    if (v->A.column_indices[k] != i && v->dirichlet_rows[i] &&
        !is_zero(((const scalar *)v->A.values)[k]))
        v->dirichlet_rows[i] = 0;
}
RZ_NONZERO_KERNEL(TYPED, unmark_coupled_rows, symmetry_args, unmark_coupled_rows_entry)

ROW scalar get_entry(const symmetry_args *v, int64_t i, int64_t j)
{
    const rz_csr *A = &v->with_ghost_rows.csr;
    int64_t k = rz_find_nonzero(
        A, i, rz_get_ghosted_index(&v->with_ghost_rows.halo, rz_get_global_index(&v->halo, j)));
    scalar zero = 0;
    return k < 0 ? zero : ((const scalar *)A->values)[k];
}

enum { FIRST_ASYMMETRY, NEEDS_DIRICHLET_ROWS };

/* Rounding is relative to the entries or, as sums may have cancelled, to the smaller diagonal. */
ROW void compare_with_adjoint_entry(const symmetry_args *v, int64_t i, int64_t k, double *t)
{
    int64_t j = v->A.column_indices[k];
    scalar a = ((const scalar *)v->A.values)[k], transposed = get_entry(v, j, i);
    double scale = fmax(expand_double(v->scale[i]), expand_double(v->scale[j]));
    double size = fmax(magnitude(a), 1 / scale / scale);
    if (magnitude(a - conjugate(transposed)) <= v->tolerance * size)
        return;
    if (i != j && v->dirichlet_rows &&
        (v->dirichlet_rows[i] || (v->dirichlet_rows[j] && !is_zero(get_entry(v, j, j)))))
        t[NEEDS_DIRICHLET_ROWS] = 1;
    else
        record_first_index(&t[FIRST_ASYMMETRY], k);
}
RZ_NONZERO_REDUCTION(TYPED, compare_with_adjoint, symmetry_args, compare_with_adjoint_entry, 0, 2)

enum { PAIR_ROW, PAIR_COLUMN, PAIR_VALUE, PAIR_TRANSPOSED = PAIR_VALUE + 2 };

ROW void describe_pair_row(const symmetry_args *v, int64_t only, double *t)
{
    int64_t i = rz_csr_find_row(&v->A, v->entry + only), j = v->A.column_indices[v->entry];
    scalar a = get_entry(v, i, j), transposed = get_entry(v, j, i);
    t[PAIR_ROW] = (double)rz_get_global_index(&v->halo, i),
    t[PAIR_COLUMN] = (double)rz_get_global_index(&v->halo, j);
    t[PAIR_VALUE] = real_part(a), t[PAIR_VALUE + 1] = imag_part(a);
    t[PAIR_TRANSPOSED] = real_part(transposed), t[PAIR_TRANSPOSED + 1] = imag_part(transposed);
}
RZ_REDUCTION(TYPED, describe_pair, symmetry_args, describe_pair_row, 6, 0)
