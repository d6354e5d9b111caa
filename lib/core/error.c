/* The context's sticky error, and interrupt polling. */
#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double INTERRUPT_POLL_SECONDS = 0.02;

void rz_begin_call(ritz_context *ctx)
{
    rz_clear_error(ctx, ctx->status);
    if (!ctx->backend)
        rz_set_error(ctx, RITZ_BAD_INPUT, "argument ctx is unusable: ritz_context_create() failed");
}

ritz_status rz_set_error(ritz_context *ctx, ritz_status status, const char *format, ...)
{
    if (ctx->status)
        return ctx->status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ctx->message, sizeof ctx->message, format, arguments);
    va_end(arguments);
    return ctx->status = status;
}

void rz_prefix_error(ritz_context *ctx, ritz_status status, const char *subject)
{
    if (ctx->status != status)
        return;
    char cause[sizeof ctx->message];
    memcpy(cause, ctx->message, sizeof cause);
    snprintf(ctx->message, sizeof ctx->message, "%.100s: %.900s", subject, cause);
}

bool rz_clear_error(ritz_context *ctx, ritz_status status)
{
    if (ctx->status != status)
        return false;
    ctx->status = RITZ_OK;
    ctx->message[0] = '\0';
    ctx->communicator.failure_is_shared = false;
    return true;
}

void ritz_context_set_interrupt_handler(ritz_context *ctx, ritz_interrupt_handler *handler,
                                        void *user)
{
    if (ctx) {
        ctx->interrupt.handler = handler;
        ctx->interrupt.user = user;
        ctx->interrupt.poll_interval = INTERRUPT_POLL_SECONDS;
    }
}

bool rz_poll_interrupt(ritz_context *ctx)
{
    if (ctx->interrupt.handler && !ctx->status && rz_get_time() >= ctx->interrupt.next_poll_time) {
        if (ctx->interrupt.handler(ctx->interrupt.user))
            rz_set_error(ctx, RITZ_INTERRUPTED, "the call was interrupted");
        else
            ctx->interrupt.next_poll_time = rz_get_time() + ctx->interrupt.poll_interval;
    }
    return ctx->status;
}

const char *ritz_error(const ritz_context *ctx)
{
    return ctx ? ctx->message
               : "argument ctx is NULL: ritz_context_create() may have run out of host memory";
}
