/* NVIDIA's libraries: their failures, and their handles. A handle takes milliseconds to make, so it
 * waits for its first use. */
#include "backend/cuda/gpu.cuh"

#include <cublas_v2.h>
#include <cusparse.h>

bool rz_cuda_ok(ritz_context *ctx, cudaError_t error)
{
    if (error) {
        cudaGetLastError();
        rz_set_error(ctx,
                     error == cudaErrorMemoryAllocation ? RITZ_OUT_OF_MEMORY : RITZ_DEVICE_FAILURE,
                     "CUDA failed: %s", cudaGetErrorString(error));
    }
    return !ctx->status;
}

bool rz_cublas_ok(ritz_context *ctx, int status)
{
    if (status)
        rz_set_error(
            ctx, status == CUBLAS_STATUS_ALLOC_FAILED ? RITZ_OUT_OF_MEMORY : RITZ_DEVICE_FAILURE,
            "cuBLAS failed: %s", cublasGetStatusString((cublasStatus_t)status));
    return !ctx->status;
}

bool rz_cusparse_ok(ritz_context *ctx, int status)
{
    if (status)
        rz_set_error(
            ctx, status == CUSPARSE_STATUS_ALLOC_FAILED ? RITZ_OUT_OF_MEMORY : RITZ_DEVICE_FAILURE,
            "cuSPARSE failed: %s", cusparseGetErrorString((cusparseStatus_t)status));
    return !ctx->status;
}

cublasHandle_t rz_cublas(ritz_context *ctx)
{
    rz_gpu *gpu = ctx->gpu;
    bool ready = (gpu->cublas || rz_cublas_ok(ctx, cublasCreate(&gpu->cublas))) &&
                 rz_cublas_ok(ctx, cublasSetStream(gpu->cublas, gpu->stream));
    return ready ? gpu->cublas : nullptr;
}

cusparseHandle_t rz_cusparse(ritz_context *ctx)
{
    rz_gpu *gpu = ctx->gpu;
    bool ready = (gpu->cusparse || rz_cusparse_ok(ctx, cusparseCreate(&gpu->cusparse))) &&
                 rz_cusparse_ok(ctx, cusparseSetStream(gpu->cusparse, gpu->stream));
    return ready ? gpu->cusparse : nullptr;
}

void rz_close_libraries(rz_gpu *gpu)
{
    if (gpu->cublas)
        cublasDestroy(gpu->cublas);
    if (gpu->cusparse)
        cusparseDestroy(gpu->cusparse);
}
