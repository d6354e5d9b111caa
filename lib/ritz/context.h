/* Status codes, and the context: the device, stream and memory that every other object uses. */
#ifndef RITZ_CONTEXT_H
#define RITZ_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RITZ_API extern "C" __attribute__((visibility("default")))
#else
#define RITZ_API __attribute__((visibility("default")))
#endif

/* The result of a call. After a failure, ritz_error() returns the cause. */
typedef enum ritz_status {
    RITZ_OK,               /* success */
    RITZ_NOT_CONVERGED,    /* the best answer so far was still stored */
    RITZ_BAD_INPUT,        /* an argument is invalid */
    RITZ_OUT_OF_MEMORY,    /* a host or device allocation failed */
    RITZ_DEVICE_FAILURE,   /* the GPU, one of its libraries or the transport failed */
    RITZ_FILE_FAILURE,     /* a file could not be opened, read or written */
    RITZ_CALLBACK_FAILURE, /* an operator's callback returned nonzero */
    RITZ_INTERRUPTED       /* by the context's interrupt handler */
} ritz_status;

/* The back end of a context. */
typedef enum ritz_device {
    RITZ_DEVICE_AUTO, /* the GPU if one is usable, else the CPU */
    RITZ_DEVICE_CPU,  /* every array must then be in host memory */
    RITZ_DEVICE_GPU   /* never falls back */
} ritz_device;

/* Options of ritz_context_create(). Zero selects each default. */
typedef struct ritz_context_options {
    ritz_device device; /* the back end */

    /* The CUDA device index. 0 means the calling thread's current device, unless gpu_is_explicit.
     * Calls on the context never change the caller's current device. */
    int gpu;

    /* A cudaStream_t to queue work on; by default one that is ordered with stream 0. */
    void *stream;
    bool gpu_is_explicit; /* gpu = 0 means device 0 */
} ritz_context_options;

/* The result of ritz_context_describe(). */
typedef struct ritz_context_info {
    ritz_device device;          /* RITZ_DEVICE_CPU or RITZ_DEVICE_GPU */
    int gpu;                     /* the CUDA device index */
    const char *name;            /* such as "NVIDIA H200"; lives as long as the context */
    void *stream;                /* the cudaStream_t in use; null on the CPU */
    size_t bytes;                /* device memory that the context's objects hold now */
    size_t peak_bytes;           /* maximum of `bytes` since the context was created or trimmed */
    const char *fallback_reason; /* why RITZ_DEVICE_AUTO chose the CPU; else null */
} ritz_context_info;

/* An opaque context. It and its objects are for one thread at a time. */
typedef struct ritz_context ritz_context;

/* Returns the library's version, such as "0.1.0". */
RITZ_API const char *ritz_version(void);

/* Returns the calling thread's current CUDA device, or -1 if there is no GPU or no driver. */
RITZ_API int ritz_get_current_gpu(void);

/* Creates a context in `*ctx`. `options` may be NULL. Even after a failure `*ctx` can be passed to
 * ritz_error(), and must be destroyed. */
RITZ_API ritz_status ritz_context_create(ritz_context **ctx, const ritz_context_options *options);

/* Destroys `ctx`, whose objects must be destroyed first. Like every destroy function, it ignores
 * NULL. */
RITZ_API void ritz_context_destroy(ritz_context *ctx);

/* Returns the device, stream and memory use of `ctx`. */
RITZ_API ritz_context_info ritz_context_describe(const ritz_context *ctx);

/* Receives the `user` pointer that it was installed with. Returning true makes the running call
 * fail with RITZ_INTERRUPTED. Its outputs are then undefined, and the context's objects remain
 * usable. The handler must not call Ritz on the same context. */
typedef bool ritz_interrupt_handler(void *user);

/* Makes long calls on `ctx` poll `handler` with `user`, on the calling thread and at most every 20
 * ms. NULL removes the handler. On a distributed context it is not polled during Krylov iterations;
 * use a ritz_monitor to stop those. */
RITZ_API void ritz_context_set_interrupt_handler(ritz_context *ctx, ritz_interrupt_handler *handler,
                                                 void *user);

/* Returns the pool of freed GPU memory to the driver, and resets `peak_bytes`. */
RITZ_API ritz_status ritz_context_trim(ritz_context *ctx);

/* Returns the cause of the last call's failure, or "". The string is valid until the next call on
 * `ctx`. */
RITZ_API const char *ritz_error(const ritz_context *ctx);

/* Waits for the work queued on `ctx`. Results in host memory are always complete when a call
 * returns; results in device memory are complete in the order of the context's stream. */
RITZ_API ritz_status ritz_wait(ritz_context *ctx);

/* Allocates `bytes` bytes on the context's device and stores the address in `*pointer`, for
 * programs that do not call CUDA themselves. Destroying `ctx` frees what remains. */
RITZ_API ritz_status ritz_allocate(ritz_context *ctx, void **pointer, size_t bytes);

/* Frees `pointer`, which came from ritz_allocate() on `ctx`. */
RITZ_API void ritz_free(ritz_context *ctx, void *pointer);

/* Copies `bytes` bytes from `from` to `to`. Each may be in host or device memory. */
RITZ_API ritz_status ritz_copy(ritz_context *ctx, void *to, const void *from, size_t bytes);

#endif
