#include "solvers/precond/scaled_matrix.h"

#include "solvers/precond/scaled_matrix_kernels.h"

/* `given` is padded with the halo's ghost rows. */
static rz_csr scale_values(rz_arena *arena, const rz_matrix_analysis *analysis, rz_csr given,
                           const rz_halo *halo)
{
    rz_arena scratch = {arena->ctx};
    const rz_diagonal *D = &analysis->diagonal;
    rz_csr result = given;
    result.type = rz_get_double_type(given.type);
    if (result.type != given.type || analysis->A->import)
        result.values =
            rz_arena_allocate(arena, rz_get_value_count(&given), ritz_type_size(result.type));
    scale_matrix_args v = {.A = given,
                           .scale =
                               rz_extend_with_ghosts(&scratch, halo, D->scale, sizeof *D->scale),
                           .sign = rz_get_diagonal_sign(D),
                           .to = result.values};
    if (analysis->dirichlet_rows)
        v.dirichlet_rows = rz_extend_with_ghosts(&scratch, halo, analysis->dirichlet_rows, 1);
    scale_matrix(arena->ctx, given.type, given.nonzero_count, v);
    if (result.values != given.values)
        rz_arena_free(arena, given.values);
    rz_arena_free_all(&scratch);
    return result;
}

rz_csr rz_create_scaled_blocks(rz_arena *arena, const rz_matrix_analysis *analysis)
{
    const ritz_operator *A = analysis->A;
    rz_csr given = A->import ? A->import->matrix : rz_operator_unpack_blocks(A, arena);
    return scale_values(arena, analysis, given, &(rz_halo){0});
}

rz_csr rz_create_scaled_scalars(rz_arena *arena, const rz_matrix_analysis *analysis)
{
    rz_csr blocks = rz_create_scaled_blocks(arena, analysis);
    return rz_convert_to_scalars(arena, &blocks);
}

rz_csr rz_create_scaled_rows(rz_arena *arena, const rz_matrix_analysis *analysis, int node_size,
                             rz_halo *halo)
{
    rz_distributed_csr rows = rz_operator_unpack_distributed(analysis->A, arena);
    rz_group_into_nodes(arena, &rows, node_size);
    *halo = rows.halo;
    return scale_values(arena, analysis, rz_pad_with_ghost_rows(arena, &rows), halo);
}

rz_csr rz_convert_values(rz_arena *arena, const rz_csr *matrix, ritz_type type)
{
    rz_csr result = *matrix;
    int64_t count = rz_get_value_count(matrix);
    result.type = type;
    result.values = rz_arena_allocate(arena, count, ritz_type_size(type));
    if (type == matrix->type)
        rz_copy(arena->ctx, result.values, matrix->values, count * ritz_type_size(type));
    else
        round_to_single(arena->ctx, matrix->type, count,
                        (round_to_single_args){matrix->values, result.values});
    return result;
}

ritz_operator *rz_create_companion_operator(const ritz_operator *A, const rz_csr *matrix,
                                            rz_arena *owner, ritz_type type, bool hermitian)
{
    rz_csr converted = rz_convert_values(owner, matrix, type);
    rz_arena_free(owner, matrix->values);
    return rz_operator_from_csr(owner->ctx, &converted, owner, hermitian,
                                (ritz_plan){.products = A->plan.products});
}
