/* Scan and sort, on CUB. They have a file to themselves because it compiles slowly. */
#include "backend/cuda/gpu.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>

/* CUB is called once to size its workspace, and once to work. It would report an earlier failure on
 * this thread as its own, even one of a program that shares the runtime with a static Ritz. */
template <class Call>
static void with_workspace(rz_arena *scratch, Call call)
{
    size_t bytes = 0;
    cudaGetLastError();
    rz_cuda_ok(scratch->ctx, call(nullptr, bytes));
    void *workspace = rz_arena_allocate(scratch, 1, bytes);
    if (workspace)
        rz_cuda_ok(scratch->ctx, call(workspace, bytes));
}

void rz_gpu_scan(ritz_context *ctx, int64_t *counts, int64_t n)
{
    if (CUB_VERSION < 200700 && n >= INT32_MAX) /* its count is an int */
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "sorting %lld keys requires CUDA 12.8 or later; the limit is %d", (long long)n,
                     INT32_MAX - 1);
    rz_arena scratch = {ctx};
    with_workspace(&scratch, [&](void *workspace, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(workspace, bytes, counts, n + 1, ctx->gpu->stream);
    });
    rz_arena_free_all(&scratch);
}

template <class T>
static void sort_pairs(ritz_context *ctx, T *keys, T *values, int64_t n, int bits)
{
    rz_arena scratch = {ctx};
    cub::DoubleBuffer<T> key(keys, (T *)rz_arena_allocate(&scratch, n, sizeof(T)));
    cub::DoubleBuffer<T> value(values, (T *)rz_arena_allocate(&scratch, n, sizeof(T)));
    with_workspace(&scratch, [&](void *workspace, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(workspace, bytes, key, value, n, 0, bits,
                                               ctx->gpu->stream);
    });
    if (key.Current() != keys) {
        rz_copy(ctx, keys, key.Current(), n * sizeof(T));
        rz_copy(ctx, values, value.Current(), n * sizeof(T));
    }
    rz_arena_free_all(&scratch);
}

void rz_gpu_sort(ritz_context *ctx, void *keys, void *values, int64_t n, size_t width, int bits)
{
    if (width == sizeof(uint32_t))
        sort_pairs(ctx, (uint32_t *)keys, (uint32_t *)values, n, bits);
    else
        sort_pairs(ctx, (uint64_t *)keys, (uint64_t *)values, n, bits);
}
