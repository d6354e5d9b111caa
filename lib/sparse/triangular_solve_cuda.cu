/* Triangular solves by cuSPARSE's SpSV. */
#include "backend/cuda/gpu.cuh"
#include "dense/gemm.h"
#include "sparse/triangular_solve.h"

#include <cusparse.h>

struct rz_gpu_triangular_analysis {
    cusparseSpMatDescr_t T;
    cusparseDnVecDescr_t b, x;
    cusparseSpSVDescr_t solve;
    cudaDataType type;
    alignas(16) rz_blas_scalar one;
};

/* The analysis reads no vector, so any array serves until a solve sets the real ones. */
static bool describe(ritz_context *ctx, const rz_triangular_system *triangle, int32_t *start)
{
    rz_gpu_triangular_analysis *own = triangle->analysis;
    const rz_csr &T = triangle->T;
    cusparseFillMode_t fill = triangle->upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    auto ok = [ctx](cusparseStatus_t status) { return rz_cusparse_ok(ctx, status); };
    return ok(cusparseCreateCsr(&own->T, T.rows, T.cols, T.nonzero_count, start, T.column_indices,
                                T.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, own->type)) &&
           ok(cusparseSpMatSetAttribute(own->T, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill)) &&
           ok(cusparseSpMatSetAttribute(own->T, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                        sizeof diagonal)) &&
           ok(cusparseCreateDnVec(&own->b, T.rows, T.values, own->type)) &&
           ok(cusparseCreateDnVec(&own->x, T.rows, T.values, own->type)) &&
           ok(cusparseSpSV_createDescr(&own->solve));
}

void rz_gpu_triangular_analyze(rz_arena *arena, rz_triangular_system *triangle, int32_t *start)
{
    ritz_context *ctx = arena->ctx;
    auto *own = triangle->analysis = (rz_gpu_triangular_analysis *)rz_arena_allocate_host(
        arena, 1, sizeof(rz_gpu_triangular_analysis));
    cusparseHandle_t handle = own ? rz_cusparse(ctx) : nullptr;
    if (!handle)
        return;
    own->type = DATA_TYPES[triangle->T.type];
    own->one = rz_blas_scalar_of({1, 0}, triangle->T.type);
    size_t bytes = 0;
    if (!describe(ctx, triangle, start) ||
        !rz_cusparse_ok(ctx,
                        cusparseSpSV_bufferSize(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &own->one,
                                                own->T, own->b, own->x, own->type,
                                                CUSPARSE_SPSV_ALG_DEFAULT, own->solve, &bytes)))
        return;
    if (void *buffer = rz_arena_allocate(arena, (int64_t)bytes, 1)) /* the solves go on using it */
        rz_cusparse_ok(ctx, cusparseSpSV_analysis(handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                                  &own->one, own->T, own->b, own->x, own->type,
                                                  CUSPARSE_SPSV_ALG_DEFAULT, own->solve, buffer));
}

void rz_gpu_triangular_solve(ritz_context *ctx, int64_t, const void *arguments)
{
    const auto &v = *(const rz_triangular_solve_args *)arguments;
    const rz_gpu_triangular_analysis *own = v.system.analysis;
    cusparseHandle_t handle = rz_cusparse(ctx);
    if (handle && rz_cusparse_ok(ctx, cusparseDnVecSetValues(own->b, (void *)v.b)) &&
        rz_cusparse_ok(ctx, cusparseDnVecSetValues(own->x, v.x)))
        rz_cusparse_ok(ctx, cusparseSpSV_solve(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &own->one,
                                               own->T, own->b, own->x, own->type,
                                               CUSPARSE_SPSV_ALG_DEFAULT, own->solve));
}

void rz_gpu_triangular_destroy(rz_triangular_system *triangle)
{
    const rz_gpu_triangular_analysis *own = triangle->analysis;
    if (own->solve)
        cusparseSpSV_destroyDescr(own->solve);
    if (own->x)
        cusparseDestroyDnVec(own->x);
    if (own->b)
        cusparseDestroyDnVec(own->b);
    if (own->T)
        cusparseDestroySpMat(own->T);
}
