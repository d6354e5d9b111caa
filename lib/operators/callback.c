/* Matrix-free operators. */
#include "core/loop.h"
#include "operators/contiguous.h"
#include "operators/formats/formats.h"
#include "ritz/kinds.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    ritz_callback callback;
    rz_contiguous_adapter packed;
} layout;

typedef struct {
    ritz_product *function;
    void *user;
    ritz_dense X, Y;
} invocation;

/* Only the function's result counts: it may have recovered from a failure of its own calls to Ritz.
 * It may communicate, so either all ranks call it or none does. */
static void invoke(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)n;
    const invocation *v = arguments;
    if (rz_allreduce_status(ctx))
        return;
    RZ_DEVICE_SCOPE(ctx);            /* the callback may change the current device */
    ctx->interrupt.deferral_depth++; /* the status of a nested call is discarded below */
    int result = v->function(v->X, v->Y, ctx->info.stream, v->user);
    ctx->interrupt.deferral_depth--;
    char inner[sizeof ctx->message];
    snprintf(inner, sizeof inner, "%s", ctx->message);
    rz_begin_call(ctx);
    if (result)
        rz_set_error(ctx, RITZ_CALLBACK_FAILURE, "the operator's callback returned %d%s%s", result,
                     *inner ? " after this error: " : "", inner);
    rz_allreduce_status(ctx);
}

static void multiply(const ritz_operator *A, ritz_dense X, ritz_dense Y)
{
    const layout *own = A->layout;
    invocation v = {own->callback.multiply, own->callback.user, X, Y};
    rz_launch_on_host(A->arena.ctx, invoke, 1, &v, sizeof v);
}

static void apply(const ritz_operator *A, const rz_spmv_args *product)
{
    rz_contiguous_apply(A, &((const layout *)A->layout)->packed, product);
}

/* The only values that a callback has are its diagonal. */
static void update(ritz_operator *A, const void *diagonal)
{
    if (!diagonal)
        return;
    if (A->info.rows != A->info.cols)
        rz_set_error(A->arena.ctx, RITZ_BAD_INPUT,
                     "a diagonal requires a square callback, but it is %" PRId64 "x%" PRId64,
                     A->info.rows, A->info.cols);
    rz_operator_set_diagonal_values(A, diagonal);
}

static ritz_operator *transpose(const ritz_operator *A, bool conjugated);

static const rz_operator_ops callback_ops = {
    .format = RITZ_FORMAT_CALLBACK, .apply = apply, .transpose = transpose, .update = update};

static ritz_operator *create_callback_operator(ritz_context *ctx, ritz_callback callback,
                                               bool conjugated)
{
    ritz_operator *A = rz_operator_allocate(ctx, callback.rows, callback.cols, callback.type);
    if (!A)
        return NULL;
    layout own = {callback,
                  {multiply, conjugated, .checks_stop_flag = true,
                   .is_collective = rz_is_distributed(ctx), rz_max(callback.columns, 1)}};
    rz_contiguous_setup(A, &own.packed);
    rz_store_layout(A, &own, sizeof own);
    A->ops = &callback_ops;
    A->hermitian = callback.hermitian;
    A->input_value_count = callback.rows;
    update(A, callback.diagonal);
    rz_operator_finish(ctx, &A, A);
    return A;
}

/* A^T x = conj(A^H conj(x)). */
static ritz_operator *transpose(const ritz_operator *A, bool conjugated)
{
    ritz_callback own = ((const layout *)A->layout)->callback;
    ritz_callback adjoint = {own.cols,
                             own.rows,
                             own.type,
                             own.hermitian ? own.multiply : own.multiply_adjoint,
                             .columns = own.columns,
                             .user = own.user};
    if (!adjoint.multiply)
        rz_set_error(A->arena.ctx, RITZ_BAD_INPUT,
                     "a transposed op requires callback.multiply_adjoint or callback.hermitian");
    return create_callback_operator(A->arena.ctx, adjoint, !conjugated);
}

ritz_status ritz_callback_create(ritz_operator **A, ritz_context *ctx,
                                 const ritz_callback *callback)
{
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, callback, "callback");
    if (status)
        return status;
    rz_validate_shape(ctx, callback->rows, callback->cols, callback->type, 0, RITZ_WHOLE);
    if (!callback->multiply)
        rz_set_error(ctx, RITZ_BAD_INPUT, "callback.multiply is NULL");
    if (callback->hermitian && callback->rows != callback->cols)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "callback.hermitian is set, so it must be square, not %" PRId64 "x%" PRId64,
                     callback->rows, callback->cols);
    if (callback->columns < 0 || callback->columns > INT32_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT, "callback.columns = %" PRId64 " must be from 0 to %d",
                     callback->columns, INT32_MAX);
    *A = create_callback_operator(ctx, *callback, false);
    return ctx->status;
}
