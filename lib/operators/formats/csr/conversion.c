/* CSR, balanced by entries: for power-law rows, for few products, and for the CPU. */
#include "operators/formats/csr/conversion_kernels.h"
#include "operators/formats/formats.h"
#include "operators/formats/sell/layout.h"
#include "operators/residual_kernels.h"

enum { BLOCKS_TO_FILL_A_GPU = 528, MIN_CHUNK_SIZE = 128 };

/* So that the thread blocks have a whole number of turns each. */
static int64_t chunk_for_gpu(int64_t positions)
{
    int64_t turns = rz_max(rz_ceil_div(positions, RZ_CHUNK * BLOCKS_TO_FILL_A_GPU), 1);
    return rz_max(rz_ceil_div(positions, turns * BLOCKS_TO_FILL_A_GPU), MIN_CHUNK_SIZE);
}

static bool plan(ritz_operator *A, const rz_matrix_source *source)
{
    rz_csr_layout m = {.A = rz_csr_adopt(&A->layout_arena, source->owner, source->csr)};
    int64_t positions = m.A.nonzero_count + m.A.rows;
    m.size = rz_is_gpu_operator(A) ? chunk_for_gpu(positions) : RZ_CHUNK;
    m.chunks = rz_ceil_div(positions, m.size);
    m.chunk = rz_arena_allocate(&A->layout_arena, m.chunks + 1, sizeof *m.chunk);
    /* A chunk must still fit its capacity once it is rounded up, and aligned. */
    int64_t longest_whole =
        rz_is_gpu_operator(A) ? RZ_CHUNK_CAPACITY - RZ_CHUNK - RZ_SLICE : INT64_MAX;
    cut_chunks(A->arena.ctx, m.chunks + 1, (cut_args){m, longest_whole});
    if (source->max_row_length > longest_whole) {
        m.part = rz_arena_allocate(&A->layout_arena, m.chunks * 2 * RZ_PART_COLUMNS,
                                   ritz_type_size(m.A.type));
        m.arrived = rz_arena_allocate_zeroed(&A->layout_arena, m.chunks, sizeof *m.arrived);
    }
    return rz_store_layout(A, &m, sizeof m);
}

static void refill(ritz_operator *A, const rz_csr *csr)
{
    const rz_csr_layout *m = A->layout;
    rz_copy(A->arena.ctx, m->A.values, csr->values,
            rz_get_value_count(csr) * ritz_type_size(csr->type));
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    return rz_csr_adopt(arena, NULL, ((const rz_csr_layout *)A->layout)->A);
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    const rz_csr *M = &((const rz_csr_layout *)A->layout)->A;
    csr_residual_args v = {
        .residual = residual, .A = *M, .usual = M->nonzero_count / rz_max(M->rows, 1)};
    compute_csr_residual(A->arena.ctx, A->info.type, A->info.rows, v);
}

RZ_APPLY_WITH_KERNEL(csr)

const rz_operator_ops rz_csr_ops = {.format = RITZ_FORMAT_CSR,
                                    .plan = plan,
                                    .refill = refill,
                                    .apply = apply,
                                    .compute_residual = compute_residual,
                                    .unpack = unpack};
