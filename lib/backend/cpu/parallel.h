/* The OpenMP loop under every CPU kernel. */
#ifndef RZ_CPU_PARALLEL_H
#define RZ_CPU_PARALLEL_H

#include "core/context.h"

/* Processes items [begin, end), accumulating sums and maxima in `sum` as an RZ_REDUCTION does. */
typedef void rz_range_function(const void *arguments, int64_t begin, int64_t end, double *sum);

/* Splits n items into ranges that depend on n alone, so the bits of `total` do not depend on the
 * number of threads. Polls the interrupt handler unless ctx is null; returns false if interrupted.
 */
bool rz_parallel(ritz_context *ctx, rz_range_function *function, const void *arguments, int64_t n,
                 int sum_count, int maximum_count, double total[RZ_MAX_SUMS]);

#endif
