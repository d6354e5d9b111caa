#include "dense/multivector.h"

#include "dense/gemm.h"
#include "dense/vector_kernels.h"

ritz_dense rz_multivector_create(rz_arena *arena, ritz_type type, int64_t rows, int64_t cols)
{
    int64_t stride = 32 * (rz_ceil_div(rows, 32) | 1);
    void *data = rz_arena_allocate(arena, stride * cols, ritz_type_size(type));
    return ritz_view(type, data, rows, cols, RITZ_COLUMN_MAJOR, stride);
}

void rz_multivector_copy(ritz_context *ctx, ritz_dense to, ritz_dense from)
{
    copy_columns(ctx, from.type, from.rows,
                 (columns_args){.from = from.data,
                                .to = to.data,
                                .from_stride = from.stride,
                                .to_stride = to.stride,
                                .columns = from.cols});
}

/* Converts S to or from a contiguous array of this type. */
static void convert_elements(rz_host_matrix S, ritz_type type, void *array, bool to_array)
{
    int parts = rz_is_complex(type) ? 2 : 1;
    bool is_single = type == rz_get_single_type(type);
    for (int64_t j = 0, e = 0; array && j < S.cols; j++)
        for (int i = 0; i < S.rows; i++)
            for (int part = 0; part < parts; part++, e++) {
                double *element = (double *)&RZ_AT(S, i, j) + part;
                if (!to_array)
                    *element = is_single ? ((float *)array)[e] : ((double *)array)[e];
                else if (is_single)
                    ((float *)array)[e] = (float)*element;
                else
                    ((double *)array)[e] = *element;
            }
}

rz_host_matrix rz_multivector_dot(rz_arena *arena, ritz_dense X, ritz_dense Y)
{
    rz_arena scratch = {arena->ctx};
    size_t size = ritz_type_size(X.type);
    void *host = rz_arena_allocate_host(&scratch, X.cols * Y.cols, size);
    ritz_dense C = ritz_view(X.type, rz_arena_allocate(&scratch, X.cols * Y.cols, size), X.cols,
                             Y.cols, RITZ_COLUMN_MAJOR, 0);
    rz_gemm(arena->ctx, ritz_real(1), rz_adjoint(X), rz_plain(Y), ritz_real(0), C);
    rz_allreduce_dense(arena->ctx, C);
    if (host)
        rz_copy_to_host(arena->ctx, host, C.data, X.cols * Y.cols * size);
    rz_host_matrix S = rz_host_matrix_create(arena, (int)X.cols, (int)Y.cols);
    convert_elements(S, X.type, host, false);
    rz_arena_free_all(&scratch);
    return S;
}

void rz_multivector_combine(ritz_context *ctx, ritz_dense X, rz_host_matrix C, ritz_dense Y)
{
    rz_arena scratch = {ctx};
    int64_t count = (int64_t)C.rows * C.cols;
    void *host = rz_arena_allocate_host(&scratch, count, ritz_type_size(X.type));
    convert_elements(C, X.type, host, true);
    const void *device_copy = rz_arena_duplicate(&scratch, host, count, ritz_type_size(X.type));
    rz_gemm(ctx, ritz_real(1), rz_plain(rz_get_columns(X, 0, C.rows)),
            rz_plain(ritz_view(X.type, device_copy, C.rows, C.cols, RITZ_COLUMN_MAJOR, 0)),
            ritz_real(0), rz_get_columns(Y, 0, C.cols));
    rz_arena_free_all(&scratch);
}
