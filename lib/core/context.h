/* The context, and its sticky error. After a failure, queued work is dropped, allocations return
 * null and read-backs give zeros, so code tests ctx->status only before the host uses a result. */
#ifndef RZ_CORE_CONTEXT_H
#define RZ_CORE_CONTEXT_H

#include "core/arena.h"
#include "ritz/ranks.h"

enum { RZ_MAX_SUMS = 12 };

typedef struct {
    double of[RZ_MAX_SUMS];
} rz_reduction;

/* Zeros unless the context is distributed: see comm/collectives.h. */
typedef struct {
    ritz_transport transport;
    bool failure_is_shared; /* all ranks hold the error in `status` */
    double *sums;           /* on the device: an RZ_LOOP_KERNEL's sums, for the allreduce */
    ritz_message *messages; /* capacity for one to and one from each rank */
} rz_communicator;

typedef struct rz_backend rz_backend;
typedef struct rz_loop rz_loop;

struct ritz_context {
    const rz_backend *backend;
    struct rz_gpu *gpu; /* the CUDA back end's state; null on the CPU */
    ritz_context_info info;
    int multiprocessors;  /* of the GPU, */
    size_t shared_memory; /* and the bytes of it that a thread block may have */
    ritz_status status;
    char message[1024];
    char fallback_reason[256];
    rz_communicator communicator;

    struct {
        ritz_interrupt_handler *handler;
        void *user;
        double poll_interval, next_poll_time; /* in seconds */
        int deferral_depth; /* while positive, a running CPU kernel is not interrupted */
    } interrupt;

    rz_arena user_arena;               /* from ritz_allocate(), and the communicator's */
    double *reduction_result;          /* host memory for the result of an RZ_REDUCTION */
    rz_loop *recording;                /* the loop whose body is being recorded */
    const int *stop;                   /* the running loop's stop flag, on the device */
    int64_t allocations_until_failure; /* for tests: if positive, that allocation from now fails */
    size_t memory_limit;               /* for tests: if positive, the size of the device's memory */
};

/* Begins a public call: clears the last error. */
RZ_C void rz_begin_call(ritz_context *ctx);

/* Makes the context's GPU current until the end of the enclosing block, and then restores the
 * caller's device. Every public call that uses the device needs it. ctx may be null. */
#define RZ_DEVICE_SCOPE(ctx) \
    __attribute__((cleanup(rz_leave_device), unused)) rz_device_scope scope_ = rz_enter_device(ctx)

typedef struct {
    ritz_context *ctx; /* null if there is nothing to restore */
    int saved_state;   /* the back end's */
} rz_device_scope;

RZ_C rz_device_scope rz_enter_device(ritz_context *ctx);
RZ_C void rz_leave_device(const rz_device_scope *scope);

/* Polls the interrupt handler, which may set RITZ_INTERRUPTED. Returns whether the call has failed.
 * Allocations and recorded loops poll; other long host loops call this, on the calling thread only.
 * CPU kernels use backend/cpu/interrupt.h. */
RZ_C bool rz_poll_interrupt(ritz_context *ctx);

/* Records the first failure of a call, and returns the call's status. */
RZ_C ritz_status rz_set_error(ritz_context *ctx, ritz_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* If the call has failed with this status, puts "subject: " before its message. */
RZ_C void rz_prefix_error(ritz_context *ctx, ritz_status status, const char *subject);

/* Clears the error if it has this status, so that a fallback can run. Returns whether it did. */
RZ_C bool rz_clear_error(ritz_context *ctx, ritz_status status);

/* Seconds on a monotonic clock, for reports. No algorithmic choice depends on it. */
RZ_C double rz_get_time(void);

#endif
