/* Between a matrix of scalars, A, and the same matrix in blocks. */
#include "core/kernel.h"
#include "sparse/csr.h"

enum { MAX_SAMPLED_ROW_LENGTH = 512 };

/* Merges the rows of block row i. Counts its block columns, and lists them if `list` is given. */
ROW int64_t merge_block_row(const rz_csr *A, const int block, int64_t i, int32_t *list)
{
    int64_t next[RZ_MAX_BLOCK], end[RZ_MAX_BLOCK];
    for (int r = 0; r < RZ_MAX_BLOCK; r++) {
        next[r] = r < block ? A->row_offsets[i * block + r] : 0;
        end[r] = r < block ? A->row_offsets[i * block + r + 1] : 0;
    }
    for (int64_t count = 0;; count++) {
        int32_t lowest = INT32_MAX;
        for (int r = 0; r < RZ_MAX_BLOCK; r++)
            if (next[r] < end[r] && A->column_indices[next[r]] < lowest)
                lowest = A->column_indices[next[r]];
        if (lowest == INT32_MAX)
            return count;
        int32_t past = (lowest / block + 1) * block;
        for (int r = 0; r < RZ_MAX_BLOCK; r++) {
            while (next[r] < end[r] && A->column_indices[next[r]] < past)
                next[r]++;
        }
        if (list)
            list[count] = lowest / block;
    }
}

ROW void sample_blocks_of(const rz_csr *A, const int block, int64_t sample, double *t)
{
    if (A->rows % block || A->cols % block)
        return;
    int64_t i = (int64_t)(rz_hash(sample + 1) % (A->rows / block));
    int64_t entries = A->row_offsets[(i + 1) * block] - A->row_offsets[i * block];
    if (entries <= MAX_SAMPLED_ROW_LENGTH * block) {
        t[0] += (double)entries;
        t[1] += (double)(merge_block_row(A, block, i, NULL) * block * block);
    }
}

/* Entries, then the values that blocks would hold: t[0], t[1] for 2 x 2; t[2], t[3] for 3 x 3. */
ROW void sample_blocks_row(const rz_csr *A, int64_t sample, double *t)
{
    if (sample / 32 % 2)
        sample_blocks_of(A, 2, sample, t);
    else
        sample_blocks_of(A, 3, sample, t + 2);
}
RZ_REDUCTION(INDEX, sample_blocks, rz_csr, sample_blocks_row, 4, 0)

typedef struct {
    rz_csr A, blocked;
} block_args;

/* Takes the pattern from the first row and column of each block, supposing that all are full. The
 * reduction becomes 1 if they are not. */
ROW void full_block_entry_of(const block_args *v, const int B, int64_t i, int64_t k, double *t)
{
    const rz_csr *A = &v->A;
    int r = (int)((uint32_t)i % B);
    int64_t top = A->row_offsets[i - r], begin = A->row_offsets[i],
            length = A->row_offsets[i + 1] - begin;
    int c = (int)((uint32_t)(k - begin) % B);
    bool even = (uint32_t)length % B == 0 && begin == top + r * length &&
                A->row_offsets[i - r + B] == top + B * length;
    int32_t j = A->column_indices[k];
    if (!even || j % B != c || j != A->column_indices[k - r * length - c] + c)
        t[0] = 1;
    else if (r == 0 && c == 0)
        v->blocked.column_indices[top / (B * B) + (uint32_t)(k - top) / B] = j / B;
}

ROW void full_block_entry(const block_args *v, int64_t i, int64_t k, double *t)
{
    if (v->blocked.block == 2)
        full_block_entry_of(v, 2, i, k, t);
    else
        full_block_entry_of(v, 3, i, k, t);
}
RZ_NONZERO_REDUCTION(INDEX, full_block_columns, block_args, full_block_entry, 0, 1)

ROW void full_block_start_row(const block_args *v, int64_t i)
{
    int B = v->blocked.block;
    v->blocked.row_offsets[i] = v->A.row_offsets[i * B] / (B * B);
}
RZ_KERNEL(INDEX, full_block_starts, block_args, full_block_start_row)

/* Sets the row's length while `blocked` has no columns, and then its columns. */
ROW void block_pattern_row(const block_args *v, int64_t i)
{
    int32_t *list =
        v->blocked.column_indices ? v->blocked.column_indices + v->blocked.row_offsets[i] : NULL;
    int64_t count = v->blocked.block == 2 ? merge_block_row(&v->A, 2, i, list)
                                          : merge_block_row(&v->A, 3, i, list);
    if (!list)
        v->blocked.row_offsets[i] = count;
}
RZ_KERNEL(INDEX, block_pattern, block_args, block_pattern_row)

ROW void block_value_entry(const block_args *v, int64_t i, int64_t k)
{
    int block = v->blocked.block, row = (int)i, j = v->A.column_indices[k];
    int64_t to = rz_find_nonzero(&v->blocked, row / block, j / block);
    to = rz_get_value_index(&v->blocked, row / block, to, row % block) + j % block;
    ((scalar *)v->blocked.values)[to] = ((const scalar *)v->A.values)[k];
}
RZ_NONZERO_KERNEL(TYPED, block_values, block_args, block_value_entry)

ROW void unblock_row(const block_args *v, int64_t row)
{
    int block = v->blocked.block;
    int64_t i = row / block, first = v->blocked.row_offsets[i];
    if (row == v->A.rows) {
        v->A.row_offsets[row] = v->A.nonzero_count;
        return;
    }
    int64_t to = v->A.row_offsets[row] =
        rz_get_value_index(&v->blocked, i, first, (int)(row % block));
    for (int64_t k = first; k < v->blocked.row_offsets[i + 1]; k++)
        for (int c = 0; c < block; c++)
            v->A.column_indices[to++] = v->blocked.column_indices[k] * block + c;
}
RZ_KERNEL(INDEX, unblock_pattern, block_args, unblock_row)
