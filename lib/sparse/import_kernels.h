/* Checks and conversions of the caller's arrays. */
#include "core/kernel.h"
#include "ritz/operator.h"
#include "sparse/distributed_csr.h"

typedef struct {
    rz_indices from;
    void *to;
    int64_t limit; /* of the columns */
} index_args;

enum { FIRST_BAD_OFFSET, LAST_OFFSET };

ROW void import_offset_row(const index_args *v, int64_t i, double *t)
{
    int64_t offset = rz_get_index(&v->from, i);
    if (i ? offset < rz_get_index(&v->from, i - 1) : offset != 0)
        record_first_index(&t[FIRST_BAD_OFFSET], i);
    update_maximum(&t[LAST_OFFSET], (double)offset);
    ((int64_t *)v->to)[i] = offset;
}
RZ_REDUCTION(INDEX, import_offsets, index_args, import_offset_row, 0, 2)

/* Notes the first that does not fit. */
ROW void import_index_row(const index_args *v, int64_t i, double *t)
{
    int64_t index = rz_get_index(&v->from, i);
    ((int32_t *)v->to)[i] = (int32_t)index;
    if (index != (int32_t)index)
        record_first_index(t, i);
}
RZ_REDUCTION(INDEX, import_indices, index_args, import_index_row, 0, 1)

ROW void stray_index_row(const index_args *v, int64_t i, double *t)
{
    if ((uint64_t)rz_get_index(&v->from, i) >= (uint64_t)v->limit)
        record_first_index(t, i);
}
RZ_REDUCTION(INDEX, find_invalid_index, index_args, stray_index_row, 0, 1)

typedef struct {
    rz_csr A;
    ritz_stored stored;
    rz_halo halo;
    int64_t first_row;
} validation_args;

enum { CHECKSUM, COMPLEX_DIAGONAL = 3, UNSORTED, BAD_COLUMN, NOT_FINITE, WRONG_TRIANGLE };

/* An entry adds a hash of its place and value to the checksum, and its mirror image takes the same
 * away. So one streaming pass tells whether A is exactly Hermitian, wrongly with odds of 2^-60.
 * The hash goes in three pieces, which doubles add exactly. */
ROW void validate_entry(const validation_args *v, int64_t i, int64_t k, double *t)
{
    int64_t j = v->A.column_indices[k];
    scalar a = ((const scalar *)v->A.values)[k];
    if (k > v->A.row_offsets[i] && v->A.column_indices[k - 1] >= j)
        t[UNSORTED] = 1;
    if (j < 0 || j >= v->A.cols)
        record_first_index(&t[BAD_COLUMN], k);
    if (!is_finite(a))
        record_first_index(&t[NOT_FINITE], k);
    if (v->stored == RITZ_UPPER ? j < i : v->stored == RITZ_LOWER && j > i)
        record_first_index(&t[WRONG_TRIANGLE], k);
    i += v->first_row;
    j = rz_get_global_index(&v->halo, j);
    if (i == j && imag_part(a) != 0)
        t[COMPLEX_DIAGONAL] = 1;
    if (v->stored != RITZ_WHOLE)
        return;

    int sign = i == j || is_zero(a) ? 0 : i < j ? 1 : -1;
    uint64_t hash = rz_hash((uint64_t)rz_min(i, j) * 0x9e3779b97f4a7c15U + (uint64_t)rz_max(i, j));
    hash = rz_hash(hash ^ bits_of(real_part(a) + 0.0));
    if (RZ_COMPLEX)
        hash = rz_hash(hash ^ bits_of(sign * imag_part(a) + 0.0));
    for (int piece = 0; piece < 3; piece++)
        t[CHECKSUM + piece] += sign * (int)(hash >> 20 * piece & 0xfffff);
}
RZ_NONZERO_REDUCTION(TYPED, validate_entries, validation_args, validate_entry, 3, 5)

typedef struct {
    rz_csr A;
    int32_t *row;
} list_rows_args;

ROW void list_rows_entry(const list_rows_args *v, int64_t i, int64_t k)
{
    v->row[k] = (int32_t)i;
}
RZ_NONZERO_KERNEL(INDEX, list_rows, list_rows_args, list_rows_entry)

