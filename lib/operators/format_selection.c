/* Sparse operators: choosing the storage format. */
#include "operators/formats/formats.h"
#include "operators/formats/sell/layout.h"

enum {
    DEFAULT_SPMV_COUNT = 100,
    DEFAULT_TRIANGLE_SPMV_COUNT = 1000,
    MIN_SPMV_COUNT_TO_CONVERT = 8
};

/* Rows this many times the usual length will end up in CSR, which has no blocks. */
enum { IRREGULAR_ROW_RATIO = 16 };

/* 3 x 3 blocks with this many values per nonzero still take fewer bytes than plain rows. */
static const double BLOCK_FILL = 1.25;

/* The most compact comes first, and the last takes any matrix. */
static const rz_operator_ops *const formats[] = {&rz_stencil_ops, &rz_dia_ops, &rz_tiles_ops,
                                                 &rz_sell_ops, &rz_csr_ops};

/* Blocks are for real types. Unless a format is required, the CPU has them in CSR alone. */
static bool should_use_blocks(const rz_operator_ops *kind, const ritz_operator *A)
{
    if (rz_is_complex(A->info.type))
        return false;
    if (rz_is_gpu_operator(A) || A->plan.format)
        return kind->supports_blocks;
    return kind == &rz_csr_ops && A->plan.products >= MIN_SPMV_COUNT_TO_CONVERT;
}

static bool is_candidate(const rz_operator_ops *kind, const ritz_operator *A, const rz_csr *csr)
{
    if (A->plan.format)
        return kind->format == A->plan.format;
    if (kind == &rz_csr_ops)
        return true;
    if (A->unstructured && kind != &rz_sell_ops)
        return false;
    return A->plan.products >= MIN_SPMV_COUNT_TO_CONVERT &&
           (kind->supports_blocks || csr->block == 1);
}

/* The matrix in the blocks that a format wants. */
static rz_csr convert_for_format(const rz_operator_ops *kind, const ritz_operator *A,
                                 const rz_csr *csr, rz_arena *scratch)
{
    ritz_context *ctx = A->arena.ctx;
    if (!should_use_blocks(kind, A))
        return rz_convert_to_scalars(scratch, csr);
    if (csr->block > 1 || A->unstructured ||
        (!A->plan.format &&
         A->max_row_length > IRREGULAR_ROW_RATIO *
                                 (csr->nonzero_count / rz_max(csr->rows, 1) + IRREGULAR_ROW_RATIO)))
        return *csr;
    return rz_convert_to_blocks(scratch, csr, rz_find_block_size(ctx, csr, BLOCK_FILL));
}

static void choose_format(ritz_operator *A, const rz_csr *csr, rz_arena *owner)
{
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx};
    rz_csr shaped[2] = {{0}}; /* without and with blocks */
    A->max_row_length = rz_compute_max_row_length(ctx, csr) * csr->block;
    A->info.entries = rz_get_value_count(csr);
    A->ops = NULL;
    for (int f = 0; f < RZ_COUNT(formats) && !A->ops && !ctx->status; f++) {
        const rz_operator_ops *kind = formats[f];
        if (!is_candidate(kind, A, csr))
            continue;
        rz_csr *M = &shaped[should_use_blocks(kind, A)];
        if (!M->block)
            *M = convert_for_format(kind, A, csr, &scratch);
        bool padded = rz_get_value_count(M) != rz_get_value_count(csr);
        int64_t longest = padded ? rz_compute_max_row_length(ctx, M) : A->max_row_length / M->block;
        if (!ctx->status && kind->plan(A, &(rz_matrix_source){*M, owner, longest, A->plan})) {
            A->ops = kind;
            A->info.block = M->block;
        }
    }
    rz_arena_free_all(&scratch);
    if (!A->ops)
        rz_set_error(ctx, RITZ_BAD_INPUT, "plan.format = \"%s\" cannot hold this matrix",
                     ritz_format_name(A->plan.format) ? ritz_format_name(A->plan.format) : "?");
}

static ritz_operator *create_sparse_operator(ritz_context *ctx, const rz_csr *csr, bool hermitian,
                                             ritz_plan plan)
{
    ritz_operator *A =
        rz_operator_allocate(ctx, csr->rows * csr->block, csr->cols * csr->block, csr->type);
    if (A) {
        A->hermitian = hermitian;
        A->plan = plan;
        A->plan.products = plan.products > 0 ? plan.products : DEFAULT_SPMV_COUNT;
        A->plan.columns = rz_max(plan.columns, 1);
    }
    return A;
}

ritz_operator *rz_operator_from_csr(ritz_context *ctx, const rz_csr *csr, rz_arena *owner,
                                    bool hermitian, ritz_plan plan)
{
    ritz_operator *A = create_sparse_operator(ctx, csr, hermitian, plan);
    if (A)
        choose_format(A, csr, owner);
    rz_operator_finish(ctx, &A, A);
    return A;
}

ritz_operator *rz_operator_from_same_pattern(const ritz_operator *A, const rz_csr *csr,
                                             rz_arena *owner, ritz_plan plan)
{
    ritz_context *ctx = A->arena.ctx;
    if (A->ops != &rz_sell_ops || csr->block != A->info.block ||
        csr->nonzero_count != ((const rz_sell_layout *)A->layout)->entries)
        return rz_operator_from_csr(ctx, csr, owner, true, plan);
    ritz_operator *twin = create_sparse_operator(ctx, csr, true, plan);
    if (twin) {
        twin->ops = A->ops;
        twin->info = A->info;
        twin->info.type = csr->type;
        rz_sell_share_pattern(twin, A, csr);
    }
    rz_operator_finish(ctx, &twin, twin);
    return twin;
}

ritz_operator *rz_operator_from_unstructured_csr(ritz_context *ctx, const rz_csr *csr,
                                                 rz_arena *owner, ritz_plan plan)
{
    ritz_operator *A = create_sparse_operator(ctx, csr, false, plan);
    if (A) {
        A->unstructured = true;
        choose_format(A, csr, owner);
    }
    rz_operator_finish(ctx, &A, A);
    return A;
}

ritz_operator *rz_local_operator_from_import(rz_arena *arena, rz_import *import, ritz_plan plan)
{
    ritz_context *ctx = arena->ctx;
    if (plan.products <= 0 && import->stored != RITZ_WHOLE)
        plan.products = DEFAULT_TRIANGLE_SPMV_COUNT;
    ritz_operator *A = create_sparse_operator(ctx, &import->matrix, import->hermitian, plan);
    if (A) {
        A->base = import->base;
        if (import->hermitian && A->plan.products >= MIN_SPMV_COUNT_TO_CONVERT)
            rz_operator_set_diagonal(A, &import->matrix, NULL); /* cheaper now than later */
        choose_format(A, &import->matrix, plan.updatable ? NULL : arena);
        if (plan.updatable) {
            rz_import_copy_arrays(arena, import);
            A->input_value_count = import->values;
            A->import = rz_arena_allocate_host(&A->arena, 1, sizeof *A->import);
            if (A->import)
                *A->import = *import;
            rz_arena_adopt_all(&A->arena, arena);
        }
    }
    rz_wait(ctx); /* the caller may now change its arrays, from the host or from any stream */
    rz_arena_free_all(arena);
    rz_operator_finish(ctx, &A, A);
    return A;
}
