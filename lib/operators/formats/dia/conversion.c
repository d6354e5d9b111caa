/* DIA, for grids and bands; and the stencil format, for those with constant coefficients. */
#include "operators/formats/dia/conversion_kernels.h"
#include "operators/formats/formats.h"

#include <stdlib.h>

enum { SAMPLED_ROWS = 2048, ROWS_TO_FILL_A_GPU = 25000, SHORT_ROW = 9, ALIGNMENT = 32 };

static int ascending(const void *a, const void *b)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return (x > y) - (x < y);
}

/* Lists the diagonals that hold entries. Returns false if there are too many. */
static bool find_offsets(ritz_context *ctx, const rz_csr *M, rz_dia_layout *D)
{
    rz_arena scratch = {ctx};
    int64_t places = (int64_t)M->rows + M->cols + 1;
    offset_args v = {*M, D->half,
                     .list = rz_arena_allocate_zeroed(&scratch, sizeof *v.list + places, 1)};
    v.seen = v.list ? (uint8_t *)(v.list + 1) : NULL;
    mark_offsets(ctx, M->nonzero_count, v);
    list_offsets(ctx, places, v);
    offset_list list;
    rz_copy_to_host(ctx, &list, v.list, sizeof list);
    rz_arena_free_all(&scratch);
    if (ctx->status || list.count > RZ_LISTED_DIAGONALS - RZ_MAX_BATCH_LENGTH)
        return false;
    D->count = (int)list.count;
    memcpy(D->offset, list.offset, sizeof D->offset);
    qsort(D->offset, D->count, sizeof *D->offset, ascending);
    return true;
}

/* A thread does a whole row, so a few long rows would leave most of the GPU idle. */
static bool is_dia_candidate(const ritz_operator *A, const rz_matrix_source *source)
{
    const rz_csr *M = &source->csr;
    bool starved = M->rows < ROWS_TO_FILL_A_GPU && source->max_row_length * M->block > SHORT_ROW;
    bool ragged = source->max_row_length * M->rows > 2 * M->nonzero_count;
    bool oblong = M->rows > 2 * (int64_t)M->cols || M->cols > 2 * (int64_t)M->rows;
    return M->nonzero_count && source->max_row_length < 2 * RZ_LISTED_DIAGONALS &&
           (source->plan.format || !(ragged || oblong || (starved && rz_is_gpu_operator(A))));
}

/* The CPU's DIA has no blocks. Where that pads it by a sixth, CSR in 3 x 3 blocks is as quick, and
 * far cheaper to make and to unpack. */
static bool is_block_csr_better(const ritz_operator *A, const rz_matrix_source *source,
                                int64_t terms)
{
    const rz_csr *M = &source->csr;
    return !rz_is_gpu_operator(A) && !source->plan.format && !rz_is_complex(M->type) &&
           6 * terms * M->rows > 7 * M->nonzero_count &&
           rz_find_block_size(A->arena.ctx, M, 1) == 3;
}

static void fill(ritz_context *ctx, const rz_csr *M, const rz_dia_layout *D, const int32_t *example)
{
    int64_t tiles = rz_ceil_div(example ? RZ_MAX_STENCILS : M->rows, TILE_ROWS);
    fill_diagonals(ctx, M->type, tiles * TILE_ROWS * D->count, (diagonals_args){*M, example, *D});
}

static void refill(ritz_operator *A, const rz_csr *csr)
{
    fill(A->arena.ctx, csr, A->layout, NULL);
}

static bool plan_dia(ritz_operator *A, const rz_matrix_source *source)
{
    const rz_csr *M = &source->csr;
    rz_dia_layout D = {M->rows, M->cols, M->block, .half = A->hermitian};
    if (!is_dia_candidate(A, source) || !find_offsets(A->arena.ctx, M, &D))
        return false;
    int64_t terms = D.half ? 2 * D.count - 1 : D.count;
    if (!source->plan.format && 2 * terms * M->rows > 3 * M->nonzero_count)
        return false; /* a third of the work would be on padding */
    if (is_block_csr_better(A, source, terms))
        return false;

    D.pitch = rz_ceil_div(M->rows, ALIGNMENT) * ALIGNMENT;
    D.value = rz_arena_allocate(&A->layout_arena, D.pitch * D.count * D.block * D.block,
                                ritz_type_size(M->type));
    fill(A->arena.ctx, M, &D, NULL);
    A->info.half_stored = D.half;
    return rz_store_layout(A, &D, sizeof D);
}

