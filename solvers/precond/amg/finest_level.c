/* The finest level of AMG: the scaled matrix, its nodes and its near-null space. */
#include "solvers/precond/amg/finest_level_kernels.h"
#include "solvers/precond/amg/hierarchy.h"
#include "solvers/precond/scaled_matrix.h"

/* Blocks with more padding than this may straddle nodes. */
static const double MAX_EXACT_FILL = 1.02;

/* Rotations and translations couple to slightly different nodes. */
static const double MAX_PAIR_FILL = 1.15;

static int detect_block_size(const rz_amg *amg, const rz_csr *A)
{
    return A->block > 1 ? A->block
                        : rz_find_block_size(amg->base.arena.ctx, A, amg->settings.max_block_fill);
}

/* The block size of most rows, if it divides every rank's row count. */
static int agree_on_block_size(const rz_amg *amg)
{
    const rz_matrix_analysis *analysis = amg->base.analysis;
    ritz_context *ctx = amg->base.arena.ctx;
    int64_t n = analysis->A->info.rows;
    rz_arena scratch = {ctx};
    rz_csr local = rz_operator_unpack_blocks(analysis->A, &scratch);
    int found = detect_block_size(amg, &local);
    rz_arena_free_all(&scratch);
    for (int block = RZ_MAX_BLOCK; block > 1; block--)
        if (2 * rz_allreduce_sum(ctx, found == block ? n : 0) > analysis->global.rows &&
            !rz_allreduce_or(ctx, n % block))
            return block;
    return 1;
}

static rz_csr change_block_size(rz_arena *arena, rz_csr A, int block)
{
    if (block == A.block)
        return A;
    rz_csr scalars = rz_convert_to_scalars(arena, &A),
           blocks = rz_convert_to_blocks(arena, &scalars, block);
    if (block > 1 && A.block > 1) {
        rz_arena_free(arena, scalars.row_offsets);
        rz_arena_free(arena, scalars.column_indices);
    }
    rz_arena_free(arena, A.row_offsets);
    rz_arena_free(arena, A.column_indices);
    if (blocks.values != A.values)
        rz_arena_free(arena, A.values);
    return blocks;
}

/* A node of 6 rows shows as pairs of blocks with one pattern. */
static int detect_node_size(const rz_amg *amg, rz_csr blocks)
{
    int block = blocks.block;
    blocks.block = 1;
    bool has_pairs = block == 3 && rz_get_rank_count(amg->base.arena.ctx) == 1 &&
                     rz_find_block_size(amg->base.arena.ctx, &blocks, MAX_PAIR_FILL) == 2;
    return has_pairs ? 2 * block : block;
}

static int get_block_size(int node_size)
{
    return node_size % 3 ? 2 : 3;
}

/* Whether adjacent rows form blocks with so little padding that these must be the nodes. */
static bool has_exact_blocks(const rz_amg *amg, const rz_csr *A)
{
    if (A->block == 1)
        return rz_find_block_size(amg->base.arena.ctx, A, MAX_EXACT_FILL) > 1;
    return (double)rz_get_value_count(A) <=
           MAX_EXACT_FILL * (double)amg->base.analysis->A->info.entries;
}

/* Takes over A, and returns it or its nodal form. */
static rz_csr reorder_by_nodes(rz_amg *amg, rz_arena *arena, rz_csr A)
{
    if (amg->nodes.size ? !amg->nodes.slots : has_exact_blocks(amg, &A))
        return A;
    rz_arena scratch = {arena->ctx};
    rz_csr scalars = rz_convert_to_scalars(&scratch, &A), result = A;
    if (A.block > 1)
        scalars = rz_remove_stored_zeros(&scratch, &scalars);
    if (!amg->nodes.size)
        amg->nodes = rz_find_nodes(&amg->base.arena, &scalars, amg->base.analysis->diagonal.scale,
                                   amg->settings.node_similarity);
    if (amg->nodes.slots) {
        result =
            rz_create_nodal_matrix(arena, &scalars, &amg->nodes, get_block_size(amg->nodes.size));
        rz_csr_free(arena, &A);
        amg->base.can_update_values = false;
    }
    rz_arena_free_all(&scratch);
    return result;
}

