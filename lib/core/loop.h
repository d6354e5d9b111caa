/* Queued work, and loops that run without the host.
 *
 * A solver records the body of its loop once. The back end replays the recording (CUDA as a graph)
 * until a kernel sets the stop flag; from then on kernels return at once. So a body only queues
 * kernels: it cannot allocate, copy or read back, and its host branches are taken once. */
#ifndef RZ_CORE_LOOP_H
#define RZ_CORE_LOOP_H

#include "core/context.h"

/* Work for one back end on n items. */
typedef void rz_kernel(ritz_context *ctx, int64_t n, const void *arguments);

/* Queues a kernel, or adds it to the body being recorded, with a copy of its arguments. */
RZ_C void rz_launch(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                    size_t size);

/* Likewise for work that needs the host on every pass, such as a callback: no graph is made. */
RZ_C void rz_launch_on_host(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                            size_t size);

/* Likewise for work that another library queues, such as cuBLAS: it is launched between graphs. */
RZ_C void rz_launch_external(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                             size_t size);

/* A recorded loop. Initialize it with zeros. */
struct rz_loop {
    rz_arena arena;
    struct rz_call *first, *last;
    int calls;
    bool needs_host;

    /* Null unless ranks communicate in the body. They start and leave such a loop together. */
    bool (*allreduce_or)(ritz_context *ctx, bool local);
    const int *stop;
    void *compiled; /* the back end's */
};

/* Replaces the loop's body by what is queued between these two calls. `stop` is on the device. */
RZ_C void rz_loop_begin(ritz_context *ctx, rz_loop *loop, const int *stop);
RZ_C void rz_loop_end(rz_loop *loop);

/* Repeats the body until *stop is non-zero, which a kernel's finish or lead function must ensure. A
 * lead's flag may be left negated. */
RZ_C void rz_loop_run(rz_loop *loop);

RZ_C void rz_loop_destroy(rz_loop *loop);

/* For back ends: queues the body once. Returns false if the host saw the stop flag on the way. */
RZ_C bool rz_loop_queue_pass(const rz_loop *loop);

/* For back ends: runs one call of the body. */
RZ_C void rz_loop_invoke(const rz_loop *loop, const struct rz_call *call);

/* For back ends: polls the interrupt handler between passes, and returns whether the call has
 * failed. Ranks cannot report a failure from inside a collective loop, so that is never
 * interrupted. */
RZ_C bool rz_loop_has_failed(const rz_loop *loop);

#endif
