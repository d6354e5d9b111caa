#include "solvers/precond/amg/coarsening.h"

#include "core/phase.h"
#include "core/sort.h"
#include "solvers/precond/amg/aggregation.h"
#include "solvers/precond/amg/prolongator_kernels.h"
#include "solvers/precond/amg/strength_kernels.h"
#include "sparse/spgemm.h"

static bool is_scalar(const rz_amg_system *s)
{
    return s->A.block == 1 && s->width == 1 && s->mode_count == 1;
}

static rz_csr find_strong_connections(rz_arena *arena, const rz_amg_system *s,
                                      const rz_amg_settings *settings)
{
    ritz_context *ctx = arena->ctx;
    int64_t nodes = s->A.rows / s->width;
    rz_halo halo = rz_halo_with_width(&s->halo, 1);
    strength_args v = {s->A, rz_csr_create_shape(arena, nodes, nodes, 1, s->A.type), s->width,
                       is_scalar(s) ? s->modes : NULL,
                       rz_ceil_div(rz_allreduce_sum(ctx, s->A.nonzero_count), s->all_rows)};
    v.threshold = !is_scalar(s) ? settings->block_strength
                  : s->depth    ? settings->coarse_strength
                                : settings->strength;
    v.min_coupling = settings->min_coupling;
    v.dense = 64 + 16 * v.usual;
    v.max_weight = rz_arena_allocate(arena, nodes, sizeof *v.max_weight);
    max_connections(ctx, s->A.type, nodes, v);
    rz_exchange_halo(ctx, &halo, v.max_weight, sizeof *v.max_weight);
    strong_pattern(ctx, s->A.type, nodes, v);
    rz_csr_allocate(arena, &v.strong);
    strong_pattern(ctx, s->A.type, nodes, v);
    strong_values(ctx, s->A.type, nodes, v);
    rz_arena_free(arena, v.max_weight);
    return v.strong;
}

/* Which rank has which aggregates: the first of each group of ranks takes those of the group. */
static const int64_t *split_aggregates(rz_amg_transfer *t, int64_t roots, int unknowns_each)
{
    rz_arena *arena = &t->arena;
    int64_t *split = rz_gather_offsets(arena, roots), ranks = rz_get_rank_count(arena->ctx),
            group = 1;
    int64_t min_rows =
        arena->ctx->gpu ? t->settings->min_rows_per_gpu : t->settings->min_rows_per_cpu;
    while (split && group < ranks && split[ranks] * unknowns_each * group < min_rows * ranks)
        group *= 2;
    for (int64_t r = 0; split && r < ranks; r++)
        split[r] = split[rz_min(rz_ceil_div(r, group) * group, ranks)];
    return split;
}

/* Sets each node's aggregate, as an index in t->halo, and returns the number of such indices. */
static int64_t find_aggregates(rz_amg_transfer *t, const rz_amg_system *s, const rz_csr *strong,
                               int32_t *node_owner)
{
    rz_halo of_nodes = rz_halo_with_width(&s->halo, 1);
    int64_t roots = rz_find_aggregates(t->arena.ctx, strong, &of_nodes, node_owner);
    if (!rz_has_halo(&of_nodes))
        return roots;
    t->halo = rz_halo_create(&t->arena, split_aggregates(t, roots, s->count), 1,
                             (rz_indices){node_owner}, strong->rows, node_owner);
    int64_t index_count = t->halo.local_count + rz_get_ghost_count(&t->halo);
    t->halo = rz_halo_with_width(&t->halo, s->count / s->A.block);
    return index_count;
}

