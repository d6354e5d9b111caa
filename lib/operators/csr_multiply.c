/* SpMV and SpMM with a matrix that is used once: from the caller's arrays where they can serve as
 * they are, and otherwise through an operator that is planned for one product. */
#include "operators/csr_multiply.h"

#include "operators/csr_multiply_kernels.h"
#include "operators/multiply.h"

#include <inttypes.h>

enum { UNCOUNTED = -1 };

static bool is_usable_in_place(ritz_context *ctx, const ritz_csr *A, ritz_op op)
{
    bool narrow = A->row_start && A->column && !A->row_start64 && !A->column64;
    bool int64 = A->row_start64 && A->column64 && !A->row_start && !A->column;
    size_t width = narrow ? sizeof(int32_t) : sizeof(int64_t);
    return (narrow || int64) && A->values && A->stored == RITZ_WHOLE && !A->plan.format &&
           (ctx->gpu || op == RITZ_PLAIN) &&
           rz_is_on_device(ctx, narrow ? (const void *)A->row_start : A->row_start64, width) &&
           rz_is_on_device(ctx, narrow ? (const void *)A->column : A->column64, width) &&
           rz_is_on_device(ctx, A->values, ritz_type_size(A->type));
}

/* The number of entries if they are sorted, distinct, in range and finite; otherwise 0. */
static int64_t count_valid_nonzeros(ritz_context *ctx, const ritz_csr *A)
{
    rz_validate_index_width(ctx, "row_start", A->row_start64, A->rows + 1, true);
    rz_reduction t = scan_starts(ctx, A->rows + 1, *A);
    if (ctx->status || t.of[FAULTS] != 0 || t.of[LAST_START] > RZ_FIRST_INDEX_BASE)
        return 0;
    int64_t entries = (int64_t)t.of[LAST_START] - A->base;
    rz_validate_index_width(ctx, "column", A->column64, entries, false);
    t = scan_entries(ctx, A->type, rz_max(entries, A->rows), (scan_entries_args){*A, entries});
    return t.of[FAULTS] == 0 ? entries : 0;
}

static bool multiply_on_cpu(ritz_context *ctx, const rz_csr_multiply_args *v)
{
    multiply_rows_args arguments = {v->csr, rz_make_spmv_args(v->alpha, v->X, v->beta, v->Y)};
    multiply_rows(ctx, v->csr.type, v->csr.rows, arguments);
    return true;
}

static bool multiply_in_place(ritz_context *ctx, rz_csr_multiply_args v)
{
    if (!is_usable_in_place(ctx, &v.csr, v.op))
        return false;
    if (v.entries == UNCOUNTED)
        v.entries = count_valid_nonzeros(ctx, &v.csr);
    return v.entries && !ctx->status &&
           RZ_FOR_BACKEND(ctx, multiply_on_cpu, rz_cusparse_multiply)(ctx, &v);
}

static void multiply_by_operator(ritz_context *ctx, const rz_csr_multiply_args *v)
{
    rz_arena arena = {ctx};
    rz_import import;
    rz_import_csr(&arena, &import, &v->csr);
    ritz_plan plan = {.products = 1, .columns = v->Y.cols, .format = v->csr.plan.format};
    ritz_operator *A = rz_operator_from_import(&arena, &import, plan);
    if (A)
        rz_spmv(rz_operator_get_transposed(A, v->op),
                rz_make_spmv_args(v->alpha, v->X, v->beta, v->Y));
    ritz_operator_destroy(A);
}

static ritz_status multiply_once(ritz_context *ctx, const ritz_csr *csr, rz_csr_multiply_args v)
{
    if (!csr)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument A is NULL");
    ritz_operator_info shape = {csr->rows, csr->cols, .type = csr->type};
    ritz_dense Y = v.Y;
    if (rz_validate_shape(ctx, csr->rows, csr->cols, csr->type, csr->base, csr->stored) ||
        rz_validate_product(ctx, &shape, v.op, v.alpha, v.X, v.beta, Y) || !Y.rows || !Y.cols)
        return ctx->status;
    rz_arena scratch = {ctx};
    v.csr = *csr;
    v.X = rz_stage_view(&scratch, v.X, true);
    v.Y = rz_stage_view(&scratch, Y, !rz_scalar_is_zero(v.beta));
    if (!multiply_in_place(ctx, v))
        multiply_by_operator(ctx, &v);
    rz_unstage_view(ctx, Y, v.Y);
    rz_arena_free_all(&scratch);
    return ctx->status;
}

ritz_status ritz_csr_multiply(ritz_context *ctx, const ritz_csr *A, ritz_op op, ritz_scalar alpha,
                              ritz_dense X, ritz_scalar beta, ritz_dense Y)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    return multiply_once(ctx, A,
                         (rz_csr_multiply_args){.entries = UNCOUNTED, op, alpha, beta, X, Y});
}

ritz_status ritz_csr_multiply_unchecked(ritz_context *ctx, const ritz_csr *A, int64_t entries,
                                        ritz_op op, ritz_scalar alpha, ritz_dense X,
                                        ritz_scalar beta, ritz_dense Y)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    if (entries < 0)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "entries = %" PRId64 " is negative", entries);
    return multiply_once(ctx, A, (rz_csr_multiply_args){.entries = entries, op, alpha, beta, X, Y});
}
