#include "solvers/precond/definite_part.h"

#include "solvers/precond/definite_part_kernels.h"

rz_csr rz_extract_definite_lower(rz_arena *arena, const rz_csr *scaled, int64_t nearest)
{
    ritz_context *ctx = arena->ctx;
    int64_t n = scaled->rows;
    lower_args v = {*scaled, rz_csr_create_shape(arena, n, n, 1, scaled->type), nearest};
    v.diagonal = rz_csr_extract_diagonal(arena, scaled);
    keep_definite_lower(ctx, scaled->type, n, v);
    rz_csr_allocate(arena, &v.lower);
    keep_definite_lower(ctx, scaled->type, n, v);
    rz_arena_free(arena, v.diagonal);
    return v.lower;
}