/* A sample goes first. It rejects most matrices at once, and inserts the common stencils, so that
 * the threads of the full pass do not contend for them. */
static bool classify(ritz_context *ctx, stencil_args v)
{
    rz_fill_bytes(ctx, v.example, 0xff, RZ_MAX_STENCILS * sizeof *v.example);
    v.stride = v.A.rows / SAMPLED_ROWS | 1;
    if (v.stride > 1 && classify_rows(ctx, v.A.type, v.A.rows / v.stride, v).of[0] > 0)
        return false;
    v.stride = 1;
    return classify_rows(ctx, v.A.type, v.A.rows, v).of[0] == 0;
}

static bool plan_stencils(ritz_operator *A, const rz_matrix_source *source)
{
    ritz_context *ctx = A->arena.ctx;
    const rz_csr *M = &source->csr;
    bool pays = source->plan.format || M->rows > 4 * RZ_MAX_STENCILS;
    if (source->plan.updatable || !pays || !is_dia_candidate(A, source))
        return false;
    rz_arena scratch = {ctx};
    rz_dia_layout D = {M->rows, M->cols, 1,
                       .stencil_index =
                           rz_arena_allocate(&scratch, M->rows, sizeof *D.stencil_index)};
    int32_t *example = rz_arena_allocate(&scratch, RZ_MAX_STENCILS, sizeof *example);
    int64_t *stencil_count = rz_arena_allocate_zeroed(&scratch, 1, sizeof *stencil_count);
    bool fits =
        classify(ctx, (stencil_args){*M, .example = example, D.stencil_index, stencil_count}) &&
        find_offsets(ctx, M, &D) && !is_block_csr_better(A, source, D.count) &&
        (source->plan.format || D.count * (int64_t)M->rows <= 2 * M->nonzero_count);
    if (fits) {
        rz_arena_adopt(&A->layout_arena, &scratch, D.stencil_index, M->rows,
                       sizeof *D.stencil_index);
        D.value =
            rz_arena_allocate(&A->layout_arena, RZ_MAX_STENCILS * D.count, ritz_type_size(M->type));
        fill(ctx, M, &D, example);
        rz_store_layout(A, &D, sizeof D);
    }
    rz_arena_free_all(&scratch);
    return fits;
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    const rz_dia_layout *D = A->layout;
    diagonals_args v = {rz_csr_create_shape(arena, D->rows, D->cols, D->block, A->info.type),
                        .D = *D, .offset = rz_arena_allocate(arena, D->count, sizeof *v.offset),
                        .usual = D->half ? 2 * D->count - 1 : D->count};
    copy_offsets(arena->ctx, D->count, v);
    unpack_diagonals(arena->ctx, v.A.type, D->rows, v);
    rz_csr_allocate(arena, &v.A);
    unpack_diagonals(arena->ctx, v.A.type, D->rows, v);
    rz_arena_free(arena, v.offset);
    return v.A;
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    diagonals_residual_args v = {.residual = residual, .D = *(const rz_dia_layout *)A->layout};
    compute_diagonals_residual(A->arena.ctx, A->info.type, A->info.rows, v);
}

RZ_APPLY_WITH_KERNEL(dia)

const rz_operator_ops rz_dia_ops = {.format = RITZ_FORMAT_DIAGONALS,
                                    .supports_blocks = true,
                                    .plan = plan_dia,
                                    .refill = refill,
                                    .apply = apply,
                                    .compute_residual = compute_residual,
                                    .unpack = unpack};

const rz_operator_ops rz_stencil_ops = {.format = RITZ_FORMAT_ROW_TABLE,
                                        .plan = plan_stencils,
                                        .apply = apply,
                                        .compute_residual = compute_residual,
                                        .unpack = unpack};