/* Sets t->owner and the coarse modes, over t->halo, and returns the tentative prolongator. */
static rz_csr build_tentative_prolongator(rz_amg_transfer *t, const rz_amg_system *s,
                                          const rz_csr *strong, void **coarse_modes)
{
    ritz_context *ctx = t->arena.ctx;
    rz_arena scratch = {ctx};
    const rz_csr *A = &s->A;
    int32_t *node_owner = rz_arena_allocate(&scratch, strong->rows, sizeof *node_owner);
    int64_t aggregates = find_aggregates(t, s, strong, node_owner);
    t->owner = rz_arena_allocate(&t->arena, A->rows, sizeof *t->owner);
    tentative_args v = {.node_owner = node_owner,
                        .owner = t->owner,
                        .width = s->width,
                        .coarse_width = s->count / A->block,
                        .count = s->count,
                        .mode_count = s->mode_count,
                        .exact_count = s->exact_count,
                        .modes = s->modes};
    v.own = rz_get_local_range(&s->halo, A->rows);
    v.T = rz_csr_create_shape(&t->arena, A->rows, aggregates * v.coarse_width, A->block, A->type);
    spread_owners(ctx, A->rows, v);
    rz_csr_allocate(&t->arena, &v.T);
    tentative_pattern(ctx, A->rows, v);

    rz_halo of_aggregates = rz_halo_with_width(&t->halo, 1);
    size_t row_bytes = ritz_type_size(A->type) * s->mode_count,
           gram_bytes = row_bytes * s->mode_count;
    v.members = rz_transpose_pattern(&scratch, &v.T);
    v.gram = rz_arena_allocate(&scratch, aggregates, gram_bytes);
    v.W = rz_arena_allocate(&scratch, aggregates * s->count, row_bytes);
    v.coarse_modes = *coarse_modes = rz_arena_allocate(&t->arena, aggregates * s->count, row_bytes);
    gram_matrices(ctx, A->type, aggregates * s->mode_count * s->mode_count, v);
    rz_accumulate_ghosts(ctx, &of_aggregates, (double *)v.gram, (int)(gram_bytes / sizeof(double)));
    rz_exchange_halo(ctx, &of_aggregates, v.gram, gram_bytes);
    select_bases(ctx, A->type, aggregates, v);
    tentative_values(ctx, A->type, (int64_t)A->rows * A->block, v);
    rz_arena_free_all(&scratch);
    return v.T;
}

static int64_t count_coarse_rows(const rz_amg_transfer *t, const rz_csr *P)
{
    return rz_has_halo(&t->halo)
               ? t->halo.rank_offsets[rz_get_rank_count(t->arena.ctx)] * t->halo.width
               : P->cols;
}

static bool is_scattered(const rz_amg_transfer *t, const rz_amg_system *s, const rz_csr *T,
                         const rz_csr *strong)
{
    rz_reduction local = {
        {(double)t->P.nonzero_count, (double)T->nonzero_count, (double)strong->nonzero_count}};
    rz_reduction all = rz_allreduce(t->arena.ctx, local, 3, 0);
    double spread = all.of[0] / all.of[1], degree = all.of[2] * s->width / (double)s->all_rows;
    return spread > 4 && spread > t->settings->max_scattering * degree;
}

/* Sets P, for the local rows, and the coarse modes, unless there is nothing to coarsen. */
static void find_prolongator(rz_amg_transfer *t, const rz_amg_system *s, rz_arena *fine_arena,
                             double radius, void **coarse_modes)
{
    RZ_PHASE_SCOPE(t->arena.ctx, "AMG prolongator", NULL);
    rz_csr strong = find_strong_connections(&t->arena, s, t->settings),
           T = build_tentative_prolongator(t, s, &strong, coarse_modes);
    rz_arena_free(fine_arena, s->modes);
    if (t->arena.ctx->status || !count_coarse_rows(t, &T) ||
        count_coarse_rows(t, &T) >= s->all_rows) {
        rz_arena_free_all(&t->arena);
        return;
    }
    rz_range local = rz_get_local_range(&s->halo, s->A.rows);
    rz_distributed_csr filtered = rz_view_local_rows(is_scalar(s) ? &strong : &s->A, &s->halo);
    rz_spgemm(&t->arena, &t->P, &filtered.csr, &T, t->owner + local.begin);
    if (rz_has_halo(&s->halo)) {
        rz_csr with_ghosts = T;
        T = rz_extract_rows(&t->arena, &with_ghosts, NULL, local.begin, local.end - local.begin);
        rz_csr_free(&t->arena, &with_ghosts);
    }
    if (is_scattered(t, s, &T, &strong)) {
        rz_csr_free(&t->arena, &t->P);
        t->P = T;
    } else {
        smooth_prolongator(t->arena.ctx, T.type, t->P.nonzero_count,
                           (smooth_args){t->P, T, t->settings->prolongator_damping / radius});
        rz_csr_free(&t->arena, &T);
    }
    rz_csr_free(&t->arena, &strong);
}

static void rescale_transfers(rz_amg_transfer *t, const rz_amg_system *s)
{
    rescale(t->arena.ctx, t->P.type, t->P.nonzero_count, (rescale_args){t->P, .left = s->change});
    rescale(t->arena.ctx, t->R.type, t->R.nonzero_count, (rescale_args){t->R, .right = s->change});
}

/* Frees the values, and its pattern too unless that is kept. */
static void free_spgemm_result(rz_arena *arena, rz_csr *product, bool kept)
{
    rz_arena_free(arena, product->values);
    product->values = NULL;
    if (!kept)
        rz_csr_free(arena, product);
}

/* Copies an array to another ghosted index space with the same local items. */
static void *convert_index_space(rz_arena *arena, void *array, size_t size, const rz_halo *from,
                                 const rz_halo *to)
{
    return rz_extend_with_ghosts(
        arena, to, (char *)array + from->lower_ghost_count * from->width * size, size);
}

