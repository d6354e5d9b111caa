#include "backend/cpu/parallel.h"

#include "backend/cpu/interrupt.h"

#include <omp.h>

enum { MAX_RANGES = 256, MIN_RANGE = 512, MIN_RANGES_FOR_THREADS = 8 };

static void run_range(rz_interrupt_poller *poller, rz_range_function *function,
                      const void *arguments, int64_t n, int r, int range_count,
                      double partial[RZ_MAX_SUMS])
{
    int64_t begin = n * r / range_count, end = n * (r + 1) / range_count;
    for (int s = 0; s < RZ_MAX_SUMS; s++)
        partial[s] = 0;
    if (!rz_should_abort(poller, begin / RZ_MIN_ITEMS_PER_POLL != end / RZ_MIN_ITEMS_PER_POLL))
        function(arguments, begin, end, partial);
}

bool rz_parallel(ritz_context *ctx, rz_range_function *function, const void *arguments, int64_t n,
                 int sum_count, int maximum_count, double total[RZ_MAX_SUMS])
{
    double partial[MAX_RANGES][RZ_MAX_SUMS];
    int range_count = (int)rz_min(MAX_RANGES, rz_ceil_div(n, MIN_RANGE));

    /* With several ranks a kernel may overlap a halo exchange, which must be completed. */
    rz_interrupt_poller poller;
    rz_init_poller(&poller, ctx && ctx->communicator.transport.ranks == 0 ? ctx : NULL);
    if (range_count >= MIN_RANGES_FOR_THREADS && omp_get_max_threads() > 1) {
#pragma omp parallel for schedule(static)
        for (int r = 0; r < range_count; r++)
            run_range(&poller, function, arguments, n, r, range_count, partial[r]);
    } else { /* even a parallel region with one thread costs a system call */
        for (int r = 0; r < range_count; r++)
            run_range(&poller, function, arguments, n, r, range_count, partial[r]);
    }
    for (int s = 0; s < RZ_MAX_SUMS; s++) {
        total[s] = 0;
        for (int r = 0; r < range_count && s < sum_count + maximum_count; r++)
            if (s < sum_count)
                total[s] += partial[r][s];
            else if (partial[r][s] > total[s])
                total[s] = partial[r][s];
    }
    return !rz_should_abort(&poller, false);
}
