/* Sparse approximate inverses from small dense systems, one to a thread. */
#include "core/kernel.h"
#include "sparse/csr.h"

enum { MAX_FSAI_ROW_LENGTH = 16, MAX_JACOBI_BLOCK_SIZE = 4 };

typedef struct {
    rz_csr lower; /* from rz_extract_definite_lower() */
    rz_csr inverse;
    int block;          /* for block Jacobi */
    int max_row_length; /* for FSAI */
} inverse_args;

/* For the part L L^H of the matrix on these ascending indices, g is the last row of L^-1. An
 * unknown whose pivot fails is left out; if the last one's does, g is that of the identity. */
ROW void last_row_of_inverse(const rz_csr *lower, const int32_t *index, int count, scalar *g)
{
    scalar L[MAX_FSAI_ROW_LENGTH * (MAX_FSAI_ROW_LENGTH + 1) / 2], zero = 0;
    real inverse_pivot[MAX_FSAI_ROW_LENGTH];
    for (int r = 0; r < count; r++) {
        scalar *row = L + r * (r + 1) / 2;
        for (int c = 0; c <= r; c++) {
            int64_t at = rz_find_nonzero(lower, index[r], index[c]);
            scalar sum = at < 0 ? zero : ((const scalar *)lower->values)[at];
            for (int k = 0; k < c; k++)
                sum -= row[k] * conjugate(L[c * (c + 1) / 2 + k]);
            if (c < r)
                row[c] = sum * inverse_pivot[c];
            else
                inverse_pivot[r] = real_part(sum) > 1e-8 ? (real)(1 / sqrt(real_part(sum))) : 0;
        }
    }
    for (int c = count - 1; c >= 0; c--) {
        scalar sum = make_scalar(c == count - 1, 0);
        for (int r = c + 1; r < count; r++)
            sum -= g[r] * L[r * (r + 1) / 2 + c];
        g[c] =
            inverse_pivot[count - 1] > 0 ? sum * inverse_pivot[c] : make_scalar(c == count - 1, 0);
    }
}

ROW void fsai_length_row(const inverse_args *v, int64_t i)
{
    v->inverse.row_offsets[i] =
        rz_min(v->lower.row_offsets[i + 1] - v->lower.row_offsets[i], v->max_row_length);
}
RZ_KERNEL(INDEX, count_fsai_rows, inverse_args, fsai_length_row)

/* The columns of the `count` largest entries left of the diagonal, ascending. Later ones win ties.
 */
ROW void strongest_columns(const rz_csr *lower, int64_t i, int count, int32_t *column)
{
    double size[MAX_FSAI_ROW_LENGTH];
    int held = 0, weakest = 0;
    for (int64_t k = lower->row_offsets[i]; k < lower->row_offsets[i + 1] - 1; k++) {
        scalar a = ((const scalar *)lower->values)[k];
        if (held == count && held > 0) {
            if (inner(a, a) < size[weakest])
                continue;
            for (held--; weakest < held; weakest++)
                size[weakest] = size[weakest + 1], column[weakest] = column[weakest + 1];
        }
        size[held] = inner(a, a), column[held++] = lower->column_indices[k];
        weakest = 0;
        for (int c = 1; c < held; c++)
            weakest = size[c] < size[weakest] ? c : weakest;
    }
}

ROW void fsai_row(const inverse_args *v, int64_t i)
{
    int64_t first = v->inverse.row_offsets[i];
    int count = (int)(v->inverse.row_offsets[i + 1] - first);
    int32_t index[MAX_FSAI_ROW_LENGTH] = {0};
    scalar g[MAX_FSAI_ROW_LENGTH];
    strongest_columns(&v->lower, i, count - 1, index);
    index[count - 1] = (int32_t)i;
    last_row_of_inverse(&v->lower, index, count, g);
    for (int c = 0; c < count; c++) {
        v->inverse.column_indices[first + c] = index[c];
        ((scalar *)v->inverse.values)[first + c] = g[c];
    }
}
RZ_KERNEL(TYPED, fill_fsai_rows, inverse_args, fsai_row)

ROW void block_length_row(const inverse_args *v, int64_t i)
{
    v->inverse.row_offsets[i] = rz_min(v->block, v->lower.rows - i / v->block * v->block);
}
RZ_KERNEL(INDEX, count_block_rows, inverse_args, block_length_row)

/* The inverse is G^H G, where G = L^-1. One so large that single precision could make it indefinite
 * gives way to the identity. */
ROW void invert_block(const inverse_args *v, int64_t number)
{
    int64_t first = number * v->block;
    int size = (int)rz_min(v->block, v->lower.rows - first);
    int32_t index[MAX_JACOBI_BLOCK_SIZE] = {0};
    scalar G[MAX_JACOBI_BLOCK_SIZE][MAX_JACOBI_BLOCK_SIZE], *value = (scalar *)v->inverse.values;
    double trace = 0;
    for (int r = 0; r < size; r++) {
        index[r] = (int32_t)(first + r);
        last_row_of_inverse(&v->lower, index, r + 1, G[r]);
        for (int c = 0; c <= r; c++)
            trace += inner(G[r][c], G[r][c]);
    }
    for (int r = 0; r < size; r++)
        for (int c = 0; c <= r; c++) {
            scalar sum = 0;
            for (int k = r; k < size; k++)
                sum += conjugate(G[k][r]) * G[k][c];
            sum = trace > 1e6 ? make_scalar(r == c, 0)
                  : r == c    ? make_scalar(real_part(sum), 0)
                              : sum;
            int64_t below = v->inverse.row_offsets[first + r] + c,
                    above = v->inverse.row_offsets[first + c] + r;
            v->inverse.column_indices[below] = index[c], value[below] = sum;
            v->inverse.column_indices[above] = index[r], value[above] = conjugate(sum);
        }
}
RZ_KERNEL(TYPED, invert_blocks, inverse_args, invert_block)