static void scale_to_unit_diagonal(rz_amg_transfer *t, rz_amg_system *coarse)
{
    ritz_context *ctx = t->arena.ctx;
    const rz_csr *A = &coarse->A;
    int64_t unknowns = (int64_t)A->rows * A->block;
    size_t scale_bytes = A->block * sizeof *t->scale;
    size_t mode_bytes = ritz_type_size(A->type) * A->block * coarse->mode_count;
    double **output = t->scale ? &coarse->change : &t->scale;
    *output = rz_arena_allocate(&t->arena, unknowns, sizeof **output);
    coarse->modes =
        convert_index_space(&t->arena, coarse->modes, mode_bytes, &t->halo, &coarse->halo);
    coarse_scales(ctx, A->type, unknowns,
                  (coarse_scale_args){*A, t->scale, coarse->change, 3 * coarse->noise,
                                      coarse->modes, coarse->mode_count});
    rz_exchange_halo(ctx, &coarse->halo, t->scale, scale_bytes);
    rz_exchange_halo(ctx, &coarse->halo, coarse->modes, mode_bytes);
    rescale(ctx, A->type, A->nonzero_count, (rescale_args){*A, t->scale, t->scale});
    t->column_scale =
        convert_index_space(&t->arena, t->scale, scale_bytes, &coarse->halo, &t->halo);
}

/* Sets the coarse matrix to R A P. Each rank computes the contribution of its local fine rows. */
static void compute_galerkin_product(rz_amg_transfer *t, rz_amg_system *fine, rz_arena *fine_arena,
                                     rz_amg_system *coarse)
{
    RZ_PHASE_SCOPE(t->arena.ctx, "AMG Galerkin product", NULL);
    rz_arena scratch = {t->arena.ctx};
    rz_distributed_csr A = rz_view_local_rows(&fine->A, &fine->halo);
    rz_distributed_csr P =
        rz_fetch_ghost_rows(&scratch, &(rz_distributed_csr){t->P, t->halo}, &fine->halo);
    rz_spgemm(&t->arena, &t->AP, &A.csr, &P.csr,
              t->owner + rz_get_local_range(&fine->halo, fine->A.rows).begin);
    rz_csr_free(&scratch, &P.csr);
    free_spgemm_result(fine_arena, &fine->A, t->kept);
    if (!t->R.row_offsets)
        t->R = rz_transpose(&t->arena, &t->P, true);
    rz_spgemm(&t->arena, &t->RAP, &t->R, &t->AP, NULL);
    free_spgemm_result(&t->arena, &t->AP, t->kept);

    rz_distributed_csr sum =
        rz_accumulate_ghost_rows(&t->arena, &(rz_distributed_csr){t->RAP, P.halo}, &t->halo);
    if (rz_has_halo(&sum.halo)) {
        rz_csr_free(&t->arena, &t->RAP);
        rz_csr_free(&t->arena, &t->R);
    }
    coarse->A = rz_pad_with_ghost_rows(&t->arena, &sum);
    coarse->halo = sum.halo;
    t->RAP.values = NULL; /* the next level frees them */
    rz_arena_free_all(&scratch);
}

rz_amg_system rz_amg_coarsen(rz_amg_transfer *t, rz_amg_system fine, rz_arena *fine_arena,
                             double radius)
{
    rz_amg_system coarse = {.width = fine.count / fine.A.block,
                            .count = fine.count,
                            .mode_count = fine.mode_count,
                            .exact_count = fine.exact_count,
                            .noise = 10 * fine.noise,
                            .depth = fine.depth + 1};
    if (fine.modes)
        find_prolongator(t, &fine, fine_arena, radius, &coarse.modes);
    else if (t->P.row_offsets)
        rescale_transfers(t, &fine);
    if (!t->P.row_offsets || t->arena.ctx->status)
        return (rz_amg_system){0};

    coarse.all_rows = count_coarse_rows(t, &t->P);
    compute_galerkin_product(t, &fine, fine_arena, &coarse);
    scale_to_unit_diagonal(t, &coarse);
    return coarse;
}

rz_csr rz_amg_convert_transfer(rz_amg_transfer *t, const rz_csr *P_or_R, ritz_type type)
{
    rz_csr M = *P_or_R;
    M.type = type;
    M.values = rz_arena_allocate(&t->arena, rz_get_value_count(&M), ritz_type_size(type));
    bool is_P = P_or_R == &t->P;
    rescale(t->arena.ctx, P_or_R->type, M.nonzero_count,
            (rescale_args){.A = *P_or_R,
                           .left = is_P ? NULL : t->scale,
                           .right = is_P ? t->column_scale : NULL,
                           .result = M.values,
                           .is_single = type != P_or_R->type});
    return M;
}
