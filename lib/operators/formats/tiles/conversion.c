/* Symmetric tiles: for large meshes that are multiplied many times. */
#include "operators/formats/formats.h"
#include "operators/formats/tiles/conversion_kernels.h"

/* Planning costs about as much as a few hundred products save, and a matrix that stays in the
 * GPU's cache gains nothing from being smaller. */
enum { MIN_SPMV_COUNT = 500, MIN_VALUES = 20000000 };

/* Of the bytes that SELL would take. */
static const double MAX_SHARE = 0.85;

static bool is_promising(const ritz_operator *A, const rz_matrix_source *source)
{
    const rz_csr *M = &source->csr;
    return rz_is_gpu_operator(A) && source->plan.columns == 1 &&
           source->plan.products >= MIN_SPMV_COUNT && rz_get_value_count(M) >= MIN_VALUES;
}

/* Each value is found through its code, so new values need no map. */
static void refill(ritz_operator *A, const rz_csr *csr)
{
    const rz_tiles_layout *T = A->layout;
    move_tile_values(A->arena.ctx, csr->type, T->nodes, (tiles_args){*csr, *T});
}

static bool plan(ritz_operator *A, const rz_matrix_source *source)
{
    const rz_csr *M = &source->csr;
    bool insists = source->plan.format;
    if (!A->hermitian || source->max_row_length > UINT8_MAX ||
        !(insists || is_promising(A, source)))
        return false;
    size_t in_slices = rz_get_value_count(M) * ritz_type_size(M->type) +
                       M->nonzero_count * sizeof *M->column_indices;
    rz_tiles_layout T;
    if (!rz_plan_tiles(&A->layout_arena, &T, M, insists ? INFINITY : MAX_SHARE * (double)in_slices))
        return false;
    move_tile_values(A->arena.ctx, M->type, T.nodes, (tiles_args){*M, T});
    A->info.half_stored = true;
    A->order = T.order;
    return rz_store_layout(A, &T, sizeof T);
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    ritz_context *ctx = arena->ctx;
    const rz_tiles_layout *T = A->layout;
    tiles_args v = {rz_csr_create_shape(arena, T->nodes, T->nodes, T->block, A->info.type), *T,
                    true};
    untile_lengths(ctx, T->nodes, v);
    rz_csr_allocate(arena, &v.A);
    untile_columns(ctx, T->nodes, v);
    sort_untiled_columns(ctx, T->nodes, v);
    move_tile_values(ctx, v.A.type, T->nodes, v);
    return v.A;
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    tiles_residual_args v = {.residual = residual, .T = *(const rz_tiles_layout *)A->layout};
    for (v.layer = 0; v.layer <= RZ_MIRROR_LAYERS; v.layer++) {
        compute_tiles_residual(A->arena.ctx, A->info.type, v.T.nodes, v);
        v.residual.b = NULL;
    }
}

RZ_APPLY_WITH_KERNEL(tiles)

const rz_operator_ops rz_tiles_ops = {.format = RITZ_FORMAT_TILES,
                                      .supports_blocks = true,
                                      .plan = plan,
                                      .refill = refill,
                                      .apply = apply,
                                      .compute_residual = compute_residual,
                                      .unpack = unpack};
