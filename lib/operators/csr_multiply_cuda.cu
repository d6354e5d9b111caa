/* SpMV and SpMM with a matrix that is used once, by cuSPARSE. */
#include "operators/csr_multiply.h"

#include "backend/cuda/gpu.cuh"
#include "dense/gemm.h"

#include <cusparse.h>
#include <initializer_list>

namespace
{

/* What SpMV and SpMM share. It keeps cuSPARSE's first failure, and frees what it holds. */
struct Call {
    ritz_context *ctx;
    cusparseHandle_t handle;
    cusparseStatus_t status = CUSPARSE_STATUS_SUCCESS;
    cusparseOperation_t op;
    cudaDataType type;
    rz_blas_scalar alpha, beta;
    cusparseSpMatDescr_t A = nullptr;
    rz_arena scratch;

    Call(ritz_context *context, const rz_csr_multiply_args &v)
        : ctx(context), handle(rz_cusparse(context)), type(DATA_TYPES[v.csr.type]),
          alpha(rz_blas_scalar_of(v.alpha, v.csr.type)),
          beta(rz_blas_scalar_of(v.beta, v.csr.type)), scratch{context}
    {
        const ritz_csr &M = v.csr;
        bool conjugated = v.op == RITZ_CONJUGATE_TRANSPOSE && rz_is_complex(M.type);
        op = conjugated ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
             : v.op     ? CUSPARSE_OPERATION_TRANSPOSE
                        : CUSPARSE_OPERATION_NON_TRANSPOSE;
        cusparseIndexType_t width = M.column ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
        ok(cusparseCreateCsr(&A, M.rows, M.cols, v.entries, starts(M), columns(M), (void *)M.values,
                             width, width,
                             M.base ? CUSPARSE_INDEX_BASE_ONE : CUSPARSE_INDEX_BASE_ZERO, type));
    }

    ~Call()
    {
        if (A)
            cusparseDestroySpMat(A);
        rz_arena_free_all(&scratch);
    }

    bool ok(cusparseStatus_t latest = CUSPARSE_STATUS_SUCCESS)
    {
        status = status ? status : latest;
        return !status && !ctx->status;
    }

    void *buffer(size_t bytes)
    {
        return bytes ? rz_arena_allocate(&scratch, 1, bytes) : nullptr;
    }

    static void *starts(const ritz_csr &M)
    {
        return M.row_start ? (void *)M.row_start : (void *)M.row_start64;
    }

    static void *columns(const ritz_csr &M)
    {
        return M.column ? (void *)M.column : (void *)M.column64;
    }
};

void multiply_vector(Call &c, ritz_dense X, ritz_dense Y)
{
    cusparseDnVecDescr_t x = nullptr, y = nullptr;
    size_t bytes = 0;
    if (c.ok(cusparseCreateDnVec(&x, X.rows, X.data, c.type)) &&
        c.ok(cusparseCreateDnVec(&y, Y.rows, Y.data, c.type)) &&
        c.ok(cusparseSpMV_bufferSize(c.handle, c.op, &c.alpha, c.A, x, &c.beta, y, c.type,
                                     CUSPARSE_SPMV_ALG_DEFAULT, &bytes)))
        if (void *buffer = c.buffer(bytes); c.ok())
            c.ok(cusparseSpMV(c.handle, c.op, &c.alpha, c.A, x, &c.beta, y, c.type,
                              CUSPARSE_SPMV_ALG_DEFAULT, buffer));
    for (cusparseDnVecDescr_t vector : {x, y})
        if (vector)
            cusparseDestroyDnVec(vector);
}

/* The view in this order: itself, or else its transpose. */
cusparseStatus_t describe(cusparseDnMatDescr_t *matrix, ritz_dense view, ritz_order order)
{
    rz_strides strides = rz_get_strides(view);
    bool same = view.order == order;
    return cusparseCreateDnMat(matrix, same ? view.rows : view.cols, same ? view.cols : view.rows,
                               view.order == RITZ_ROW_MAJOR ? strides.row : strides.column,
                               view.data, DATA_TYPES[view.type],
                               order == RITZ_ROW_MAJOR ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

void multiply_matrix(Call &c, ritz_dense X, ritz_dense Y)
{
    cusparseDnMatDescr_t x = nullptr, y = nullptr;
    cusparseOperation_t op_x =
        X.order == Y.order ? CUSPARSE_OPERATION_NON_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE;
    size_t bytes = 0;
    if (c.ok(describe(&x, X, Y.order)) && c.ok(describe(&y, Y, Y.order)) &&
        c.ok(cusparseSpMM_bufferSize(c.handle, c.op, op_x, &c.alpha, c.A, x, &c.beta, y, c.type,
                                     CUSPARSE_SPMM_ALG_DEFAULT, &bytes)))
        if (void *buffer = c.buffer(bytes); c.ok())
            c.ok(cusparseSpMM(c.handle, c.op, op_x, &c.alpha, c.A, x, &c.beta, y, c.type,
                              CUSPARSE_SPMM_ALG_DEFAULT, buffer));
    for (cusparseDnMatDescr_t matrix : {x, y})
        if (matrix)
            cusparseDestroyDnMat(matrix);
}

/* Given more columns than a grid can be high, SpMM may do nothing and report success. The groups
 * stay aligned, and none is a single column. */
void multiply_in_groups(Call &c, ritz_dense X, ritz_dense Y)
{
    constexpr int64_t GROUP = 1 << 15;
    for (int64_t first = 0, count; first < Y.cols && c.ok(); first += count) {
        count = Y.cols - first < 2 * GROUP ? Y.cols - first : GROUP;
        multiply_matrix(c, rz_get_columns(X, first, count), rz_get_columns(Y, first, count));
    }
}

bool is_aligned(const void *array)
{
    return (uintptr_t)array % 16 == 0;
}

/* In CUDA 12, SpMV may fault on a Y that is not aligned. */
bool suits_spmv(const rz_csr_multiply_args &v)
{
    return rz_get_strides(v.X).row == 1 && rz_get_strides(v.Y).row == 1 &&
           (CUDART_VERSION >= 13000 || is_aligned(v.Y.data));
}

/* SpMM mishandles arrays that are not aligned. */
bool suits_spmm(const rz_csr_multiply_args &v)
{
    return is_aligned(v.X.data) && is_aligned(v.Y.data) && is_aligned(v.csr.values) &&
           is_aligned(Call::starts(v.csr)) && is_aligned(Call::columns(v.csr));
}

} // namespace

bool rz_cusparse_multiply(ritz_context *ctx, const rz_csr_multiply_args *v)
{
    bool vectors = v->Y.cols == 1; /* SpMM may ignore the stride of a single column */
    if (!(vectors ? suits_spmv : suits_spmm)(*v))
        return false;
    Call call(ctx, *v);
    if (call.ok())
        (vectors ? multiply_vector : multiply_in_groups)(call, v->X, v->Y);
    if (call.status == CUSPARSE_STATUS_NOT_SUPPORTED)
        return false;
    rz_cusparse_ok(ctx, call.status);
    return true;
}
