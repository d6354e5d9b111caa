/* Dense operators. They keep the whole matrix, column-major, and their transposes share it. */
#include "dense/gemm.h"
#include "operators/contiguous.h"
#include "operators/formats/formats.h"
#include "operators/residual_kernels.h"
#include "operators/values_kernels.h"
#include "ritz/kinds.h"

/* The scratch has a column for so many of the matrix's shorter side, up to a limit. */
enum { ROWS_PER_SCRATCH_COLUMN = 16, MAX_SCRATCH_COLUMNS = 64 };

typedef struct {
    rz_gemm_operand factor;
    ritz_dense given; /* the shape of the caller's array */
    ritz_stored stored;
    rz_contiguous_adapter packed;
} layout;

static void multiply(const ritz_operator *A, ritz_dense X, ritz_dense Y)
{
    const layout *own = A->layout;
    rz_gemm(A->arena.ctx, ritz_real(1), own->factor, rz_plain(X), ritz_real(0), Y);
}

/* The view that has these strides; its data is null if there is none. */
static ritz_dense view_of(ritz_type type, const void *data, int64_t rows, int64_t cols,
                          rz_strides strides)
{
    if (strides.row == 1 && strides.column >= rows)
        return ritz_view(type, data, rows, cols, RITZ_COLUMN_MAJOR, strides.column);
    bool by_rows = (strides.column == 1 || cols == 1) && strides.row >= cols;
    return ritz_view(type, by_rows ? data : NULL, rows, cols, RITZ_ROW_MAJOR, strides.row);
}

/* BLAS takes the product as it is where it can, but in a loop it would run on after the stop. */
static void apply(const ritz_operator *A, const rz_spmv_args *p)
{
    ritz_context *ctx = A->arena.ctx;
    const layout *own = A->layout;
    ritz_dense X = view_of(A->info.type, p->x, A->info.cols, p->columns, p->x_strides);
    ritz_dense Y = view_of(A->info.type, p->y, A->info.rows, p->columns, p->y_strides);
    bool expressible = X.data && Y.data && X.rows && rz_max(X.stride, Y.stride) <= INT32_MAX &&
                       rz_is_axpby(p) && !(own->factor.conjugated && Y.order == RITZ_ROW_MAJOR);
    if (expressible && !ctx->recording)
        rz_gemm(ctx, p->alpha, own->factor, rz_plain(X),
                p->add[0].vector ? p->add[0].weight : ritz_real(0), Y);
    else
        rz_contiguous_apply(A, &own->packed, p);
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    dense_residual_args v = {.residual = residual,
                             .values = ((const layout *)A->layout)->factor.view.data,
                             .usual = A->info.rows,
                             .hermitian = A->hermitian};
    compute_dense_residual(A->arena.ctx, A->info.type, A->info.rows, v);
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    const layout *own = A->layout;
    rz_csr M = rz_csr_create_shape(arena, A->info.rows, A->info.cols, 1, A->info.type);
    M.nonzero_count = A->info.entries;
    M.column_indices = rz_arena_allocate(arena, M.nonzero_count, sizeof *M.column_indices);
    M.values = rz_arena_allocate(arena, M.nonzero_count, ritz_type_size(M.type));
    unpack_dense(arena->ctx, M.type, rz_max(M.nonzero_count, M.rows + 1),
                 (dense_entries_args){M, own->factor.view.data});
    return M;
}

/* With `validate_first`, bad values leave the old ones as they were. */
static void load_values(ritz_operator *A, const void *values, bool validate_first)
{
    ritz_context *ctx = A->arena.ctx;
    const layout *own = A->layout;
    ritz_dense given = own->given;
    given.data = (void *)values;
    if (rz_validate_view(ctx, "argument matrix", given, given.type))
        return;
    rz_arena scratch = {ctx};
    given = rz_stage_view(&scratch, given, true);
    dense_values_args v = {
        {given.data, rz_get_strides(given), own->stored}, given.rows, given.cols};
    for (int pass = !validate_first; pass < 2; pass++) {
        v.copy = pass ? own->factor.view.data : NULL;
        rz_reduction t = take_dense_values(ctx, given.type, A->info.entries, v);
        int64_t bad = get_first_index(t.of[FIRST_NOT_FINITE]);
        if (bad >= 0)
            rz_reject_non_finite(ctx, bad % given.rows, bad / given.rows);
        if (!ctx->status)
            A->hermitian = given.rows == given.cols && t.of[NOT_HERMITIAN] == 0;
    }
    rz_arena_free_all(&scratch);
}

static void update(ritz_operator *A, const void *values)
{
    load_values(A, values, true);
}

static ritz_operator *create_dense_operator(ritz_context *ctx, const rz_operator_ops *kind,
                                            layout own)
{
    ritz_dense M = own.factor.view;
    ritz_operator *A = own.factor.transposed ? rz_operator_allocate(ctx, M.cols, M.rows, M.type)
                                             : rz_operator_allocate(ctx, M.rows, M.cols, M.type);
    if (!A)
        return NULL;
    A->ops = kind;
    A->info.entries = M.rows * M.cols;
    A->max_row_length = A->info.cols;
    A->input_value_count = rz_get_span(own.given);
    if (!M.data)
        own.factor.view.data =
            rz_arena_allocate(&A->layout_arena, A->info.entries, ritz_type_size(M.type));
    int64_t width = rz_min(rz_min(M.rows, M.cols) / ROWS_PER_SCRATCH_COLUMN, MAX_SCRATCH_COLUMNS);
    own.packed = (rz_contiguous_adapter){multiply, .width = rz_max(width, 1)};
    rz_contiguous_setup(A, &own.packed);
    rz_store_layout(A, &own, sizeof own);
    rz_operator_finish(ctx, &A, A);
    return A;
}

static ritz_operator *transpose(const ritz_operator *A, bool conjugated)
{
    static const rz_operator_ops kind = {.format = RITZ_FORMAT_DENSE, .apply = apply};
    ritz_dense M = ((const layout *)A->layout)->factor.view;
    return create_dense_operator(A->arena.ctx, &kind,
                                 (layout){conjugated ? rz_adjoint(M) : rz_transposed(M)});
}

ritz_status ritz_dense_create(ritz_operator **A, ritz_context *ctx, ritz_dense matrix,
                              ritz_stored stored)
{
    static const rz_operator_ops kind = {.format = RITZ_FORMAT_DENSE,
                                         .apply = apply,
                                         .compute_residual = compute_residual,
                                         .unpack = unpack,
                                         .transpose = transpose,
                                         .update = update};
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, &matrix, "matrix");
    if (status || rz_validate_view(ctx, "argument matrix", matrix, matrix.type) ||
        rz_validate_shape(ctx, matrix.rows, matrix.cols, matrix.type, 0, stored))
        return status ? status : ctx->status;
    ritz_dense copy = ritz_view(matrix.type, NULL, matrix.rows, matrix.cols, RITZ_COLUMN_MAJOR, 0);
    ritz_operator *made =
        create_dense_operator(ctx, &kind, (layout){rz_plain(copy), matrix, stored});
    if (made)
        load_values(made, matrix.data, false);
    return rz_operator_finish(ctx, A, made);
}
