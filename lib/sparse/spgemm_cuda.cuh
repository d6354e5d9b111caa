/* The general SpGEMM kernels, for the rows that spgemm_cuda.cu does not merge. */
#ifndef RZ_SPARSE_SPGEMM_CUDA_CUH
#define RZ_SPARSE_SPGEMM_CUDA_CUH

#include "backend/cuda/grid.cuh"
#include "sparse/spgemm.h"

/* Sets C's row lengths while it has no columns, and then its columns. */
void rz_hash_pattern(ritz_context *ctx, const rz_spgemm_args &v);

/* Sets the values on C's pattern. */
void RZ_TYPED(rz_sum_on_pattern)(ritz_context *ctx, const rz_spgemm_args &v);

#endif
