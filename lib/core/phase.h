/* Named phases of a call: NVTX ranges for a GPU profiler, and host times for reports. */
#ifndef RZ_CORE_PHASE_H
#define RZ_CORE_PHASE_H

#include "core/backend.h"

typedef struct {
    ritz_context *ctx;
    double *seconds, start_time;
} rz_phase;

/* The rest of the enclosing block is this phase. Its time is added to *seconds, unless that is
 * null. It does not wait for the GPU, so a timed phase should end with a read-back. */
#define RZ_PHASE_SCOPE(ctx, name, seconds)                           \
    __attribute__((cleanup(rz_end_phase), unused)) rz_phase phase_ = \
        rz_begin_phase(ctx, name, seconds)

static inline rz_phase rz_begin_phase(ritz_context *ctx, const char *name, double *seconds)
{
    if (ctx->gpu)
        ctx->backend->push_range(name);
    return (rz_phase){ctx, seconds, seconds ? rz_get_time() : 0};
}

static inline void rz_end_phase(const rz_phase *phase)
{
    if (phase->seconds)
        *phase->seconds += rz_get_time() - phase->start_time;
    if (phase->ctx->gpu)
        phase->ctx->backend->pop_range();
}

#endif
