/* Switches the calling thread to a context's GPU, and back. The driver's context stack restores the
 * caller's state exactly, where cudaSetDevice() would replace a green context by the primary one,
 * and would initialise a device that the caller never used. */
#include "backend/cuda/gpu.cuh"

#include <cuda.h>
#include <dlfcn.h>

namespace
{

/* The driver is not linked, so that the library loads on a machine without one. */
void *find_driver_symbol(const char *name)
{
    static void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    return library ? dlsym(library, name) : nullptr;
}

/* cuda.h maps some names to versioned symbols, so the argument is expanded first. */
#define SYMBOL_NAME(function) #function
#define DRIVER_FUNCTION(function) (decltype(&function))find_driver_symbol(SYMBOL_NAME(function))

struct Driver {
    decltype(&cuCtxPushCurrent) push_context = DRIVER_FUNCTION(cuCtxPushCurrent);
    decltype(&cuCtxPopCurrent) pop_context = DRIVER_FUNCTION(cuCtxPopCurrent);
    decltype(&cuDevicePrimaryCtxRetain) retain_primary = DRIVER_FUNCTION(cuDevicePrimaryCtxRetain);
    decltype(&cuStreamGetGreenCtx) get_green_context = DRIVER_FUNCTION(cuStreamGetGreenCtx);
    decltype(&cuCtxFromGreenCtx) convert_green_context = DRIVER_FUNCTION(cuCtxFromGreenCtx);
};

const Driver &get_driver()
{
    static const Driver driver;
    return driver;
}

} // namespace

/* Like the runtime, this retains the primary context for the life of the process. Graph nodes run
 * in the context that was current when they were added, so a green stream needs its own. */
bool rz_gpu_find_driver_context(ritz_context *ctx, int device, cudaStream_t stream)
{
    const Driver &driver = get_driver();
    CUcontext *found = &ctx->gpu->driver_context;
    CUgreenCtx green = nullptr;
    bool is_green = stream && driver.get_green_context &&
                    driver.get_green_context(stream, &green) == CUDA_SUCCESS && green;
    CUresult result = is_green ? driver.convert_green_context(found, green)
                               : driver.retain_primary(found, device);
    return rz_cuda_ok(ctx, (cudaError_t)result); /* the two sets of error codes agree */
}

/* In the default capture mode, an allocation or a wait here would invalidate a stream capture on
 * another thread of the program. */
void rz_gpu_enter(rz_device_scope *scope)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    if (get_driver().push_context(scope->ctx->gpu->driver_context) != CUDA_SUCCESS) {
        scope->ctx = nullptr; /* the context is gone, so the call's first CUDA function fails */
        return;
    }
    cudaThreadExchangeStreamCaptureMode(&mode);
    scope->saved_state = mode;
}

void rz_gpu_leave(const rz_device_scope *scope)
{
    auto mode = (cudaStreamCaptureMode)scope->saved_state;
    cudaThreadExchangeStreamCaptureMode(&mode);
    get_driver().pop_context(nullptr);
}
