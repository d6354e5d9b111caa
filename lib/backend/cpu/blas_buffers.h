/* Address space for the host BLAS. */
#ifndef RZ_CPU_BLAS_BUFFERS_H
#define RZ_CPU_BLAS_BUFFERS_H

#include "core/context.h"

/* Makes sure that this many threads can call the host's level 2 and 3 BLAS at once, or sets
 * RITZ_OUT_OF_MEMORY. Returns the status. */
RZ_C ritz_status rz_reserve_blas_buffers(ritz_context *ctx, int thread_count);

#endif
