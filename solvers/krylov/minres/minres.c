/* Preconditioned MINRES (Paige and Saunders, 1975), with the residual's recurrence of Choi (2006).
 * Lanczos's process makes A V = U T with V = M U; plane rotations (c, s) turn T into a triangle
 * with gamma on its diagonal and delta and epsilon above it.
 *
 *     q = A p,  alpha = p^H q,  u' = q - (alpha / beta) u - (beta / beta_before) u_before,
 *     beta'^2 = u'^H M u',      w' = p - (delta / gamma) w - (epsilon / gamma_before) w_before,
 *     d += (c phi / gamma') w',  r = s^2 r - (c phi / gamma') u',  phi *= s,  p = M u' / beta'
 */
#include "solvers/krylov/minres/minres_kernels.h"
#include "solvers/krylov/workspace.h"

static void record_iteration(rz_krylov_workspace *workspace, minres_args v)
{
    ritz_context *ctx = workspace->arena.ctx;
    ritz_type type = workspace->A->info.type;
    int64_t n = workspace->A->info.rows;

    rz_loop_begin(ctx, &workspace->loop, &workspace->convergence->stop);
    rz_spmv(workspace->A,
            (rz_spmv_args){
                .x = v.p, .y = v.q, .alpha = {1}, .dot_with = v.p, .dot = &v.scalars->alpha});
    minres_lanczos(ctx, type, n, v);
    rz_fused_precond_apply(&workspace->fused, 1, &v.scalars->rho);
    minres_update(ctx, type, n, v);
    rz_loop_end(&workspace->loop);
}

static void setup(rz_krylov_workspace *workspace)
{
    const ritz_operator *A = workspace->A;
    minres_args *v = workspace->method_state =
        rz_arena_allocate_host(&workspace->arena, 1, sizeof *v);
    if (!v)
        return;
    *v = (minres_args){
        .convergence = workspace->convergence,
        .scalars = rz_arena_allocate(&workspace->arena, 1, sizeof *v->scalars),
        .d = workspace->correction,
        .p = workspace->direction,
        .q = workspace->product,
        .scale = workspace->scale,
        .uniform_scale = workspace->uniform_scale,
        .balanced = workspace->fused.io.is_scaled ? rz_get_balanced_scale(workspace) : NULL,
        .io = workspace->fused.io,
        .null_threshold =
            pow(rz_get_epsilon(workspace->fused.io.is_single ? RITZ_FLOAT : A->info.type), 0.75),
    };
    scalar **vectors[] = {&v->r, &v->u, &v->u_before, &v->w, &v->w_before};
    for (int k = 0; k < RZ_COUNT(vectors); k++)
        *vectors[k] =
            rz_arena_allocate(&workspace->arena, A->info.rows, ritz_type_size(A->info.type));
    if (!workspace->arena.ctx->status)
        record_iteration(workspace, *v);
}

static void start(rz_krylov_workspace *workspace, const void *residual, double scale_factor)
{
    minres_args v = *(const minres_args *)workspace->method_state;
    v.residual = residual;
    v.scale_factor = scale_factor;
    minres_start(workspace->arena.ctx, workspace->A->info.type, workspace->A->info.rows, v);
    rz_fused_precond_apply(&workspace->fused, 1, &v.scalars->rho);
    minres_first_direction(workspace->arena.ctx, workspace->A->info.type, workspace->A->info.rows,
                           v);
}

const rz_method_ops rz_minres_ops = {
    .name = "minres",
    .display_name = "MINRES",
    .matrix_classes = RZ_DEFINITE | RZ_INDEFINITE_HERMITIAN,
    .setup = setup,
    .start = start,
    .build_correction = rz_build_correction,
};