/* Assembly: sort the entries by key = row 2^bits + column, and sum each run of equal keys. */
typedef struct {
    rz_csr A;
    int64_t count;
    int bits;
    const int32_t *row, *column;
    int64_t *key, *source, *number, *run;
    const scalar *values;
} assembly_args;

ROW void make_key_row(const assembly_args *v, int64_t e)
{
    v->key[e] = (int64_t)v->row[e] << v->bits | v->column[e];
    v->source[e] = e;
}
RZ_KERNEL(INDEX, make_keys, assembly_args, make_key_row)

ROW void mark_run_row(const assembly_args *v, int64_t e)
{
    v->number[e] = e == 0 || v->key[e] != v->key[e - 1];
}
RZ_KERNEL(INDEX, mark_runs, assembly_args, mark_run_row)

/* For e up to count: the first of a run names its column, and starts the rows up to its own. */
ROW void place_run_row(const assembly_args *v, int64_t e)
{
    int64_t k = v->number[e];
    if (e < v->count && v->number[e + 1] == k)
        return;
    v->run[k] = e;
    if (e < v->count)
        v->A.column_indices[k] = (int32_t)(v->key[e] & (((int64_t)1 << v->bits) - 1));
    int64_t row = e < v->count ? v->key[e] >> v->bits : v->A.rows;
    for (int64_t i = e ? (v->key[e - 1] >> v->bits) + 1 : 0; i <= row; i++)
        v->A.row_offsets[i] = k;
}
RZ_KERNEL(INDEX, place_runs, assembly_args, place_run_row)

ROW void sum_run_row(const assembly_args *v, int64_t k)
{
    wide sum = 0;
    for (int64_t e = v->run[k]; e < v->run[k + 1]; e++)
        sum += (wide)v->values[v->source[e]];
    ((scalar *)v->A.values)[k] = (scalar)sum;
}
RZ_KERNEL(TYPED, sum_runs, assembly_args, sum_run_row)

/* A row of the whole matrix, A, is a row of the lower triangle and then one of the upper. */
typedef struct {
    rz_csr A, lower, upper;
    bool lower_given;
} mirror_args;

/* The entries of the lower triangle's row i that are left of the diagonal. */
ROW int64_t left_of_diagonal(const rz_csr *lower, int64_t i)
{
    int64_t end = lower->row_offsets[i + 1], length = end - lower->row_offsets[i];
    return length - (length && lower->column_indices[end - 1] == i);
}

ROW void mirror_length_row(const mirror_args *v, int64_t i)
{
    v->A.row_offsets[i] =
        left_of_diagonal(&v->lower, i) + v->upper.row_offsets[i + 1] - v->upper.row_offsets[i];
}
RZ_KERNEL(INDEX, mirror_lengths, mirror_args, mirror_length_row)

ROW void mirror_column_entry(const mirror_args *v, int64_t i, int64_t k)
{
    int64_t place = k - v->A.row_offsets[i], left = left_of_diagonal(&v->lower, i);
    v->A.column_indices[k] = place < left
                                 ? v->lower.column_indices[v->lower.row_offsets[i] + place]
                                 : v->upper.column_indices[v->upper.row_offsets[i] + place - left];
}
RZ_NONZERO_KERNEL(INDEX, mirror_columns, mirror_args, mirror_column_entry)

ROW void mirror_value_entry(const mirror_args *v, int64_t i, int64_t k)
{
    const rz_csr *given = v->lower_given ? &v->lower : &v->upper;
    const scalar *value = (const scalar *)given->values;
    int64_t j = v->A.column_indices[k];
    if (v->lower_given ? j > i : j < i)
        ((scalar *)v->A.values)[k] = conjugate(value[rz_find_nonzero(given, j, i)]);
    else
        ((scalar *)v->A.values)[k] =
            value[v->lower_given ? given->row_offsets[i] + k - v->A.row_offsets[i]
                                 : given->row_offsets[i + 1] + k - v->A.row_offsets[i + 1]];
}
RZ_NONZERO_KERNEL(TYPED, mirror_values, mirror_args, mirror_value_entry)
