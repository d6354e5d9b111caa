/* An operator's diagonal, by which solvers scale. */
#include "operators/diagonal_kernels.h"
#include "operators/operator.h"

#include <inttypes.h>

void rz_operator_set_diagonal(ritz_operator *A, const rz_csr *csr, const rz_halo *halo)
{
    ritz_context *ctx = A->arena.ctx;
    int64_t n = A->info.rows, shift = halo ? rz_get_local_range(halo, csr->cols).begin : 0;
    rz_truncated_double *scale = rz_arena_allocate(&A->arena, n, sizeof *scale);
    rz_reduction t = measure_diagonal(ctx, A->info.type, n, (diagonal_args){*csr, shift, scale});
    rz_arena_free(&A->arena, ctx->status ? scale : A->diagonal.scale);
    if (ctx->status)
        return;
    A->diagonal.scale = scale;
    A->diagonal.statistics = t;
    A->diagonal.is_estimated = false;
}

void rz_operator_set_diagonal_values(ritz_operator *A, const void *diagonal)
{
    ritz_context *ctx = A->arena.ctx;
    int64_t n = A->info.rows;
    rz_arena scratch = {ctx};
    rz_csr D = rz_csr_create_shape(&scratch, n, n, 1, A->info.type);
    D.nonzero_count = n;
    D.column_indices = rz_arena_allocate(&scratch, n, sizeof *D.column_indices);
    D.values = (void *)rz_get_device_pointer(&scratch, diagonal, n, ritz_type_size(D.type));
    int64_t bad = get_first_index(lay_out_diagonal(ctx, D.type, n + 1, D).of[0]);
    if (bad >= 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "diagonal[%" PRId64 "] is NaN or infinite", bad);
    rz_operator_set_diagonal(A, &D, NULL);
    rz_arena_free_all(&scratch);
}
