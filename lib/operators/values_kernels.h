/* Checks and copies of the values of dense matrices and bands. */
#include "operators/formats/dia/layout.h"
#include "ritz/operator.h"

/* The caller's array. */
typedef struct {
    const scalar *data;
    rz_strides strides;
    ritz_stored stored;
} input_value_count;

ROW scalar given_at(const input_value_count *v, int64_t row, int64_t column)
{
    return v->data[row * v->strides.row + column * v->strides.column];
}

typedef struct {
    input_value_count given;
    int64_t rows, cols;
    scalar *copy; /* column-major; null to check only */
} dense_values_args;

enum { FIRST_NOT_FINITE, NOT_HERMITIAN };

ROW void take_dense_row(const dense_values_args *v, int64_t at, double *t)
{
    int64_t i = at % v->rows, j = at / v->rows;
    ritz_stored stored = v->given.stored;
    bool mirrored = stored == RITZ_UPPER ? j < i : stored == RITZ_LOWER && j > i;
    scalar a = mirrored ? conjugate(given_at(&v->given, j, i)) : given_at(&v->given, i, j);
    if (stored != RITZ_WHOLE && i == j)
        a = make_scalar(real_part(a), 0);
    if (!mirrored && !is_finite(a))
        record_first_index(&t[FIRST_NOT_FINITE], at);
    if (stored == RITZ_WHOLE && t[NOT_HERMITIAN] == 0)
        t[NOT_HERMITIAN] = v->rows != v->cols || a != conjugate(given_at(&v->given, j, i));
    if (v->copy)
        v->copy[at] = a;
}
RZ_REDUCTION(TYPED, take_dense_values, dense_values_args, take_dense_row, 0, 2)

typedef struct {
    rz_csr A;
    const scalar *dense; /* column-major */
} dense_entries_args;

/* For `at` up to the larger of the numbers of entries and of offsets. */
ROW void unpack_dense_row(const dense_entries_args *v, int64_t at)
{
    if (at <= v->A.rows)
        v->A.row_offsets[at] = at * v->A.cols;
    if (at < v->A.nonzero_count) {
        v->A.column_indices[at] = (int32_t)(at % v->A.cols);
        ((scalar *)v->A.values)[at] = v->dense[at % v->A.cols * v->A.rows + at / v->A.cols];
    }
}
RZ_KERNEL(TYPED, unpack_dense, dense_entries_args, unpack_dense_row)

typedef struct {
    input_value_count given;
    int64_t off_diagonals;
    rz_dia_layout D; /* with no values, to check only */
} band_values_args;

/* Row i of the upper triangle. A bad value is noted as i count + d. */
ROW void take_band_row(const band_values_args *v, int64_t i, double *t)
{
    for (int d = 0; d < v->D.count; d++) {
        scalar a = 0;
        if (i + d < v->D.rows)
            a = v->given.stored == RITZ_UPPER ? given_at(&v->given, v->off_diagonals - d, i + d)
                                              : conjugate(given_at(&v->given, d, i));
        if (d == 0)
            a = make_scalar(real_part(a), 0);
        if (!is_finite(a))
            record_first_index(&t[FIRST_NOT_FINITE], i * v->D.count + d);
        if (v->D.value)
            ((scalar *)v->D.value)[d * v->D.pitch + i] = a;
    }
}
RZ_REDUCTION(TYPED, take_band_values, band_values_args, take_band_row, 0, 1)
