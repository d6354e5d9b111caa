/* The back-end interface on CUDA: the device, its stream and its memory. */
#include "backend/cuda/gpu.cuh"
#include "core/backend.h"
#include "core/loop.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <nvtx3/nvToolsExt.h>

namespace
{

/* That a copy in two dimensions takes: cudaDeviceProp::memPitch. */
constexpr size_t MAX_PITCH = INT32_MAX;

struct State : rz_gpu {
    char name[256];
};

void close(ritz_context *ctx)
{
    RZ_DEVICE_SCOPE(ctx);
    rz_gpu *gpu = ctx->gpu;
    if (gpu->stream)
        cudaStreamSynchronize(gpu->stream);
    rz_close_libraries(gpu);
    cudaFree(gpu->partial_sums);
    cudaFreeHost(ctx->reduction_result);
    for (cudaEvent_t event : {gpu->replay_events[0], gpu->replay_events[1], gpu->fork_event})
        if (event)
            cudaEventDestroy(event);
    for (cudaStream_t stream : {gpu->own, gpu->side})
        if (stream)
            cudaStreamDestroy(stream);
    if (gpu->pool)
        cudaMemPoolDestroy(gpu->pool);
    free(gpu);
    ctx->gpu = nullptr;
}

void *allocate(ritz_context *ctx, size_t bytes)
{
    void *pointer = nullptr;
    cudaError_t error = cudaMallocFromPoolAsync(&pointer, bytes, ctx->gpu->pool, ctx->gpu->stream);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError(); /* the caller reports it, with the size */
    else
        rz_cuda_ok(ctx, error);
    return error ? nullptr : pointer;
}

void free_memory(ritz_context *ctx, void *pointer)
{
    RZ_DEVICE_SCOPE(ctx);
    cudaFreeAsync(pointer, ctx->gpu->stream);
}

void trim(ritz_context *ctx)
{
    rz_cuda_ok(ctx, cudaMemPoolTrimTo(ctx->gpu->pool, 0));
}

bool on_device(ritz_context *ctx, const void *pointer)
{
    cudaPointerAttributes is = {};
    return pointer && rz_cuda_ok(ctx, cudaPointerGetAttributes(&is, pointer)) &&
           (is.type == cudaMemoryTypeManaged ||
            (is.type == cudaMemoryTypeDevice && is.device == ctx->info.gpu));
}

void wait(ritz_context *ctx)
{
    rz_cuda_ok(ctx, cudaStreamSynchronize(ctx->gpu->stream));
}

void copy(ritz_context *ctx, void *to, size_t to_pitch, const void *from, size_t from_pitch,
          size_t bytes, size_t lines)
{
    cudaStream_t stream = ctx->gpu->stream;
    if (lines > 1 && to_pitch <= MAX_PITCH && from_pitch <= MAX_PITCH)
        rz_cuda_ok(ctx, cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, lines,
                                          cudaMemcpyDefault, stream));
    else
        for (size_t line = 0; line < lines; line++)
            rz_cuda_ok(ctx, cudaMemcpyAsync((char *)to + line * to_pitch,
                                            (const char *)from + line * from_pitch, bytes,
                                            cudaMemcpyDefault, stream));
    if (!on_device(ctx, to) || !on_device(ctx, from))
        wait(ctx);
}

void fill(ritz_context *ctx, void *to, int byte, size_t bytes)
{
    rz_cuda_ok(ctx, cudaMemsetAsync(to, byte, bytes, ctx->gpu->stream));
}

void *current_stream(ritz_context *ctx)
{
    return ctx->gpu->stream;
}

void order_streams(ritz_context *ctx, cudaStream_t before, cudaStream_t after)
{
    rz_cuda_ok(ctx, cudaEventRecord(ctx->gpu->fork_event, before));
    rz_cuda_ok(ctx, cudaStreamWaitEvent(after, ctx->gpu->fork_event));
}

void *fork_stream(ritz_context *ctx)
{
    order_streams(ctx, ctx->gpu->stream, ctx->gpu->side);
    return ctx->gpu->side;
}

void join_stream(ritz_context *ctx)
{
    order_streams(ctx, ctx->gpu->side, ctx->gpu->stream);
}

void push_range(const char *name)
{
    nvtxRangePushA(name);
}

void pop_range()
{
    nvtxRangePop();
}

const rz_backend backend = {
    .enter = rz_gpu_enter,
    .leave = rz_gpu_leave,
    .close = close,
    .allocate = allocate,
    .free = free_memory,
    .trim = trim,
    .on_device = on_device,
    .copy = copy,
    .fill = fill,
    .wait = wait,
    .run_loop = rz_gpu_run_loop,
    .destroy_graphs = rz_gpu_destroy_graphs,
    .stream = current_stream,
    .fork = fork_stream,
    .join = join_stream,
    .push_range = push_range,
    .pop_range = pop_range,
    .scan = rz_gpu_scan,
    .sort = rz_gpu_sort,
};

/* Its attributes tell whether, and for which architecture, this build runs on the device. */
__global__ void probe() {}

