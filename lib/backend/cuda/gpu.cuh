/* The CUDA back end's state, and how its kernels are launched. */
#ifndef RZ_CUDA_GPU_CUH
#define RZ_CUDA_GPU_CUH

#include "core/context.h"

#include <cuda_runtime.h>

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int MAX_SUMMING_BLOCKS = 8192;

/* For each ritz_type. */
constexpr cudaDataType DATA_TYPES[] = {CUDA_R_64F, CUDA_R_32F, CUDA_C_64F, CUDA_C_32F};

struct rz_gpu {
    struct CUctx_st *driver_context; /* the device's primary context, or the stream's green one */
    cudaStream_t stream, own, side;
    struct GraphBuilder *graph_builder; /* if not null, launches become nodes of its graph */
    cudaEvent_t replay_events[2], fork_event;
    cudaMemPool_t pool;
    bool overlaps; /* a kernel can start while the one before it ends (sm_90) */

    double *partial_sums; /* RZ_MAX_SUMS x MAX_SUMMING_BLOCKS */
    unsigned *arrived;    /* blocks that have stored their partial sums */
    int *stopped;         /* host memory: the running loop's stop flag, and two snapshots of it */

    struct cublasContext *cublas;
    struct cusparseContext *cusparse;
};

/* Each records a failure in the context, and returns true on success. */
bool rz_cuda_ok(ritz_context *ctx, cudaError_t error);
bool rz_cublas_ok(ritz_context *ctx, int status);
bool rz_cusparse_ok(ritz_context *ctx, int status);

/* Handles are made on first use and set to the current stream. Null after a failure. */
struct cublasContext *rz_cublas(ritz_context *ctx);
struct cusparseContext *rz_cusparse(ritz_context *ctx);
void rz_close_libraries(rz_gpu *gpu);

/* Sets gpu->driver_context for a device and the caller's stream, which may be null. */
bool rz_gpu_find_driver_context(ritz_context *ctx, int device, cudaStream_t stream);

/* Adds a kernel node behind the last one. With `overlaps`, it may start before that one ends. */
void rz_gpu_add_node(ritz_context *ctx, const cudaKernelNodeParams &node, bool overlaps);

/* Parts of the back-end interface. */
void rz_gpu_enter(rz_device_scope *scope);
void rz_gpu_leave(const rz_device_scope *scope);
void rz_gpu_run_loop(ritz_context *ctx, rz_loop *loop);
void rz_gpu_destroy_graphs(ritz_context *ctx, rz_loop *loop);
void rz_gpu_scan(ritz_context *ctx, int64_t *counts, int64_t n);
void rz_gpu_sort(ritz_context *ctx, void *keys, void *values, int64_t n, size_t width, int bits);

#endif
