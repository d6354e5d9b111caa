#include "solvers/analysis/balancing.h"

#include "solvers/analysis/balancing_kernels.h"

const rz_truncated_double *rz_compute_balanced_scale(rz_arena *arena,
                                                     const rz_matrix_analysis *analysis)
{
    const ritz_operator *A = analysis->A;
    if (!rz_has_entries(A))
        return analysis->diagonal.scale;
    rz_arena scratch = {arena->ctx};
    rz_distributed_csr rows = rz_operator_unpack_distributed(A, &scratch);
    const rz_halo *halo = &rows.halo;
    balance_args v = {.A = rz_pad_with_ghost_rows(&scratch, &rows),
                      .scale = analysis->diagonal.scale};
    if (analysis->dirichlet_rows)
        v.dirichlet_rows = rz_extend_with_ghosts(&scratch, halo, analysis->dirichlet_rows, 1);
    v.first = rz_get_local_range(halo, v.A.rows).begin;
    v.diagonal = rz_csr_extract_diagonal(&scratch, &v.A);
    v.balanced = rz_arena_allocate(arena, A->info.rows, sizeof *v.balanced);
    rz_exchange_halo(arena->ctx, halo, v.diagonal, sizeof *v.diagonal);
    balance_rows(arena->ctx, A->info.type, A->info.rows, v);
    rz_arena_free_all(&scratch);
    return arena->ctx->status ? NULL : v.balanced;
}
