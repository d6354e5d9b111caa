/* Sums that a kernel left on the device, over all ranks. */
#include "comm/global_kernel.h"

typedef struct {
    double *sums; /* RZ_MAX_PARTIAL_SUMS apart; each is in as many parts as the kernel has rows */
    int count;
} total_args;

enum { MAX_TOTALS = 3 };

ROW void total_row(const total_args *v, int64_t part, double *sum)
{
    RZ_UNROLL
    for (int s = 0; s < MAX_TOTALS; s++)
        if (s < v->count) {
            sum[s] += v->sums[s * RZ_MAX_PARTIAL_SUMS + part];
            v->sums[s * RZ_MAX_PARTIAL_SUMS + part] = 0;
        }
}

ROW void total_finish(const total_args *v, const double *sum)
{
    RZ_UNROLL
    for (int s = 0; s < MAX_TOTALS; s++)
        if (s < v->count)
            v->sums[s * RZ_MAX_PARTIAL_SUMS] = sum[s];
}
RZ_LOOP_KERNEL(INDEX, total_parts, total_args, NOTHING, total_row, MAX_TOTALS, total_finish)
