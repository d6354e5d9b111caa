/* The near-null space that the caller gives, as vectors or as coordinates. */
#include "solvers/precond/near_null_space.h"

#include "solvers/precond/near_null_space_kernels.h"

#include <inttypes.h>

static rz_near_null_space
compute_rigid_body_modes(rz_arena *arena, const rz_matrix_analysis *analysis, ritz_dense xyz)
{
    ritz_context *ctx = arena->ctx;
    const ritz_operator *A = analysis->A;
    int64_t n = A->info.rows;
    if (rz_validate_view(ctx, "the array of coordinates", xyz,
                         xyz.type == RITZ_FLOAT ? RITZ_FLOAT : RITZ_DOUBLE))
        return (rz_near_null_space){0};
    int d = (int)xyz.cols, count = d * (d + 1) / 2;
    int64_t nodes = rz_allreduce_sum(ctx, xyz.rows),
            unknowns = nodes ? analysis->global.rows / nodes : 0;
    if (rz_allreduce_or(ctx, unknowns * xyz.rows != n))
        unknowns = 0;
    if (xyz.cols < 2 || xyz.cols > 3 || !(unknowns == 1 || unknowns == d || unknowns == count))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the coordinates are %" PRId64 "x%" PRId64 ", which does not fit %" PRId64
                     " unknowns: each node needs a row of 2 or 3, and one unknown for each axis%s",
                     nodes, xyz.cols, analysis->global.rows,
                     rz_get_rank_count(ctx) > 1 ? ", all on the rank that gives the row" : "");
    if (ctx->status || unknowns == 1) /* a scalar field has no rotations */
        return (rz_near_null_space){0};

    rigid_args v = {rz_duplicate_columns(arena, xyz), xyz.type == RITZ_FLOAT, xyz.rows, d,
                    (int)unknowns};
    rz_reduction sum = sum_coordinates(ctx, v.nodes, v);
    for (int axis = 0; axis < d; axis++)
        v.centre[axis] = sum.of[axis] / (double)nodes;
    v.modes = rz_arena_allocate(arena, n * count, ritz_type_size(A->info.type));
    rigid_modes(ctx, A->info.type, n, v);
    rz_arena_free(arena, v.coordinates);
    return (rz_near_null_space){v.modes, count, v.unknowns};
}

static rz_near_null_space copy_vectors(rz_arena *arena, const rz_matrix_analysis *analysis,
                                       ritz_dense vectors)
{
    ritz_context *ctx = arena->ctx;
    const ritz_operator *A = analysis->A;
    rz_validate_view(ctx, "the near-null space", vectors, A->info.type);
    if (vectors.rows != A->info.rows || vectors.cols > RZ_MAX_NEAR_NULL_VECTORS)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the near-null space is %" PRId64 "x%" PRId64 ", but needs %" PRId64
                     " rows and at most %d columns",
                     vectors.rows, vectors.cols, A->info.rows, RZ_MAX_NEAR_NULL_VECTORS);
    return ctx->status
               ? (rz_near_null_space){0}
               : (rz_near_null_space){rz_duplicate_columns(arena, vectors), (int)vectors.cols};
}

rz_near_null_space rz_near_null_space_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                             ritz_dense coordinates, ritz_dense near_null_space)
{
    ritz_context *ctx = arena->ctx;
    const ritz_operator *A = analysis->A;
    if (coordinates.cols && near_null_space.cols)
        rz_set_error(ctx, RITZ_BAD_INPUT, "give coordinates or a near-null space, not both");
    rz_near_null_space modes =
        coordinates.cols       ? compute_rigid_body_modes(arena, analysis, coordinates)
        : near_null_space.cols ? copy_vectors(arena, analysis, near_null_space)
                               : (rz_near_null_space){0};
    if (modes.count && count_not_finite(ctx, A->info.type, A->info.rows * modes.count,
                                        (finite_args){modes.vectors})
                               .of[0] > 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "the %s NaN or infinity",
                     coordinates.cols ? "coordinates hold" : "near-null space holds");
    return modes;
}
