#include "sparse/csr.h"

#include "core/sort.h"
#include "sparse/csr_kernels.h"

rz_csr rz_csr_create_shape(rz_arena *arena, int64_t rows, int64_t cols, int block, ritz_type type)
{
    return (rz_csr){.rows = (int32_t)rows,
                    .cols = (int32_t)cols,
                    .block = block,
                    .type = type,
                    .row_offsets = rz_arena_allocate(arena, rows + 1, sizeof(int64_t))};
}

void rz_csr_allocate(rz_arena *arena, rz_csr *A)
{
    A->nonzero_count = rz_scan(arena->ctx, A->row_offsets, A->rows);
    A->column_indices = rz_arena_allocate(arena, A->nonzero_count, sizeof *A->column_indices);
    A->values = rz_arena_allocate(arena, rz_get_value_count(A), ritz_type_size(A->type));
}

void rz_csr_free(rz_arena *arena, const rz_csr *A)
{
    rz_arena_free(arena, A->row_offsets);
    rz_arena_free(arena, A->column_indices);
    rz_arena_free(arena, A->values);
}

rz_csr rz_csr_adopt(rz_arena *to, rz_arena *from, rz_csr A)
{
    A.row_offsets =
        rz_arena_adopt(to, from, A.row_offsets, (int64_t)A.rows + 1, sizeof *A.row_offsets);
    A.column_indices =
        rz_arena_adopt(to, from, A.column_indices, A.nonzero_count, sizeof *A.column_indices);
    A.values = rz_arena_adopt(to, from, A.values, rz_get_value_count(&A), ritz_type_size(A.type));
    return A;
}

int64_t rz_compute_max_row_length(ritz_context *ctx, const rz_csr *A)
{
    return (int64_t)measure_rows(ctx, A->rows, *A).of[0];
}

double *rz_csr_extract_diagonal(rz_arena *arena, const rz_csr *A)
{
    double *diagonal = rz_arena_allocate(arena, A->rows, sizeof *diagonal);
    read_diagonal(arena->ctx, A->type, A->rows, (read_diagonal_args){*A, diagonal});
    return diagonal;
}

rz_csr rz_remove_stored_zeros(rz_arena *arena, const rz_csr *A)
{
    rz_csr pruned = rz_csr_create_shape(arena, A->rows, A->cols, 1, A->type);
    prune_zeros(arena->ctx, A->type, A->rows, (prune_zeros_args){*A, pruned});
    rz_csr_allocate(arena, &pruned);
    prune_zeros(arena->ctx, A->type, A->rows, (prune_zeros_args){*A, pruned});
    return pruned;
}

/* A stable sort by column leaves each column's rows ascending. */
rz_csr rz_transpose_pattern(rz_arena *arena, const rz_csr *A)
{
    ritz_context *ctx = arena->ctx;
    rz_csr T = rz_csr_create_shape(arena, A->cols, A->rows, A->block, A->type);
    T.nonzero_count = A->nonzero_count;
    T.column_indices = rz_arena_allocate(arena, T.nonzero_count, sizeof *T.column_indices);
    int32_t *key = rz_arena_allocate(arena, T.nonzero_count, sizeof *key);
    key_by_column(ctx, A->nonzero_count, (column_key_args){*A, key, T.column_indices});
    rz_sort32(ctx, key, T.column_indices, T.nonzero_count, rz_count_bits(A->cols));
    start_of_keys(ctx, (int64_t)T.rows + 1, (key_start_args){key, T.nonzero_count, T.row_offsets});
    rz_arena_free(arena, key);
    return T;
}

void rz_transpose_values(ritz_context *ctx, const rz_csr *A, const rz_csr *T, bool conjugated)
{
    fetch_transposed(ctx, A->type, T->nonzero_count, (transpose_args){*T, *A, conjugated});
}

rz_csr rz_transpose(rz_arena *arena, const rz_csr *A, bool conjugated)
{
    rz_csr T = rz_transpose_pattern(arena, A);
    T.values = rz_arena_allocate(arena, rz_get_value_count(&T), ritz_type_size(T.type));
    rz_transpose_values(arena->ctx, A, &T, conjugated);
    return T;
}
