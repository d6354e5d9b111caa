/* Smoothed-aggregation AMG: building the levels, and building them again for new values. */
#include "solvers/precond/amg/hierarchy.h"

#include "core/phase.h"
#include "operators/distributed.h"
#include "solvers/precond/scaled_matrix.h"

/* Plans the operator for a rank's rows, or gives it new values. */
static void set_operator(ritz_operator **op, rz_distributed_csr rows, rz_arena *owner,
                         const ritz_operator *finest, bool is_updatable)
{
    ritz_context *ctx = owner->ctx;
    ritz_plan plan = {.updatable = is_updatable};
    rz_arena scratch = {ctx};
    bool is_distributed = rz_has_halo(&rows.halo);
    rz_csr M = is_distributed ? rz_extract_local_columns(&scratch, &rows) : rows.csr;
    owner = is_distributed ? &scratch : owner;
    if (*op && !ctx->status)
        rz_operator_set_values(*op, &M);
    else if (finest && !ctx->status)
        *op =
            rz_operator_from_same_pattern(finest->inner ? finest->inner : finest, &M, owner, plan);
    else if (!ctx->status)
        *op = rz_operator_from_unstructured_csr(ctx, &M, owner, plan);
    rz_arena_free_all(&scratch);
    if (is_distributed)
        *op = rz_distributed_operator_create(ctx, *op, &rows);
}

static void set_level_operator(const rz_amg *amg, rz_amg_level *level, const rz_amg_system *s)
{
    rz_arena scratch = {amg->base.arena.ctx};
    rz_csr converted = rz_convert_values(&scratch, &s->A, amg->base.type);
    set_operator(&level->A, rz_view_local_rows(&converted, &s->halo), &scratch,
                 s->depth || amg->nodes.slots ? NULL : amg->base.analysis->A, level->transfer.kept);
    rz_arena_free_all(&scratch);
}

static void set_transfer_operator(ritz_operator **op, rz_amg_transfer *t, const rz_csr *P_or_R,
                                  ritz_type type)
{
    rz_arena none = {t->arena.ctx};
    rz_csr M = rz_amg_convert_transfer(t, P_or_R, type);
    set_operator(op, (rz_distributed_csr){M, t->halo}, t->kept ? &none : &t->arena, NULL, t->kept);
    rz_arena_free(&t->arena, M.values);
    if (!t->kept)
        rz_csr_free(&t->arena, P_or_R);
}

static void set_transfer_operators(rz_amg_level *level, ritz_type type)
{
    rz_amg_transfer *t = &level->transfer;
    set_transfer_operator(&level->P, t, &t->P, type);
    if (!rz_has_halo(&t->halo))
        set_transfer_operator(&level->R, t, &t->R, type);
    else if (level->P)
        level->R = rz_operator_create_transposed(level->P, true);
}

static void add_level(rz_amg *amg, const rz_amg_system *s)
{
    ritz_context *ctx = amg->base.arena.ctx;
    amg->levels[amg->level_count++] = (rz_amg_level){
        .row_count = (int64_t)rz_view_local_rows(&s->A, &s->halo).csr.rows * s->A.block,
        .global_row_count = s->all_rows * s->A.block,
        .global_nonzero_count = rz_allreduce_sum(ctx, rz_get_value_count(&s->A)),
        .transfer = {
            .arena = {ctx}, .settings = &amg->settings, .kept = amg->base.can_update_values}};
}

/* It must be small, and lie on one rank. */
static bool is_coarsest(const rz_amg *amg, const rz_amg_level *level)
{
    return level->global_row_count <= amg->settings.coarse_size &&
           rz_allreduce_max(amg->base.arena.ctx, level->row_count) == level->global_row_count;
}

static void setup_coarse_solver(const rz_amg *amg, rz_amg_level *level, const rz_amg_system *s)
{
    RZ_PHASE_SCOPE(amg->base.arena.ctx, "AMG coarse solver", NULL);
    rz_precond_destroy(level->coarse_solver);
    if (amg->settings.coarse_solver == RITZ_PRECOND_AUTO) {
        level->coarse_solver = rz_amg_create_dense_inverse(amg, s, level->row_count);
    } else {
        set_level_operator(amg, level, s);
        level->coarse_solver = rz_amg_create_component(amg, level, amg->settings.coarse_solver);
    }
}

