/* SELL: for meshes, and any other matrix whose rows are of similar length. */
#include "core/sort.h"
#include "operators/formats/formats.h"
#include "operators/formats/sell/conversion_kernels.h"

enum { LANES_TO_FILL_A_GPU = 100000, MAX_ITERATIONS = 24, MAX_LANE_BITS = 5 };

/* Rows are split while they are long, or while there are too few to keep the GPU busy. */
static int choose_lane_bits(const rz_csr *M)
{
    double steps = (double)M->nonzero_count / (double)rz_max(M->rows, 1);
    double fewest_steps = M->block > 1 ? 2 : 4;
    int bits = 0;
    for (; bits < MAX_LANE_BITS; bits++, steps /= 2) {
        bool starved = ((int64_t)M->rows << bits) < LANES_TO_FILL_A_GPU;
        if (steps <= (starved ? fewest_steps : MAX_ITERATIONS * M->block))
            break;
    }
    return bits;
}

static void refill(ritz_operator *A, const rz_csr *csr)
{
    const rz_sell_layout *S = A->layout;
    slice_lanes(A->arena.ctx, csr->type, S->slices * RZ_SLICE, (slices_args){*csr, *S});
}

static bool plan(ritz_operator *A, const rz_matrix_source *source)
{
    const rz_csr *M = &source->csr;
    rz_sell_layout S = {M->rows, M->cols, M->block, choose_lane_bits(M),
                        .entries = M->nonzero_count};
    /* A slice takes as long as its longest lane. */
    int64_t usual = M->nonzero_count / rz_max(M->rows, 1);
    bool even = source->max_row_length <= 8 * usual + (16 << S.lane_bits);
    if (source->max_row_length > UINT16_MAX ||
        !(source->plan.format || (even && rz_is_gpu_operator(A))))
        return false;

    int64_t per_slice = RZ_SLICE >> S.lane_bits;
    S.slices = rz_ceil_div(M->rows, per_slice);
    S.start = rz_arena_allocate(&A->layout_arena, S.slices, sizeof *S.start);
    S.length = rz_arena_allocate(&A->layout_arena, S.slices * per_slice, sizeof *S.length);
    S.column = rz_arena_allocate(&A->layout_arena, M->nonzero_count + 1, sizeof *S.column);
    S.value =
        rz_arena_allocate(&A->layout_arena, rz_get_value_count(M) + 1, ritz_type_size(M->type));
    slice_lengths(A->arena.ctx, S.slices * per_slice, (slices_args){*M, S});
    slice_lanes(A->arena.ctx, M->type, S.slices * RZ_SLICE, (slices_args){*M, S});
    return rz_store_layout(A, &S, sizeof S);
}

void rz_sell_share_pattern(ritz_operator *twin, const ritz_operator *A, const rz_csr *csr)
{
    rz_sell_layout S = *(const rz_sell_layout *)A->layout;
    S.value = rz_arena_allocate(&twin->layout_arena, rz_get_value_count(csr) + 1,
                                ritz_type_size(csr->type));
    slice_lanes(A->arena.ctx, csr->type, S.slices * RZ_SLICE, (slices_args){*csr, S});
    rz_store_layout(twin, &S, sizeof S);
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    const rz_sell_layout *S = A->layout;
    rz_csr M = rz_csr_create_shape(arena, S->rows, S->cols, S->block, A->info.type);
    unslice_lengths(arena->ctx, S->rows, (slices_args){M, *S});
    rz_csr_allocate(arena, &M);
    unslice_entries(arena->ctx, M.type, M.nonzero_count, (slices_args){M, *S});
    return M;
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    slices_residual_args v = {.residual = residual, .S = *(const rz_sell_layout *)A->layout};
    compute_slices_residual(A->arena.ctx, A->info.type, A->info.rows, v);
}

RZ_APPLY_WITH_KERNEL(sell)

const rz_operator_ops rz_sell_ops = {.format = RITZ_FORMAT_SLICES,
                                     .supports_blocks = true,
                                     .plan = plan,
                                     .refill = refill,
                                     .apply = apply,
                                     .compute_residual = compute_residual,
                                     .unpack = unpack};
