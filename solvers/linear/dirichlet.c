#include "solvers/linear/dirichlet.h"

#include "solvers/linear/dirichlet_kernels.h"

void rz_solve_dirichlet_rows(const rz_krylov_workspace *workspace, const void *b, void *x)
{
    const ritz_operator *A = workspace->A;
    const uint8_t *mask = workspace->analysis->dirichlet_rows;
    ritz_context *ctx = workspace->arena.ctx;
    void *indicator = workspace->direction, *diagonal = workspace->product;
    solve_dirichlet_rows(ctx, A->info.type, A->info.rows,
                         (dirichlet_args){.is_dirichlet = mask, .x = indicator});
    rz_spmv(A, (rz_spmv_args){.x = indicator, .y = diagonal, .alpha = {1}});
    solve_dirichlet_rows(
        ctx, A->info.type, A->info.rows,
        (dirichlet_args){.is_dirichlet = mask, .b = b, .diagonal = diagonal, .x = x});
}

const void *rz_eliminate_dirichlet_rows(const rz_krylov_workspace *workspace, const void *b)
{
    const ritz_operator *A = workspace->A;
    if (!workspace->analysis->dirichlet_rows)
        return b;
    void *x = workspace->correction;
    rz_fill_bytes(workspace->arena.ctx, x, 0, A->info.rows * ritz_type_size(A->info.type));
    rz_solve_dirichlet_rows(workspace, b, x);
    rz_spmv(A, (rz_spmv_args){.x = x, .y = workspace->product, .alpha = {-1}, .add = {{b, {1}}}});
    return workspace->product;
}
