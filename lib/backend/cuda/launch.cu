/* Sizes a kernel's grid, and launches the kernel or adds it to the graph being built. */
#include "backend/cuda/grid.cuh"

/* The limit holds for all threads of the process, so it is only ever set to the maximum. */
void rz_gpu_allow_shared(ritz_context *ctx, const void *kernel, size_t bytes)
{
    cudaFuncAttributes attributes;
    if (bytes > 32 << 10 && rz_cuda_ok(ctx, cudaFuncGetAttributes(&attributes, kernel)) &&
        (size_t)attributes.maxDynamicSharedSizeBytes < bytes)
        rz_cuda_ok(ctx,
                   cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        (int)(ctx->shared_memory - attributes.sharedSizeBytes)));
}

static unsigned compute_block_count(ritz_context *ctx, const void *kernel, Shape shape)
{
    int resident = 1;
    if (shape.blocks > ctx->multiprocessors)
        rz_cuda_ok(ctx, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel,
                                                                      shape.threads, shape.shared));
    int64_t limit =
        rz_min(MAX_SUMMING_BLOCKS, rz_max(resident, 1) * ctx->multiprocessors * shape.waves);
    limit = rz_max(limit / shape.multiple, 1) * shape.multiple;
    return (unsigned)rz_max(1, rz_min(shape.blocks, limit));
}

void rz_gpu_launch(ritz_context *ctx, const void *kernel, Shape shape, void **arguments)
{
    const rz_gpu *gpu = ctx->gpu;
    rz_gpu_allow_shared(ctx, kernel, shape.shared);
    dim3 grid(compute_block_count(ctx, kernel, shape)), block(shape.threads);
    if (ctx->status)
        return;

    /* Blocks that start early go to any free multiprocessor, which spreads a large grid unevenly.
     */
    bool overlaps = gpu->overlaps && shape.blocks <= 2 * ctx->multiprocessors;
    if (gpu->graph_builder) {
        rz_gpu_add_node(ctx, {(void *)kernel, grid, block, (unsigned)shape.shared, arguments},
                        overlaps);
        return;
    }
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {grid, block, shape.shared, gpu->stream, &overlap, overlaps};
    rz_cuda_ok(ctx, cudaLaunchKernelExC(&config, kernel, arguments));
}
