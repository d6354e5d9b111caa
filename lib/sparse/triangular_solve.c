#include "sparse/triangular_solve.h"

#include "sparse/triangular_solve_kernels.h"

/* cuSPARSE wants offsets as wide as the columns. */
static int32_t *short_offsets(rz_arena *arena, const rz_csr *T)
{
    if (T->nonzero_count > INT32_MAX)
        rz_set_error(arena->ctx, RITZ_BAD_INPUT,
                     "the triangular factor has %lld nonzeros; the limit on the GPU is %d",
                     (long long)T->nonzero_count, INT32_MAX);
    int32_t *start = rz_arena_allocate(arena, (int64_t)T->rows + 1, sizeof *start);
    shorten_offsets(arena->ctx, (int64_t)T->rows + 1, (short_offsets_args){T->row_offsets, start});
    return start;
}

void rz_triangular_analyze(rz_arena *arena, rz_arena *owner, rz_triangular_system *triangle)
{
    ritz_context *ctx = arena->ctx;
    rz_csr *T = &triangle->T;
    *T = rz_csr_adopt(arena, owner, *T);
    int32_t *start = ctx->gpu && T->rows ? short_offsets(arena, T) : NULL;
    if (start && !ctx->status)
        RZ_FOR_BACKEND(ctx, (void)0, rz_gpu_triangular_analyze(arena, triangle, start));
}

/* cuSPARSE knows nothing of a loop's stop flag, and its solves are long enough to hide the host. */
void rz_triangular_solve(ritz_context *ctx, const rz_triangular_system *system, const void *b,
                         void *x)
{
    rz_triangular_solve_args v = {*system, b, x};
    if (system->analysis)
        rz_launch_on_host(ctx, RZ_FOR_BACKEND(ctx, NULL, rz_gpu_triangular_solve), 1, &v, sizeof v);
    else
        substitute(ctx, system->T.type, 1, v);
}

void rz_triangular_destroy(ritz_context *ctx, rz_triangular_system *triangle)
{
    RZ_DEVICE_SCOPE(ctx);
    if (ctx->gpu && triangle->analysis)
        RZ_FOR_BACKEND(ctx, (void)0, rz_gpu_triangular_destroy(triangle));
    triangle->analysis = NULL;
}