/* Sets the system's matrix, its halo and its width. */
static rz_amg_system create_matrix(rz_amg *amg, rz_arena *arena)
{
    const rz_matrix_analysis *analysis = amg->base.analysis;
    rz_amg_system s = {0};
    int node_size = amg->near_null_space.node_size,
        block = node_size ? get_block_size(node_size) : 0;
    if (rz_get_rank_count(arena->ctx) > 1) {
        block = block ? block : agree_on_block_size(amg);
        s.A = rz_create_scaled_rows(arena, analysis, node_size ? node_size : block, &s.halo);
    } else {
        s.A = rz_create_scaled_blocks(arena, analysis);
        if (!block)
            s.A = reorder_by_nodes(amg, arena, s.A);
        block = block ? block : detect_block_size(amg, &s.A);
    }
    s.A = change_block_size(arena, s.A, block);
    if (!amg->nodes.size)
        amg->nodes.size = node_size ? node_size : detect_node_size(amg, s.A);
    s.width = amg->nodes.size / block;
    s.halo = rz_halo_with_width(&s.halo, s.width);
    s.all_rows = rz_allreduce_sum(arena->ctx, rz_view_local_rows(&s.A, &s.halo).csr.rows);
    return s;
}

/* The caller's vectors, or else a constant in each field; and then any test vectors. */
static void create_modes(const rz_amg *amg, rz_arena *arena, rz_amg_system *s)
{
    const rz_matrix_analysis *analysis = amg->base.analysis;
    const rz_near_null_space *given = &amg->near_null_space;
    ritz_context *ctx = arena->ctx;
    int block = s->A.block;
    int64_t row_count = (int64_t)rz_view_local_rows(&s->A, &s->halo).csr.rows * block;
    size_t row_bytes = ritz_type_size(s->A.type) * s->mode_count;
    finest_modes_args v = {.given = given->vectors,
                           .node_size = amg->nodes.size,
                           .exact_count = s->exact_count,
                           .mode_count = s->mode_count,
                           .n = analysis->A->info.rows,
                           .slots = amg->nodes.slots,
                           .scale = analysis->diagonal.scale,
                           .typical = 1 / sqrt(analysis->diagonal.typical),
                           .test_vectors = amg->test_vectors.data,
                           .test_count = (int)amg->test_vectors.cols,
                           .is_single = amg->base.type == rz_get_single_type(amg->base.type),
                           .modes = rz_arena_allocate_zeroed(arena, row_count, row_bytes)};
    fill_finest_modes(ctx, analysis->A->info.type, v.n, v);
    s->modes = rz_extend_with_ghosts(arena, &s->halo, v.modes, row_bytes * block);
    if (s->modes != v.modes)
        rz_arena_free(arena, v.modes);
}

/* With test vectors, a coarse node has a row for each rigid-body mode: 3 in a plane, padded to 4,
 * and else 6. The constants stay exact only if they are null vectors, which they are not with
 * rotational unknowns or in a hierarchical basis. */
static void count_modes(const rz_amg *amg, rz_amg_system *s)
{
    int block = s->A.block, node_size = amg->nodes.size;
    s->exact_count = amg->near_null_space.count ? amg->near_null_space.count : node_size;
    s->mode_count = s->count = (int)rz_ceil_div(s->exact_count, block) * block;
    if (!amg->test_vectors.cols)
        return;
    s->exact_count = amg->has_null_constants ? node_size : 0;
    s->count = node_size == 1 ? 1 : amg->has_null_constants ? 2 * node_size : 6;
    s->mode_count = s->exact_count + (int)amg->test_vectors.cols;
}

rz_amg_system rz_amg_create_finest_system(rz_amg *amg, rz_arena *arena)
{
    const rz_diagonal *D = &amg->base.analysis->diagonal;
    const ritz_operator_info *A = &amg->base.analysis->A->info;
    rz_amg_system s = create_matrix(amg, arena);
    count_modes(amg, &s);
    s.noise = 4 * rz_get_epsilon(A->type);
    int64_t n = A->rows;
    double typical = 1 / sqrt(D->typical);
    if (amg->finest_scale) {
        s.change = rz_arena_allocate(arena, n, sizeof *s.change);
    } else {
        create_modes(amg, arena, &s);
        if (amg->base.can_update_values)
            amg->finest_scale = rz_arena_allocate(&amg->base.arena, n, sizeof *amg->finest_scale);
    }
    if (amg->finest_scale)
        follow_finest_scale(arena->ctx, n,
                            (finest_scale_args){D->scale, typical, amg->finest_scale, s.change});
    return s;
}