bool inspect_device(ritz_context *ctx, State *gpu)
{
    cudaDeviceProp device;
    cudaFuncAttributes built;
    if (!rz_cuda_ok(ctx, cudaGetDeviceProperties(&device, ctx->info.gpu)))
        return false;
    if (cudaError_t error = cudaFuncGetAttributes(&built, probe))
        return !rz_set_error(ctx, RITZ_DEVICE_FAILURE,
                             "this build of Ritz cannot run on %s (sm_%d%d): %s", device.name,
                             device.major, device.minor, cudaGetErrorString(error));
    if (!device.memoryPoolsSupported)
        return !rz_set_error(ctx, RITZ_DEVICE_FAILURE, "%s does not support memory pools",
                             device.name);
    snprintf(gpu->name, sizeof gpu->name, "%s", device.name);
    ctx->multiprocessors = device.multiProcessorCount;
    ctx->shared_memory = device.sharedMemPerBlockOptin;
    gpu->overlaps = built.ptxVersion >= 90;
    return true;
}

bool create_queues(ritz_context *ctx, rz_gpu *gpu, void *callers_stream)
{
    cudaMemPoolProps memory = {cudaMemAllocationTypePinned};
    memory.location = {cudaMemLocationTypeDevice, ctx->info.gpu};
    uint64_t keep_all = UINT64_MAX;
    bool created =
        (callers_stream || rz_cuda_ok(ctx, cudaStreamCreate(&gpu->own))) &&
        rz_cuda_ok(ctx, cudaStreamCreateWithPriority(&gpu->side, cudaStreamNonBlocking, -1)) &&
        rz_cuda_ok(ctx, cudaEventCreateWithFlags(&gpu->fork_event, cudaEventDisableTiming)) &&
        rz_cuda_ok(ctx, cudaEventCreateWithFlags(&gpu->replay_events[0], cudaEventDisableTiming)) &&
        rz_cuda_ok(ctx, cudaEventCreateWithFlags(&gpu->replay_events[1], cudaEventDisableTiming)) &&
        rz_cuda_ok(ctx, cudaMemPoolCreate(&gpu->pool, &memory)) &&
        rz_cuda_ok(ctx,
                   cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    gpu->stream = callers_stream ? (cudaStream_t)callers_stream : gpu->own;
    return created;
}

bool create_sums(ritz_context *ctx, rz_gpu *gpu)
{
    size_t partials = RZ_MAX_SUMS * MAX_SUMMING_BLOCKS;
    if (!rz_cuda_ok(ctx, cudaMalloc(&gpu->partial_sums, (partials + 1) * sizeof(double))) ||
        !rz_cuda_ok(ctx,
                    cudaMallocHost(&ctx->reduction_result, (RZ_MAX_SUMS + 2) * sizeof(double))))
        return false;
    gpu->arrived = (unsigned *)(gpu->partial_sums + partials);
    gpu->stopped = (int *)(ctx->reduction_result + RZ_MAX_SUMS);
    return rz_cuda_ok(ctx, cudaMemsetAsync(gpu->arrived, 0, sizeof *gpu->arrived, gpu->stream));
}

bool initialize_device(ritz_context *ctx, State *gpu, void *callers_stream)
{
    RZ_DEVICE_SCOPE(ctx);
    return inspect_device(ctx, gpu) && create_queues(ctx, gpu, callers_stream) &&
           create_sums(ctx, gpu);
}

} // namespace

static int gpu_count()
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

bool ritz_gpu_uuid(int gpu, unsigned char uuid[16])
{
    cudaDeviceProp device;
    if (gpu < 0 || gpu >= gpu_count() || cudaGetDeviceProperties(&device, gpu) != cudaSuccess)
        return false;
    memcpy(uuid, &device.uuid, sizeof device.uuid);
    return true;
}

int ritz_get_current_gpu(void)
{
    int device;
    return cudaGetDevice(&device) == cudaSuccess ? device : -1;
}

void rz_gpu_open(ritz_context *ctx, const ritz_context_options *options)
{
    bool is_explicit = options->gpu || options->gpu_is_explicit;
    int device = is_explicit ? options->gpu : (int)rz_max(ritz_get_current_gpu(), 0);
    int device_count = 0;
    if (cudaError_t error = cudaGetDeviceCount(&device_count))
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "cannot use GPU %d: %s", device,
                     error == cudaErrorInsufficientDriver
                         ? "no driver for this CUDA version was found"
                         : cudaGetErrorString(error));
    if (device < 0 || device >= device_count)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "cannot use GPU %d: the device count is %d", device,
                     device_count);
    State *gpu = ctx->status ? nullptr : (State *)calloc(1, sizeof *gpu);
    if (!gpu) {
        rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
        return;
    }
    ctx->gpu = gpu;
    ctx->backend = &backend;
    ctx->info.gpu = device;
    if (!rz_gpu_find_driver_context(ctx, device, (cudaStream_t)options->stream))
        free(gpu);
    else if (!initialize_device(ctx, gpu, options->stream))
        close(ctx);
    else
        ctx->info = {RITZ_DEVICE_GPU, device, gpu->name, gpu->stream};
    if (ctx->status) {
        ctx->gpu = nullptr;
        ctx->backend = nullptr;
        ctx->reduction_result = nullptr;
        ctx->multiprocessors = 0;
        ctx->shared_memory = 0;
    }
}
