/* Sparse operators from the caller's arrays: CSR, CSC, COO, block CSR, and a rank's rows. */
#include "operators/distributed.h"
#include "sparse/coo.h"

ritz_operator *rz_operator_from_import(rz_arena *arena, rz_import *import, ritz_plan plan)
{
    return rz_has_halo(&import->halo) ? rz_distributed_operator_from_import(arena, import, plan)
                                      : rz_local_operator_from_import(arena, import, plan);
}

static ritz_status create(ritz_operator **A, rz_arena *arena, rz_import import, ritz_plan plan)
{
    *A = rz_local_operator_from_import(arena, &import, plan);
    return arena->ctx->status;
}

static rz_import import_csr(rz_arena *arena, const ritz_csr *csr)
{
    rz_import import;
    rz_import_csr(arena, &import, csr);
    return import;
}

ritz_status ritz_csr_create(ritz_operator **A, ritz_context *ctx, const ritz_csr *csr)
{
    rz_arena arena = {ctx};
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, csr, "csr");
    return status ? status : create(A, &arena, import_csr(&arena, csr), csr->plan);
}

ritz_status ritz_csc_create(ritz_operator **A, ritz_context *ctx, const ritz_csc *csc)
{
    rz_arena arena = {ctx};
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, csc, "csc");
    return status ? status : create(A, &arena, rz_import_csc(&arena, csc), csc->plan);
}

ritz_status ritz_coo_create(ritz_operator **A, ritz_context *ctx, const ritz_coo *coo)
{
    rz_arena arena = {ctx};
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, coo, "coo");
    return status ? status : create(A, &arena, rz_import_coo(&arena, coo), coo->plan);
}

ritz_status ritz_bsr_create(ritz_operator **A, ritz_context *ctx, const ritz_bsr *bsr)
{
    rz_arena arena = {ctx};
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, bsr, "bsr");
    return status ? status : create(A, &arena, rz_import_bsr(&arena, bsr), bsr->plan);
}

ritz_status ritz_rows_create(ritz_operator **A, ritz_context *ctx, const ritz_csr *rows)
{
    if (!ctx || (rows && rz_get_rank_count(ctx) == 1))
        return ritz_csr_create(A, ctx, rows);
    RZ_DEVICE_SCOPE(ctx);
    if (rz_operator_begin(ctx, A, rows, "rows") || !rows)
        return rz_allreduce_status(ctx);
    double shape[] = {(double)rows->cols, rows->type, rows->plan.updatable,
                      (double)rz_max(rows->plan.columns, 1)};
    rz_validate_same_on_all_ranks(ctx, "`cols`, `type`, `plan.columns` and `plan.updatable`", shape,
                                  RZ_COUNT(shape));
    rz_arena arena = {ctx};
    rz_import import;
    rz_import_rows(&arena, &import, rows);
    *A = rz_distributed_operator_from_import(&arena, &import, rows->plan);
    return ctx->status;
}
