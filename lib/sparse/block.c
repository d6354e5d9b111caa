/* Finding the dense blocks of a matrix with several unknowns a node. */
#include "core/sort.h"
#include "sparse/block_kernels.h"

enum { SAMPLES = 1024 };

int rz_find_block_size(ritz_context *ctx, const rz_csr *A, double fill)
{
    bool divisible =
        (A->rows % 2 == 0 && A->cols % 2 == 0) || (A->rows % 3 == 0 && A->cols % 3 == 0);
    if (!divisible || !A->nonzero_count)
        return 1;
    rz_reduction t = sample_blocks(ctx, SAMPLES, *A);
    double of_two = t.of[0] > 0 ? t.of[1] / t.of[0] : INFINITY;
    double of_three = t.of[2] > 0 ? t.of[3] / t.of[2] : INFINITY;
    if (of_three <= fill && of_three <= 1.05 * of_two)
        return 3;
    return of_two <= fill ? 2 : 1;
}

rz_csr rz_convert_to_blocks(rz_arena *arena, const rz_csr *A, int block)
{
    ritz_context *ctx = arena->ctx;
    if (block == 1)
        return *A;
    rz_csr B = rz_csr_create_shape(arena, A->rows / block, A->cols / block, block, A->type);
    B.nonzero_count = A->nonzero_count / (block * block);
    B.column_indices = rz_arena_allocate(arena, B.nonzero_count, sizeof *B.column_indices);
    B.values = A->values;
    if (rz_get_value_count(&B) == A->nonzero_count &&
        full_block_columns(ctx, A->nonzero_count, (block_args){*A, B}).of[0] == 0) {
        full_block_starts(ctx, (int64_t)B.rows + 1, (block_args){*A, B});
        return B;
    }
    rz_arena_free(arena, B.column_indices);
    B.column_indices = NULL;
    block_pattern(ctx, B.rows, (block_args){*A, B});
    rz_csr_allocate(arena, &B);
    block_pattern(ctx, B.rows, (block_args){*A, B});
    rz_fill_bytes(ctx, B.values, 0, rz_get_value_count(&B) * ritz_type_size(B.type));
    block_values(ctx, B.type, A->nonzero_count, (block_args){*A, B});
    return B;
}

rz_csr rz_convert_to_scalars(rz_arena *arena, const rz_csr *A)
{
    if (A->block == 1)
        return *A;
    rz_csr plain = rz_csr_create_shape(arena, A->rows * A->block, A->cols * A->block, 1, A->type);
    plain.nonzero_count = rz_get_value_count(A);
    plain.column_indices =
        rz_arena_allocate(arena, plain.nonzero_count, sizeof *plain.column_indices);
    plain.values = A->values;
    unblock_pattern(arena->ctx, (int64_t)plain.rows + 1, (block_args){plain, *A});
    return plain;
}
