/* Dense products by cuBLAS. */
#include "backend/cuda/gpu.cuh"
#include "dense/gemm.h"

#include <cstring>
#include <cublas_v2.h>

template <class T, class Gemv, class Gemm>
static cublasStatus_t multiply(cublasHandle_t handle, const rz_blas_call &v, Gemv gemv, Gemm gemm)
{
    constexpr cublasOperation_t ops[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
    T alpha, beta, *a = (T *)v.a.data, *b = (T *)v.b.data, *c = (T *)v.c.data;
    memcpy(&alpha, &v.alpha, sizeof alpha);
    memcpy(&beta, &v.beta, sizeof beta);
    if (v.vector)
        return gemv(handle, ops[v.a.op], v.m, v.n, &alpha, a, v.a.stride, b, v.b.stride, &beta, c,
                    v.c.stride);
    return gemm(handle, ops[v.a.op], ops[v.b.op], v.m, v.n, v.k, &alpha, a, v.a.stride, b,
                v.b.stride, &beta, c, v.c.stride);
}

static cublasStatus_t multiply(cublasHandle_t handle, const rz_blas_call &v)
{
    switch (v.type) {
    case RITZ_DOUBLE:
        return multiply<double>(handle, v, cublasDgemv, cublasDgemm);
    case RITZ_FLOAT:
        return multiply<float>(handle, v, cublasSgemv, cublasSgemm);
    case RITZ_COMPLEX_DOUBLE:
        return multiply<cuDoubleComplex>(handle, v, cublasZgemv, cublasZgemm);
    default:
        return multiply<cuComplex>(handle, v, cublasCgemv, cublasCgemm);
    }
}

void rz_blas_gpu(ritz_context *ctx, int64_t, const void *arguments)
{
    if (cublasHandle_t handle = rz_cublas(ctx))
        rz_cublas_ok(ctx, multiply(handle, *(const rz_blas_call *)arguments));
}
