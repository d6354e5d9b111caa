/* New values for an operator. */
#include "operators/operator.h"

#include <inttypes.h>

void rz_operator_set_values(ritz_operator *A, const rz_csr *csr)
{
    rz_arena scratch = {A->arena.ctx};
    rz_csr M = *csr;
    if (M.block != A->info.block)
        M = A->info.block == 1 ? rz_convert_to_scalars(&scratch, csr)
                               : rz_convert_to_blocks(&scratch, csr, A->info.block);
    if (!scratch.ctx->status)
        A->ops->refill(A, &M);
    rz_arena_free_all(&scratch);
}

/* Half storage cannot hold new values that are not symmetric, so those are planned afresh. */
static void replan(ritz_operator *A, const rz_csr *csr)
{
    ritz_operator *fresh = rz_operator_from_csr(A->arena.ctx, csr, NULL, false, A->plan);
    if (fresh)
        rz_operator_move_layout(A, fresh);
    ritz_operator_destroy(fresh);
}

/* A->import keeps the old values until the format has taken the new ones. */
static void update_sparse(ritz_operator *A, const void *values)
{
    rz_arena scratch = {A->arena.ctx};
    rz_import next = *A->import;
    rz_import_values(&scratch, &next, values);
    if (A->info.half_stored && !next.hermitian)
        replan(A, &next.matrix);
    else
        rz_operator_set_values(A, &next.matrix);
    if (!scratch.ctx->status) {
        rz_arena_free(&A->arena, A->import->given.values);
        rz_arena_free(&A->arena, A->import->matrix.values);
        rz_arena_adopt_all(&A->arena, &scratch);
        *A->import = next;
        A->hermitian = next.hermitian;
        if (A->hermitian)
            rz_operator_set_diagonal(A, &next.matrix, NULL);
    }
    rz_arena_free_all(&scratch);
}

/* It runs even after a validation error, so that the other ranks receive that error. */
static ritz_status update(ritz_operator *A, const void *values)
{
    ritz_context *ctx = A->arena.ctx;
    if (!A->import && !A->ops->update)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument A was not created with plan.updatable");
    for (int t = 0; t < RZ_COUNT(A->transposed); t++) {
        ritz_operator_destroy(A->transposed[t]);
        A->transposed[t] = NULL;
    }
    /* Without entries to measure it from, the diagonal stays until a good one replaces it. */
    if (rz_has_entries(A) || !values) {
        rz_arena_free(&A->arena, A->diagonal.scale);
        A->diagonal.scale = NULL;
    }
    A->version++;
    ctx->interrupt.deferral_depth++; /* an abandoned kernel would leave old and new values mixed */
    (A->import ? update_sparse : A->ops->update)(A, values);
    ctx->interrupt.deferral_depth--;
    return ctx->status;
}

ritz_status ritz_operator_update(ritz_operator *A, const void *values)
{
    if (!A)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(A->arena.ctx);
    rz_begin_call(A->arena.ctx);
    return update(A, values);
}

ritz_status ritz_operator_update_from(ritz_operator *A, ritz_dense values)
{
    if (!A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    rz_validate_view(ctx, "argument values", values, A->info.type);
    int64_t count = values.rows * values.cols;
    if (rz_get_span(values) != count)
        rz_set_error(ctx, RITZ_BAD_INPUT, "argument values is not contiguous: stride = %" PRId64,
                     values.stride);
    if (count < A->input_value_count)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "argument values has %" PRId64 " elements, but %" PRId64 " are needed", count,
                     A->input_value_count);
    return update(A, values.data);
}
