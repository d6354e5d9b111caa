/* Which systems suit the persistent CG kernel, and the partition of their rows among its blocks. */
#include "solvers/krylov/cg/persistent.h"
#include "solvers/krylov/workspace.h"

enum { MIN_LANES_PER_BLOCK = 128, NONZEROS_PER_LANE = 8 };

/* Each block gets the nodes of a whole number of warps. A node has 2^lane_bits lanes. */
static void partition_rows(const ritz_operator *A, rz_persistent_args *v)
{
    int block = A->info.block;
    int64_t max_blocks = rz_min(A->arena.ctx->multiprocessors, RZ_MAX_PERSISTENT_BLOCKS);
    int64_t lanes = rz_ceil_div(A->info.rows / block << v->lane_bits, max_blocks);
    v->lanes = rz_ceil_div(rz_max(lanes, MIN_LANES_PER_BLOCK), RZ_SLICE) * RZ_SLICE;
    v->rows = (unsigned)A->info.rows;
    v->rows_per_block = (unsigned)((v->lanes >> v->lane_bits) * block);
    v->blocks = (int)rz_ceil_div(v->rows, v->rows_per_block);
}

/* Returns false if the kernel cannot multiply by A. */
static bool copy_layout(const ritz_operator *A, rz_persistent_args *v)
{
    v->format = A->ops->format;
    if (v->format == RITZ_FORMAT_SLICES) {
        v->sell = *(const rz_sell_layout *)A->layout;
        v->lane_bits = v->sell.lane_bits;
    } else if (v->format == RITZ_FORMAT_DIAGONALS || v->format == RITZ_FORMAT_ROW_TABLE) {
        v->dia = *(const rz_dia_layout *)A->layout;
    } else if (v->format == RITZ_FORMAT_CSR) {
        v->csr = *(const rz_csr_layout *)A->layout;
        int64_t lanes = rz_ceil_div(v->csr.A.nonzero_count, A->info.rows * NONZEROS_PER_LANE);
        v->lane_bits = rz_count_bits(rz_min(lanes, RZ_SLICE));
    } else {
        return false;
    }
    return true;
}

static unsigned measure_shared_bytes(ritz_context *ctx, rz_kernel *kernel, rz_persistent_args v)
{
    rz_arena scratch = {ctx};
    unsigned bytes = 0;
    v.is_size_query = true;
    v.exchange = rz_arena_allocate(&scratch, 1, v.exchange_bytes = sizeof bytes);
    rz_launch(ctx, kernel, v.rows, &v, sizeof v);
    rz_copy_to_host(ctx, &bytes, v.exchange, sizeof bytes);
    rz_arena_free_all(&scratch);
    return bytes;
}

/* A stream may own only some of the multiprocessors, as in a green context or under MPS. */
static bool fits_on_stream(ritz_context *ctx, rz_kernel *kernel, rz_persistent_args v)
{
    bool fits = true;
    v.trial_fits = &fits;
    rz_launch(ctx, kernel, v.rows, &v, sizeof v);
    return fits;
}

bool rz_record_persistent_cg(rz_krylov_workspace *workspace, const rz_cg_settings *settings,
                             cg_args cg)
{
    ritz_context *ctx = workspace->arena.ctx;
    const ritz_operator *A = workspace->A;
    rz_kernel *kernel =
        RZ_FOR_BACKEND(ctx, NULL, RZ_SELECT_BY_TYPE(rz_persistent_cg_gpu, A->info.type));
    rz_persistent_args v = {.cg = cg};
    size_t max_bytes = (size_t)settings->persistent_max_bytes;
    if (!kernel || rz_is_distributed(ctx) || workspace->fused.inner || !A->info.rows ||
        !max_bytes || (size_t)A->layout_arena.bytes > max_bytes || !copy_layout(A, &v))
        return false;
    partition_rows(A, &v);

    /* In shared memory, and again in the exchange buffer. */
    size_t bytes_per_row = 4 * ritz_type_size(A->info.type);
    double max_shared_bytes = settings->persistent_max_shared_fraction * (double)ctx->shared_memory;
    v.shared_bytes = rz_get_page_count(&v) * sizeof(unsigned);
    if (v.shared_bytes > max_shared_bytes ||
        (double)(v.rows_per_block * bytes_per_row) > max_shared_bytes)
        return false;
    v.shared_bytes = measure_shared_bytes(ctx, kernel, v);
    if (v.shared_bytes > max_shared_bytes || !fits_on_stream(ctx, kernel, v))
        return false;
    v.exchange_bytes =
        (size_t)RZ_MAX_PERSISTENT_BLOCKS * RZ_EXCHANGE_BYTES_PER_BLOCK + v.rows * bytes_per_row;
    v.exchange = rz_arena_allocate(&workspace->arena, (int64_t)v.exchange_bytes, 1);
    rz_loop_begin(ctx, &workspace->loop, &workspace->convergence->stop);
    rz_launch_on_host(ctx, kernel, v.rows, &v, sizeof v);
    rz_loop_end(&workspace->loop);
    return true;
}
