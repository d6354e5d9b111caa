/* Conversion between CSR and DIA, with or without a stencil table. */
#include "operators/accumulator.h"
#include "operators/formats/dia/layout.h"

typedef struct {
    int64_t count;
    int32_t offset[RZ_LISTED_DIAGONALS];
} offset_list;

typedef struct {
    rz_csr A;
    bool half;
    uint8_t *seen; /* for each offset from -rows on */
    offset_list *list;
} offset_args;

ROW void mark_offset_entry(const offset_args *v, int64_t i, int64_t k)
{
    int64_t offset = v->A.column_indices[k] - i;
    uint8_t *seen = v->seen + v->A.rows + (v->half && offset < 0 ? -offset : offset);
    if (!*seen)
        *seen = 1;
}
RZ_NONZERO_KERNEL(INDEX, mark_offsets, offset_args, mark_offset_entry)

ROW void list_offset_row(const offset_args *v, int64_t place)
{
    if (!v->seen[place] && !(v->half && place == v->A.rows))
        return;
    int64_t d = atomic_add(&v->list->count, 1);
    if (d < RZ_LISTED_DIAGONALS)
        v->list->offset[d] = (int32_t)(place - v->A.rows);
}
RZ_KERNEL(INDEX, list_offsets, offset_args, list_offset_row)

/* Rows of one stencil have the same values at the same offsets. */
typedef struct {
    rz_csr A;
    int64_t stride;   /* between the rows that are looked at */
    int32_t *example; /* a hash table: one row of each stencil, or -1 */
    uint8_t *kind;
    int64_t *stencil_count; /* in the table */
} stencil_args;

enum { DEFAULT_PROBES = 24 };

ROW bool have_same_stencil(const rz_csr *A, int64_t i, int64_t other)
{
    const scalar *value = (const scalar *)A->values;
    int64_t end = A->row_offsets[i + 1], shift = A->row_offsets[other] - A->row_offsets[i];
    bool alike = A->row_offsets[other + 1] == end + shift;
    for (int64_t k = A->row_offsets[i]; alike && k < end; k++)
        alike = A->column_indices[k] - i == A->column_indices[k + shift] - other &&
                value[k] == value[k + shift];
    return alike;
}

/* t[0] becomes 1 if the table fills up, which does not depend on the order that rows come in. */
ROW void classify_row(const stencil_args *v, int64_t sample, double *t)
{
    int64_t i = sample * v->stride;
    uint64_t hash = 0;
    for (int64_t k = v->A.row_offsets[i]; k < v->A.row_offsets[i + 1]; k++) {
        scalar a = ((const scalar *)v->A.values)[k];
        hash = rz_hash(hash + (v->A.column_indices[k] - i) + bits_of(real_part(a) + 0.0) +
                       3 * bits_of(imag_part(a) + 0.0));
    }
    for (int probe = 0; probe < RZ_MAX_STENCILS && t[0] == 0; probe++) {
        int slot = (int)((hash + probe) % RZ_MAX_STENCILS);
        int32_t example = v->example[slot];
        if (example < 0)
            example = atomic_compare_and_swap(&v->example[slot], -1, (int32_t)i);
        bool entered = example < 0;
        if (entered || probe >= DEFAULT_PROBES)
            t[0] = atomic_add(v->stencil_count, entered) + entered == RZ_MAX_STENCILS;
        if (entered || have_same_stencil(&v->A, i, example)) {
            v->kind[i] = (uint8_t)slot;
            return;
        }
    }
    t[0] = 1;
}
RZ_REDUCTION(TYPED, classify_rows, stencil_args, classify_row, 0, 1)

typedef struct {
    rz_csr A;
    const int32_t *example; /* of each stencil, for a table */
    rz_dia_layout D;
    int32_t *offset;
    int64_t usual; /* diagonals, with their mirror images */
} diagonals_args;

/* Where element (r, c) of diagonal d is, for this row or, in a table, this stencil. */
ROW scalar *diagonal_element(const rz_dia_layout *D, int64_t slot, int d, int r, int c)
{
    int64_t plane = (d * D->block + r) * D->block + c;
    return (scalar *)D->value + (D->stencil_index ? slot * D->count + d : plane * D->pitch + slot);
}

/* An item is one diagonal of one row. They go in tiles of 32 rows, so that adjacent threads write
 * together while the threads near them read the rest of those rows. */
enum { TILE_ROWS = 32 };

