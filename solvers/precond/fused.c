/* A preconditioner whose scaling is fused into a Krylov method's kernels. */
#include "solvers/precond/fused_kernels.h"
#include "solvers/precond/precond.h"

rz_precond_factors rz_precond_get_factors(const rz_precond *M, const rz_matrix_analysis *analysis)
{
    if (M->ops->get_factors && M->analysis == analysis)
        return M->ops->get_factors(M);
    return (rz_precond_factors){.inner = M, .constant = 1};
}

rz_fused_precond rz_fused_precond_create(rz_arena *arena, const rz_precond *M,
                                         const rz_matrix_analysis *analysis, int column_count)
{
    rz_precond_factors factors = rz_precond_get_factors(M, analysis);
    const rz_precond *inner = factors.inner;
    rz_fused_precond fused = {.inner = inner,
                              .io = {.is_scaled = factors.is_scaled, .constant = factors.constant},
                              .stride = column_count};
    if (!inner)
        return fused;
    int64_t element_count = analysis->A->info.rows * column_count;
    size_t size = ritz_type_size(inner->type);
    fused.io.is_single = inner->is_scaled && inner->type == rz_get_single_type(inner->type);
    fused.io.r = rz_arena_allocate(arena, element_count, size);
    fused.io.z = rz_arena_allocate(arena, element_count, size);
    if (column_count > 1) /* a caller may apply M to more columns than it has stored */
        rz_fill_bytes(arena->ctx, fused.io.r, 0, element_count * size);
    fused.workspace = rz_precond_allocate_workspace(arena, inner, column_count);
    fused.zeroed_rows = inner->is_scaled ? NULL : analysis->dirichlet_rows;
    return fused;
}

void rz_fused_precond_apply(const rz_fused_precond *fused, int column_count, double *dot)
{
    const rz_precond *M = fused->inner;
    if (!M)
        return;
    int64_t n = M->analysis->A->info.rows;
    ritz_dense r = ritz_view(M->type, fused->io.r, n, column_count, RITZ_ROW_MAJOR, fused->stride),
               z = r;
    z.data = fused->io.z;
    rz_precond_apply(M, r, z, fused->workspace, dot);
    if (fused->zeroed_rows)
        zero_rows(M->arena.ctx, M->type, n, (zero_rows_args){fused->zeroed_rows, z.data});
}