void rz_amg_build_levels(rz_precond *M)
{
    rz_amg *amg = (rz_amg *)M;
    ritz_context *ctx = M->arena.ctx;
    rz_arena finest = {ctx}, *owner = &finest; /* of the current system */
    rz_amg_system s = rz_amg_create_finest_system(amg, &finest);
    for (rz_amg_level *level = amg->levels; s.all_rows && !ctx->status; level++) {
        rz_amg_transfer *t = &level->transfer;
        if (s.depth == amg->level_count)
            add_level(amg, &s);
        rz_amg_system coarse = {0};
        if (is_coarsest(amg, level)) {
            setup_coarse_solver(amg, level, &s);
        } else {
            bool is_reused = !s.depth && amg->improvement_count;
            if (!is_reused)
                set_level_operator(amg, level, &s);
            if (!is_reused || !level->smoother)
                rz_amg_setup_smoother(amg, level);
            if (s.depth + 1 < amg->settings.max_levels)
                coarse = rz_amg_coarsen(t, s, owner, level->matrix_radius);
        }
        rz_arena_free(owner, s.modes ? s.modes : s.change);
        rz_arena_free(owner, s.A.values);
        if (!s.depth || !t->kept)
            rz_arena_free_all(owner);
        if (coarse.all_rows)
            set_transfer_operators(level, M->type);
        owner = &t->arena;
        s = coarse;
    }
    if (!M->can_update_values)
        rz_arena_free_all(owner);
    rz_arena_free_all(&finest);
    M->workspace_bytes = rz_amg_compute_workspace_bytes(amg);
    M->improvement_threshold = rz_amg_get_improvement_threshold(amg);
}

static void destroy_transfer(rz_amg_level *level)
{
    rz_amg_transfer *t = &level->transfer;
    ritz_operator_destroy(level->P);
    ritz_operator_destroy(level->R);
    level->P = level->R = NULL;
    rz_arena_free_all(&t->arena);
    *t = (rz_amg_transfer){.arena = {t->arena.ctx}, .settings = t->settings};
}

static void destroy_level(rz_amg_level *level)
{
    rz_precond_destroy(level->coarse_solver);
    rz_precond_destroy(level->smoother);
    rz_analysis_destroy(&level->analysis);
    ritz_operator_destroy(level->A);
    destroy_transfer(level);
}

void rz_amg_destroy_coarse_levels(rz_amg *amg)
{
    while (amg->level_count > 1)
        destroy_level(&amg->levels[--amg->level_count]);
    destroy_transfer(amg->levels);
}

static void destroy(rz_precond *M)
{
    rz_amg *amg = (rz_amg *)M;
    while (amg->level_count)
        destroy_level(&amg->levels[--amg->level_count]);
}

static void setup(rz_precond *M, const rz_precond_request *request)
{
    rz_amg *amg = (rz_amg *)M;
    amg->parameters = request->parameters;
    amg->near_null_space = request->near_null_space;
    rz_load_parameters(request->parameters, rz_amg_parameters, &amg->settings);
    bool has_components = amg->settings.smoother != RITZ_PRECOND_JACOBI ||
                          amg->settings.coarse_solver != RITZ_PRECOND_AUTO;
    M->max_column_count = has_components ? 1 : RZ_MAX_PRECOND_COLUMNS;
    if (has_components)
        amg->settings.max_improvements = 0;

    /* Only an updatable operator on one rank is sure to keep its pattern. */
    M->can_update_values =
        M->analysis->A->import && rz_get_rank_count(M->arena.ctx) == 1 && !has_components;
    rz_amg_build_levels(M);
    while (amg->improvement_count < amg->settings.initial_improvements &&
           isfinite(M->improvement_threshold) && !rz_allreduce_status(M->arena.ctx))
        rz_amg_improve(M);
}

static void report_levels(const rz_precond *M, ritz_report *report)
{
    const rz_amg *amg = (const rz_amg *)M;
    int64_t total = 0;
    report->level_count = amg->level_count;
    for (int depth = 0; depth < amg->level_count; depth++) {
        report->level_rows[depth] = amg->levels[depth].global_row_count;
        report->level_nonzeros[depth] = amg->levels[depth].global_nonzero_count;
        total += report->level_nonzeros[depth];
    }
    report->operator_complexity = total ? (double)total / (double)report->level_nonzeros[0] : 0;
}

const rz_precond_ops rz_amg_ops = {
    .name = "amg",
    .size = sizeof(rz_amg),
    .parameters = rz_amg_parameters,
    .setup = setup,
    .apply = rz_amg_apply,
    .update_values = rz_amg_build_levels,
    .improve = rz_amg_improve,
    .destroy = destroy,
    .report_levels = report_levels,
};
