/* Makes an OpenMP loop of each kernel that follows, for the scalar type RZ_TYPE. */
#include "backend/cpu/kernel_loops.h"
#include "core/kernel.h"

/* Whether `sum` now holds the sums of all ranks. */
static inline bool has_global_sums(const ritz_context *ctx, int64_t n, double sum[RZ_MAX_SUMS])
{
    if (n == RZ_ONLY_FINISH)
        memcpy(sum, ctx->communicator.sums, RZ_MAX_SUMS * sizeof *sum);
    else if (ctx->communicator.sums)
        memcpy(ctx->communicator.sums, sum, RZ_MAX_SUMS * sizeof *sum);
    return n == RZ_ONLY_FINISH || !ctx->communicator.sums;
}

#define END_QUEUE(finish, SUMS) finish(&own, sum)
#define END_SHARE(finish, SUMS)       \
    if (has_global_sums(ctx, n, sum)) \
    finish(&own, sum)
#define END_AWAIT(finish, SUMS) memcpy(ctx->reduction_result, sum, sizeof sum)
#define END_GATHER END_AWAIT
#define END_LED(lead, SUMS) (*(int *)ctx->stop = lead(&own))
#define END_LEAVE(finish, SUMS)      \
    for (int s = 0; s < (SUMS); s++) \
    own.parts[s].part[0] = sum[s]

/* The private copies tell the compiler that stores change neither the arguments nor the sums. */
#define RZ_SKELETON(mode, shape, name, Args, prepare, row, SUMS, MAXIMA, finish)               \
    static rz_range_function *const name##_tuned;                                              \
    FLATTENED                                                                                  \
    static void name##_range(const void *arguments, int64_t begin, int64_t end, double *total) \
    {                                                                                          \
        const Args own = *(const Args *)arguments, *v = &own;                                  \
        double sum[(SUMS) + (MAXIMA) + 1] = {0};                                               \
        if (name##_tuned) {                                                                    \
            name##_tuned(arguments, begin, end, total);                                        \
            return;                                                                            \
        }                                                                                      \
        FOR_##shape(row);                                                                      \
        memcpy(total, sum, ((SUMS) + (MAXIMA)) * sizeof *sum);                                 \
    }                                                                                          \
    void RZ_TYPED(rz_##name##_cpu)(ritz_context * ctx, int64_t n, const void *arguments)       \
    {                                                                                          \
        Args own = *(const Args *)arguments;                                                   \
        double sum[RZ_MAX_SUMS];                                                               \
        prepare(&own);                                                                         \
        if (!rz_parallel(ctx, name##_range, &own, rz_max(n, 0), SUMS, MAXIMA, sum))            \
            return;                                                                            \
        END_##mode(finish, SUMS);                                                              \
    }