ROW void fill_diagonals_row(const diagonals_args *v, int64_t item)
{
    const rz_csr *A = &v->A;
    int64_t tile = item / TILE_ROWS / v->D.count, slot = tile * TILE_ROWS + item % TILE_ROWS;
    int64_t i = v->example ? v->example[slot] : slot;
    if (i < 0 || i >= A->rows)
        return;
    int d = (int)(item / TILE_ROWS - tile * v->D.count);
    int64_t j = i + rz_get_dia_offset(&v->D, d),
            k = A->row_offsets[i + 1] - (v->D.count - d); /* if the row is full */
    if (k < A->row_offsets[i] || A->column_indices[k] != j)
        k = rz_find_nonzero(A, i, j);
    scalar zero = 0;
    for (int r = 0; r < A->block; r++)
        for (int c = 0; c < A->block; c++)
            *diagonal_element(&v->D, slot, d, r, c) =
                k < 0 ? zero : ((const scalar *)A->values)[rz_get_value_index(A, i, k, r) + c];
}
RZ_KERNEL(TYPED, fill_diagonals, diagonals_args, fill_diagonals_row)

/* Element (r, c) of the block at (i, j), on diagonal d or, for d < 0, on the mirror of diagonal -d.
 */
ROW scalar signed_element(const rz_dia_layout *D, int64_t i, int64_t j, int d, int r, int c)
{
    if (d < 0)
        return conjugate(*diagonal_element(D, j, -d, c, r));
    return *diagonal_element(D, D->stencil_index ? D->stencil_index[i] : i, d, r, c);
}

/* Sets the row's length while A has no columns, and then its entries. Zero blocks are left out. */
ROW void unpack_diagonals_row(const diagonals_args *v, int64_t i, rz_lanes lanes)
{
    const rz_dia_layout *D = &v->D;
    int64_t next = v->A.column_indices ? v->A.row_offsets[i] : 0;
    for (int first = D->half ? 1 - D->count : 0; first < D->count; first += lanes.size) {
        int d = first + lanes.index;
        int64_t j = d >= D->count ? -1 : d < 0 ? i - v->offset[-d] : i + v->offset[d];
        bool present = false;
        for (int r = 0; r < D->block && j >= 0 && j < D->cols; r++)
            for (int c = 0; c < D->block && !present; c++)
                present = !is_zero(signed_element(D, i, j, d, r, c));
        int64_t k = lanes_compact(lanes, present, &next);
        if (present && v->A.column_indices) {
            v->A.column_indices[k] = (int32_t)j;
            for (int r = 0; r < D->block; r++)
                for (int c = 0; c < D->block; c++)
                    ((scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + c] =
                        signed_element(D, i, j, d, r, c);
        }
    }
    if (!v->A.column_indices && lanes.index == 0)
        v->A.row_offsets[i] = next;
}
RZ_LANES_KERNEL(TYPED, unpack_diagonals, diagonals_args, unpack_diagonals_row)

/* Lanes read different offsets at once, which the GPU's constant memory cannot serve. */
ROW void copy_offset_row(const diagonals_args *v, int64_t d)
{
    v->offset[d] = rz_get_dia_offset(&v->D, (int)d);
}
RZ_KERNEL(INDEX, copy_offsets, diagonals_args, copy_offset_row)

typedef struct {
    rz_residual_args residual;
    rz_dia_layout D;
} diagonals_residual_args;

ROW void compute_diagonals_residual_row(const diagonals_residual_args *v, const int B, int row)
{
    const rz_dia_layout *D = &v->D;
    const scalar *x = (const scalar *)v->residual.x;
    int64_t i = row / B;
    rz_accumulator sum = load_residual(&v->residual, row);
    for (int d = 0; d < D->count; d++) {
        int64_t offset = rz_get_dia_offset(D, d), j = i + offset, mirror = i - offset;
        for (int c = 0; c < B; c++) {
            if (j >= 0 && j < D->cols)
                subtract_product(&sum, signed_element(D, i, j, d, row % B, c), x[j * B + c]);
            if (D->half && d > 0 && mirror >= 0)
                subtract_product(&sum, signed_element(D, i, mirror, -d, row % B, c),
                                 x[mirror * B + c]);
        }
    }
    store_residual(&v->residual, row, sum);
}

ROW void diagonals_residual_row(const diagonals_residual_args *v, int64_t row)
{
    if (v->D.block == 1 || RZ_COMPLEX)
        compute_diagonals_residual_row(v, 1, (int)row);
    else
        compute_diagonals_residual_row(v, v->D.block, (int)row);
}
RZ_KERNEL(TYPED, compute_diagonals_residual, diagonals_residual_args, diagonals_residual_row)
