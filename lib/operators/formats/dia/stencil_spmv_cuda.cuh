/* The interface of stencil_spmv_cuda.cu, for spmv_cuda.cu. */
#ifndef RZ_DIA_STENCIL_SPMV_CUDA_CUH
#define RZ_DIA_STENCIL_SPMV_CUDA_CUH

#include "operators/formats/dia/layout.h"
#include "operators/formats/spmv_cuda.cuh"

/* With fewer, a row to each thread fills the GPU better. */
constexpr int MIN_ROWS_FOR_STRIPES = 100000;

void RZ_TYPED(rz_stencil_spmv)(ritz_context *ctx, const rz_dia_spmv_args &v);

#endif
