/* Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). With a preconditioner that
 * varies, beta is that of flexible CG (Notay, 2000).
 *
 *     z = M r,  rho = r^H z,  p = z + (rho / rho_previous) p,
 *     q = A p,  alpha = rho / p^H q,  d += alpha p,  r -= alpha q
 */
#include "solvers/krylov/cg/cg_kernels.h"
#include "solvers/krylov/cg/multi_rhs.h"
#include "solvers/krylov/cg/persistent.h"

#define REAL(...) RZ_REAL_PARAMETER("cg", rz_cg_settings, __VA_ARGS__)
#define INTEGER(...) RZ_INTEGER_PARAMETER("cg", rz_cg_settings, __VA_ARGS__)

static const rz_parameter parameters[] = {
    {INTEGER(persistent_max_bytes, 48 << 20, 0, INT32_MAX),
     "Bytes of the largest matrix for the persistent GPU kernel, which needs it to stay in the L2 "
     "cache; 0 disables the kernel."},
    {REAL(persistent_max_shared_fraction, 0.9, 0, 0.95),
     "The fraction of shared memory that the persistent kernel may use. The rest is the L1 cache "
     "of its SpMV."},
    {REAL(multi_rhs_min_matrix_ratio, 6, 0, 1e9),
     "With a diagonal preconditioner, right-hand sides share an SpMM if the matrix takes more "
     "bytes than this many vectors."},
    {0}};

/* A diagonal M gives rho with the residual, so the next direction is computed while convergence is
 * checked. Any other M is applied only once the iteration is known not to be the last. */
static void record_iteration(rz_krylov_workspace *workspace, cg_args v)
{
    ritz_context *ctx = workspace->arena.ctx;
    ritz_type type = workspace->A->info.type;
    int64_t n = workspace->A->info.rows;
    bool is_diagonal = !workspace->fused.inner;

    rz_loop_begin(ctx, &workspace->loop, &workspace->convergence->stop);
    if (!is_diagonal) {
        rz_fused_precond_apply(&workspace->fused, 1, &v.scalars->rho);
        if (v.flexible)
            cg_flexible_dot(ctx, type, n, v);
        cg_direction(ctx, type, n, v);
    }
    rz_spmv(workspace->A, (rz_spmv_args){.x = v.p,
                                         .y = v.q,
                                         .alpha = {1},
                                         .dot_with = v.p,
                                         .dot = v.parts[CURVATURE].part,
                                         .has_partial_dot = true,
                                         .in_internal_order = workspace->order});
    if (!n)
        cg_store_coefficients(ctx, type, 1, v);
    cg_residual(ctx, type, n, v);
    cg_check_and_update_direction(ctx, type, is_diagonal ? n : 0, v);
    rz_loop_end(&workspace->loop);
}

static void setup(rz_krylov_workspace *workspace)
{
    rz_arena *arena = &workspace->arena;
    const ritz_operator_info *A = &workspace->A->info;
    rz_cg_state *state = workspace->method_state = rz_arena_allocate_host(arena, 1, sizeof *state);
    if (!state)
        return;
    rz_load_parameters(workspace->parameters, parameters, &state->settings);
    state->arguments = (cg_args){
        .convergence = workspace->convergence,
        .scalars = rz_arena_allocate(arena, 1, sizeof(cg_scalars)),
        .parts = rz_arena_allocate_zeroed(arena, CG_SUMS, sizeof(rz_partial_sums)),
        .d = workspace->correction,
        .r = rz_arena_allocate(arena, A->rows, ritz_type_size(A->type)),
        .p = workspace->direction,
        .q = workspace->product,
        .scale = workspace->scale,
        .uniform_scale = workspace->uniform_scale,
        .io = workspace->fused.io,
        .flexible = workspace->M->is_variable,
        .sign = rz_get_diagonal_sign(&workspace->analysis->diagonal),
        .divergence_ratio = rz_compute_divergence_ratio(rz_get_epsilon(A->type)),
        .order = workspace->order,
    };
    if (!arena->ctx->status &&
        !rz_record_persistent_cg(workspace, &state->settings, state->arguments))
        record_iteration(workspace, state->arguments);
}

static void start(rz_krylov_workspace *workspace, const void *residual, double scale_factor)
{
    const ritz_operator_info *A = &workspace->A->info;
    cg_args v = ((const rz_cg_state *)workspace->method_state)->arguments;
    v.residual = residual;
    v.scale_factor = scale_factor;
    cg_start(workspace->arena.ctx, A->type, A->rows, v);
    if (!workspace->fused.inner)
        cg_direction(workspace->arena.ctx, A->type, A->rows, v);
}

const rz_method_ops rz_cg_ops = {
    .name = "cg",
    .display_name = "CG",
    .matrix_classes = RZ_DEFINITE,
    .capabilities = RZ_MINIMIZES_ENERGY_NORM | RZ_RECORDS_LANCZOS | RZ_USES_OPERATOR_ORDER,
    .parameters = parameters,
    .setup = setup,
    .start = start,
    .build_correction = rz_build_correction,
    .multi_rhs = &rz_cg_multi_rhs_ops,
    .destroy = rz_destroy_multi_rhs_cg,
};
