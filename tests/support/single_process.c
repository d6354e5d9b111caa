/* The unit tests run in one process. */
#include "tests/support/harness.h"

ritz_status open_context(ritz_device device)
{
    return ritz_context_create(&ctx, &(ritz_context_options){.device = device});
}

void close_context(bool passed)
{
    (void)passed;
    ritz_context_destroy(ctx);
}
