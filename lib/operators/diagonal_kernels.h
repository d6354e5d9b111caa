/* The weights D of rz_diagonal_cache. */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;      /* with no arrays, it stands for the identity */
    int64_t shift; /* of the diagonal, to the right */
    rz_truncated_double *scale;
} diagonal_args;

enum { POSITIVE, NEGATIVE, ZEROS, EXPONENTS, LARGEST_WEIGHT, LARGEST_SCALE };

ROW void diagonal_row(const diagonal_args *v, int64_t i, double *t)
{
    const scalar *value = (const scalar *)v->A.values;
    int64_t k = v->A.row_offsets ? rz_find_nonzero(&v->A, i, i + v->shift) : -1;
    double diagonal = k >= 0 ? real_part(value[k]) : !v->A.row_offsets, weight = fabs(diagonal);
    if (diagonal == 0)
        for (k = v->A.row_offsets[i]; k < v->A.row_offsets[i + 1]; k++)
            update_maximum(&weight, magnitude(value[k]));
    double scale = weight > 0 ? 1 / sqrt(weight) : 1;
    v->scale[i] = truncate_double(scale);
    if (weight > 0) {
        t[POSITIVE] += diagonal > 0;
        t[NEGATIVE] += diagonal < 0;
        t[ZEROS] += diagonal == 0;
        t[EXPONENTS] += (int)(bits_of(weight) >> 52) - 1023;
        update_maximum(&t[LARGEST_WEIGHT], weight);
        update_maximum(&t[LARGEST_SCALE], scale);
    }
}
RZ_REDUCTION(TYPED, measure_diagonal, diagonal_args, diagonal_row, 4, 2)

/* Gives a diagonal matrix its pattern, for i up to its size. */
ROW void lay_out_diagonal_row(const rz_csr *D, int64_t i, double *t)
{
    D->row_offsets[i] = i;
    if (i == D->rows)
        return;
    D->column_indices[i] = (int32_t)i;
    if (!is_finite(((const scalar *)D->values)[i]))
        record_first_index(&t[0], i);
}
RZ_REDUCTION(TYPED, lay_out_diagonal, rz_csr, lay_out_diagonal_row, 0, 1)
