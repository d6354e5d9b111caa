#include "solvers/krylov/workspace.h"

#include "solvers/analysis/balancing.h"
#include "solvers/krylov/workspace_kernels.h"

static void select_scale(rz_krylov_workspace *workspace)
{
    const rz_diagonal *D = &workspace->analysis->diagonal;
    int64_t n = workspace->A->info.rows;
    workspace->uniform_scale = 1 / sqrt(D->largest);
    if (D->positive + D->negative == workspace->analysis->global.rows &&
        D->largest <= D->smallest * (1 + 1e-5))
        return;
    workspace->scale = D->scale;
    if (workspace->order) {
        rz_truncated_double *scale = rz_arena_allocate(&workspace->arena, n, sizeof *scale);
        reorder_scale(workspace->arena.ctx, n,
                      (reorder_args){.from = D->scale, .order = workspace->order, .to = scale});
        workspace->scale = scale;
    }
}

rz_krylov_workspace *rz_krylov_workspace_create(const rz_method_ops *method,
                                                const rz_matrix_analysis *analysis,
                                                const rz_precond *M, rz_parameters parameters)
{
    ritz_operator *A = analysis->A;
    rz_krylov_workspace *workspace = rz_allocate_object(A->arena.ctx, sizeof *workspace);
    if (!workspace)
        return NULL;
    rz_arena *arena = &workspace->arena;
    *workspace = (rz_krylov_workspace){.arena = *arena,
                                       .method = method,
                                       .analysis = analysis,
                                       .A = A,
                                       .M = M,
                                       .parameters = parameters};
    workspace->fused = rz_fused_precond_create(arena, M, analysis, 1);
    if (rz_has_capability(workspace, RZ_USES_OPERATOR_ORDER) && !workspace->fused.inner)
        workspace->order = A->order;
    select_scale(workspace);
    workspace->correction = rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
    workspace->direction = rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
    workspace->product = rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
    workspace->convergence = rz_arena_allocate(arena, 1, sizeof *workspace->convergence);
    workspace->history = rz_arena_allocate(arena, RZ_HISTORY, sizeof *workspace->history);
    if (!arena->ctx->status)
        method->setup(workspace);
    if (!arena->ctx->status)
        return workspace;
    rz_krylov_workspace_destroy(workspace);
    return NULL;
}

void rz_krylov_workspace_destroy(rz_krylov_workspace *workspace)
{
    if (!workspace)
        return;
    if (workspace->method->destroy)
        workspace->method->destroy(workspace);
    rz_loop_destroy(&workspace->loop);
    rz_arena_free_all(&workspace->arena);
}

void rz_build_correction(const rz_krylov_workspace *workspace, const rz_convergence_state *state,
                         double scale_factor, const void *x, void *result)
{
    const ritz_operator_info *A = &workspace->A->info;
    add_correction(workspace->arena.ctx, A->type, A->rows,
                   (correction_args){.x = x,
                                     .d = workspace->correction,
                                     .p = workspace->direction,
                                     .order = workspace->order,
                                     .pending = state->pending,
                                     .scale_factor = scale_factor,
                                     .result = result});
}

void rz_export_vector(const rz_krylov_workspace *workspace, const void *vector, void *result)
{
    const ritz_operator_info *A = &workspace->A->info;
    add_correction(
        workspace->arena.ctx, A->type, A->rows,
        (correction_args){
            .d = vector, .order = workspace->order, .scale_factor = 1, .result = result});
}

const rz_truncated_double *rz_get_balanced_scale(rz_krylov_workspace *workspace)
{
    if (!workspace->balanced_scale)
        workspace->balanced_scale =
            rz_compute_balanced_scale(&workspace->arena, workspace->analysis);
    return workspace->balanced_scale;
}
