/* Code shared by all operator types. */
#include "operators/operator.h"

#include "core/kernel.h"

#include <inttypes.h>

ritz_operator *rz_operator_allocate(ritz_context *ctx, int64_t rows, int64_t cols, ritz_type type)
{
    ritz_operator *A = rz_allocate_object(ctx, sizeof *A);
    if (A) {
        A->layout_arena = (rz_arena){ctx};
        A->plan.columns = 1;
        A->info = (ritz_operator_info){.rows = rows, .cols = cols, .type = type, .block = 1};
    }
    return A;
}

ritz_status rz_operator_begin(ritz_context *ctx, ritz_operator **created, const void *description,
                              const char *name)
{
    if (created)
        *created = NULL;
    if (!ctx)
        return RITZ_BAD_INPUT;
    rz_begin_call(ctx);
    if (created && description)
        return ctx->status;
    rz_set_error(ctx, RITZ_BAD_INPUT, "argument %s is NULL", created ? name : "A");
    return RITZ_BAD_INPUT;
}

void rz_reject_non_finite(ritz_context *ctx, int64_t row, int64_t column)
{
    rz_set_error(ctx, RITZ_BAD_INPUT,
                 "the entry at row %" PRId64 ", column %" PRId64 " (0-based) is NaN or infinite",
                 row, column);
}

ritz_status rz_operator_finish(ritz_context *ctx, ritz_operator **created, ritz_operator *A)
{
    if (ctx->status)
        ritz_operator_destroy(A);
    *created = ctx->status ? NULL : A;
    return ctx->status;
}

void ritz_operator_destroy(ritz_operator *A)
{
    if (!A)
        return;
    for (int t = 0; t < RZ_COUNT(A->transposed); t++)
        ritz_operator_destroy(A->transposed[t]);
    if (A->ops && A->ops->destroy)
        A->ops->destroy(A);
    ritz_operator_destroy(A->inner);
    rz_arena_free_all(&A->layout_arena);
    rz_arena_free_all(&A->arena);
}

void rz_operator_move_layout(ritz_operator *A, ritz_operator *fresh)
{
    rz_arena_free_all(&A->layout_arena);
    rz_arena_adopt_all(&A->layout_arena, &fresh->layout_arena);
    A->ops = fresh->ops;
    A->layout = fresh->layout;
    A->info = fresh->info;
    A->order = fresh->order;
}

ritz_operator_info ritz_operator_describe(const ritz_operator *A)
{
    if (!A)
        return (ritz_operator_info){0};
    ritz_operator_info info = A->info;
    info.format = (A->inner ? A->inner : A)->ops->format;
    info.bytes = A->arena.bytes + A->layout_arena.bytes + ritz_operator_describe(A->inner).bytes;
    for (int t = 0; t < RZ_COUNT(A->transposed); t++)
        info.bytes += ritz_operator_describe(A->transposed[t]).bytes;
    return info;
}

rz_global_sizes rz_compute_global_sizes(const ritz_operator *A)
{
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx};
    const ritz_operator_info *own = &A->info;
    size_t bytes = A->layout_arena.bytes + (A->inner ? A->inner->layout_arena.bytes : 0);
    rz_reduction t = {{(double)own->rows, (double)own->cols, (double)own->entries, (double)bytes,
                       (double)A->max_row_length, own->block}};
    t = rz_allreduce(ctx, t, 4, 2);
    const int64_t *split =
        rz_get_rank_count(ctx) > 1 ? rz_gather_offsets(&scratch, own->rows) : NULL;
    rz_global_sizes sizes = {0};
    if (!ctx->status)
        sizes = (rz_global_sizes){.rows = (int64_t)t.of[0],
                                  .cols = (int64_t)t.of[1],
                                  .nonzero_count = (int64_t)t.of[2],
                                  .bytes = (int64_t)t.of[3],
                                  .max_row_length = (int64_t)t.of[4],
                                  .block = (int)t.of[5],
                                  .first_row = split ? split[rz_get_rank(ctx)] : 0};
    rz_arena_free_all(&scratch);
    return sizes;
}

const char *ritz_format_name(ritz_format format)
{
    static const char *const names[] = {"auto",  "csr",   "slices",   "diagonals",     "row-table",
                                        "tiles", "dense", "callback", "preconditioner"};
    return (unsigned)format < RZ_COUNT(names) ? names[format] : NULL;
}

void rz_spmv(const ritz_operator *A, rz_spmv_args product)
{
    if (!A || A->arena.ctx->status)
        return;
    product.columns = rz_max(product.columns, 1);
    if (!product.x_strides.row)
        product.x_strides = (rz_strides){1, A->info.cols};
    if (!product.y_strides.row)
        product.y_strides = (rz_strides){1, A->info.rows};
    A->ops->apply(A, &product);
    if (product.dot_with)
        rz_queue_partial_sums_allreduce(A->arena.ctx, product.dot, 1, product.has_partial_dot);
}

void rz_compute_residual(ritz_operator *A, double shift, const void *x, const void *b, void *r)
{
    ritz_context *ctx = A->arena.ctx;
    bool multipass = A->inner || A->ops->format == RITZ_FORMAT_TILES;
    if (multipass && !A->residual_remainder)
        A->residual_remainder =
            rz_arena_allocate(&A->arena, A->info.rows, ritz_type_size(A->info.type));
    rz_residual_args residual = {.x = x,
                                 .b = b,
                                 .shift = shift,
                                 .r = r,
                                 .remainder = multipass ? A->residual_remainder : NULL};
    if (!rz_allreduce_status(ctx))
        A->ops->compute_residual(A, residual);
}

bool rz_has_entries(const ritz_operator *A)
{
    return A->ops->unpack;
}

rz_csr rz_operator_unpack_blocks(const ritz_operator *A, rz_arena *arena)
{
    if (!rz_has_entries(A))
        rz_set_error(arena->ctx, RITZ_BAD_INPUT,
                     "this operation requires the matrix entries, but the operator is matrix-free");
    if (arena->ctx->status || !rz_has_entries(A))
        return (rz_csr){.block = 1, .type = A->info.type};
    return A->import ? rz_csr_adopt(arena, NULL, A->import->matrix) : A->ops->unpack(A, arena);
}

rz_csr rz_operator_unpack_scalars(const ritz_operator *A, rz_arena *arena)
{
    rz_csr blocks = rz_operator_unpack_blocks(A, arena),
           entries = rz_convert_to_scalars(arena, &blocks);
    if (blocks.block > 1) {
        rz_arena_free(arena, blocks.row_offsets);
        rz_arena_free(arena, blocks.column_indices);
    }
    return entries;
}

rz_distributed_csr rz_operator_unpack_distributed(const ritz_operator *A, rz_arena *arena)
{
    if (A->ops->unpack_distributed)
        return A->ops->unpack_distributed(A, arena);
    rz_distributed_csr matrix = {rz_operator_unpack_scalars(A, arena)};
    if (rz_get_rank_count(arena->ctx) > 1)
        matrix.halo = rz_halo_create(arena, rz_gather_offsets(arena, A->info.cols), 1,
                                     (rz_indices){0}, 0, NULL);
    return matrix;
}
