/* The sparse matrix that setup code works on: CSR on the device, 0-based, with each row's columns
 * ascending and distinct. It is a view; an arena owns the arrays, or the caller does. */
#ifndef RZ_SPARSE_CSR_H
#define RZ_SPARSE_CSR_H

#include "core/view.h"

enum { RZ_MAX_BLOCK = 3 };

/* Rows, columns and entries count block x block blocks. The values stay in the order that the same
 * matrix has with block = 1, so finding dense blocks copies no values. */
typedef struct {
    int32_t rows, cols;
    int block;
    ritz_type type;
    int64_t nonzero_count;
    int64_t *row_offsets;
    int32_t *column_indices;
    void *values;
} rz_csr;

RZ_INLINE int64_t rz_get_value_count(const rz_csr *A)
{
    return A->nonzero_count * A->block * A->block;
}

/* Where row r of block k, in block row i, starts among the values. */
RZ_INLINE int64_t rz_get_value_index(const rz_csr *A, int64_t i, int64_t k, int r)
{
    if (A->block == 1)
        return k;
    int64_t first = A->row_offsets[i], length = A->row_offsets[i + 1] - first;
    return (first * A->block + r * length + (k - first)) * A->block;
}

/* The first of the ascending keys[begin .. end) that is at least `key`, or `end`. */
RZ_INLINE int64_t rz_lower_bound(const int32_t *keys, int64_t begin, int64_t end, int64_t key)
{
    while (begin < end) {
        int64_t middle = (begin + end) >> 1;
        if (keys[middle] < key)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

/* The entry at (i, j), or -1. */
RZ_INLINE int64_t rz_find_nonzero(const rz_csr *A, int64_t i, int64_t j)
{
    int64_t end = A->row_offsets[i + 1],
            k = rz_lower_bound(A->column_indices, A->row_offsets[i], end, j);
    return k < end && A->column_indices[k] == j ? k : -1;
}

/* The row of entry k: by bisection, or by walking on from row i. */
RZ_INLINE int64_t rz_csr_find_row(const rz_csr *A, int64_t k)
{
    int64_t low = 0, high = A->rows - 1;
    while (low < high) {
        int64_t middle = (low + high) >> 1;
        if (A->row_offsets[middle + 1] <= k)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

RZ_INLINE int64_t rz_csr_advance_to_row(const rz_csr *A, int64_t i, int64_t k)
{
    while (A->row_offsets[i + 1] <= k)
        i++;
    return i;
}

/* A matrix of this shape with only `row_offsets` allocated, for a kernel to fill with row lengths.
 * Then rz_csr_allocate() makes offsets of them and allocates the columns and values. */
RZ_C rz_csr rz_csr_create_shape(rz_arena *arena, int64_t rows, int64_t cols, int block,
                                ritz_type type);
RZ_C void rz_csr_allocate(rz_arena *arena, rz_csr *A);
RZ_C void rz_csr_free(rz_arena *arena, const rz_csr *A);

/* rz_arena_adopt() for each of A's arrays. */
RZ_C rz_csr rz_csr_adopt(rz_arena *to, rz_arena *from, rz_csr A);

RZ_C int64_t rz_compute_max_row_length(ritz_context *ctx, const rz_csr *A);

/* The real parts of the diagonal of A, which has block = 1. */
RZ_C double *rz_csr_extract_diagonal(rz_arena *arena, const rz_csr *A);

/* A copy of A, which has block = 1, less its stored zeros. */
RZ_C rz_csr rz_remove_stored_zeros(rz_arena *arena, const rz_csr *A);

/* The transpose, conjugated or not; and its pattern alone, for rz_transpose_values() to fill. */
RZ_C rz_csr rz_transpose(rz_arena *arena, const rz_csr *A, bool conjugated);
RZ_C rz_csr rz_transpose_pattern(rz_arena *arena, const rz_csr *A);
RZ_C void rz_transpose_values(ritz_context *ctx, const rz_csr *A, const rz_csr *T, bool conjugated);

/* The largest block size whose blocks, in a sample of A's rows, hold at most `fill` times as many
 * values as A does. A has block = 1. */
RZ_C int rz_find_block_size(ritz_context *ctx, const rz_csr *A, double fill);

/* A in blocks, padded with zeros. If the blocks are full it shares A's values. */
RZ_C rz_csr rz_convert_to_blocks(rz_arena *arena, const rz_csr *A, int block);

/* A with block = 1, sharing its values. */
RZ_C rz_csr rz_convert_to_scalars(rz_arena *arena, const rz_csr *A);

#endif
