/* Interrupt polling inside one long CPU kernel, which may run on several threads. */
#ifndef RZ_CPU_INTERRUPT_H
#define RZ_CPU_INTERRUPT_H

#include "core/context.h"

#include <pthread.h>
#include <stdatomic.h>

/* Polling reads the clock, so a kernel processes at least this many items between polls. */
enum { RZ_MIN_ITEMS_PER_POLL = 4096 };

typedef struct {
    ritz_context *ctx; /* null if this kernel is not interruptible */
    pthread_t calling_thread;
    atomic_bool is_interrupted;
} rz_interrupt_poller;

/* Call it on the thread that called Ritz. ctx may be null. A loop body polls between passes
 * instead, because a rank cannot report a failure from inside it. */
static inline void rz_init_poller(rz_interrupt_poller *poller, ritz_context *ctx)
{
    bool is_enabled = ctx && ctx->interrupt.handler && !ctx->stop && !ctx->interrupt.deferral_depth;
    poller->ctx = is_enabled ? ctx : NULL;
    poller->calling_thread = pthread_self();
    atomic_init(&poller->is_interrupted, false);
}

/* Returns whether to abandon the kernel. Any thread may call it; only the calling thread polls the
 * handler, and only if `is_poll_due`. */
static inline bool rz_should_abort(rz_interrupt_poller *poller, bool is_poll_due)
{
    if (!poller->ctx)
        return false;
    if (is_poll_due && pthread_equal(pthread_self(), poller->calling_thread) &&
        rz_poll_interrupt(poller->ctx))
        atomic_store_explicit(&poller->is_interrupted, true, memory_order_relaxed);
    return atomic_load_explicit(&poller->is_interrupted, memory_order_relaxed);
}

#endif
