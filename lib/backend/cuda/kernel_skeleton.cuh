/* Makes a CUDA kernel of each definition that follows, for the scalar type RZ_TYPE. */
#include "backend/cuda/grid.cuh"
#include "core/kernel.h"

/* An RZ_LEADER_KERNEL's first block leads, and does no rows. */
enum Mode { QUEUE_MODE, SHARE_MODE, AWAIT_MODE, GATHER_MODE, LEAVE_MODE, LED_MODE };

/* These stream, and need the threads to keep the memory busy; their bookkeeping may spill. */
constexpr int resident_blocks(Mode mode)
{
    return mode == LEAVE_MODE ? resident(8) : mode == LED_MODE ? resident(6) : 0;
}

#define FOR_ROWS _Pragma("unroll 1") for (int64_t i = thread; i < n; i += threads)

/* An RZ_PARTIAL_SUMS_KERNEL iterates backwards: it starts on what the kernel before it left in the
 * cache, and ends on what the next one starts with. */
#define FOR_PREPARED                                                                             \
    int64_t stride = backwards ? -threads : threads;                                             \
    int64_t first = backwards                                                                    \
                        ? rz_ceil_div(n, WARP) * WARP - WARP - thread + 2 * (threadIdx.x % WARP) \
                        : thread;                                                                \
    _Pragma("unroll 1") for (int64_t i = backwards && first >= n ? first + stride : first;       \
                             (uint64_t)i < (uint64_t)rz_max(n, 0); i += stride)

#define FOR_LANES                                                                           \
    int size = 1 << lane_bits, own = threadIdx.x & (size - 1);                              \
    rz_lanes lanes = {own, size, ALL_LANES >> (WARP - size) << (threadIdx.x % WARP - own)}; \
    _Pragma("unroll 1") for (int64_t i = thread >> lane_bits; i < n; i += threads >> lane_bits)

/* Each warp takes an equal run of entries, so that reads coalesce however long the rows are. */
#define FOR_ENTRIES                                                                        \
    int64_t run = rz_ceil_div(n, threads) * WARP, first = thread / WARP * run;             \
    int64_t k = first + threadIdx.x % WARP, end = rz_min(first + run, n);                  \
    _Pragma("unroll 1") for (int64_t i = k < end ? rz_csr_find_row(&v->A, k) : 0; k < end; \
                             k += WARP) if ((i = rz_csr_advance_to_row(&v->A, i, k)) >= 0)

/* Arguments are read where they lie, in constant memory, unless `prepare` needs a copy. */
#define ARGUMENTS_ROWS(Args, prepare) const Args *v = &arguments
#define ARGUMENTS_LANES ARGUMENTS_ROWS
#define ARGUMENTS_ENTRIES ARGUMENTS_ROWS
#define ARGUMENTS_PREPARED(Args, prepare) \
    Args copy = arguments, *v = &copy;    \
    prepare(v)

#define LANE_BITS_ROWS 0
#define LANE_BITS_PREPARED 0
#define LANE_BITS_ENTRIES 0
#define LANE_BITS_LANES lane_bits_for(arguments.usual, n)

#define BEGIN_QUEUE(lead)
#define BEGIN_SHARE(finish)
#define BEGIN_AWAIT(lead)
#define BEGIN_GATHER(lead)
#define BEGIN_LEAVE(lead)
#define BEGIN_LED(lead)  \
    if (blockIdx.x == 0) \
    return set_stop_flag(grid, flag > 0 ? 0 : lead(&arguments))

#define END_QUEUE(finish, SUMS, N)   \
    if (reduced<SUMS, N>(grid, sum)) \
    finish(v, sum), grid.publish_stop()
#define END_SHARE(finish, SUMS, N)                                              \
    if (reduced<SUMS, N>(grid, sum) && has_global_sums<N>(sum, result_sums, n)) \
    finish(v, sum), grid.publish_stop()
#define END_AWAIT(finish, SUMS, N)   \
    if (reduced<SUMS, N>(grid, sum)) \
        for (int s = 0; s < N; s++)  \
    result_sums[s] = sum[s]
#define END_GATHER END_AWAIT
#define END_LEAVE(finish, SUMS, N) grid.leave<SUMS>(sum, v->parts)
#define END_LED(lead, SUMS, N)

/* The flag is tested after `prepare`, so that their loads overlap. */
#define RZ_SKELETON(mode, shape, name, Args, prepare, row, SUMS, MAXIMA, finish)                \
    static __global__ void __launch_bounds__(KERNEL_THREADS, resident_blocks(mode##_MODE))      \
        RZ_TYPED(name)(Grid grid, int64_t n, const __grid_constant__ Args arguments,            \
                       int lane_bits, double *result_sums)                                      \
    {                                                                                           \
        constexpr int N = (SUMS) + (MAXIMA),                                                    \
                      leaders = mode##_MODE == LED_MODE ? KERNEL_THREADS : 0;                   \
        [[maybe_unused]] constexpr bool backwards = mode##_MODE == LEAVE_MODE;                  \
        int flag = grid.arrive();                                                               \
        BEGIN_##mode(finish);                                                                   \
        ARGUMENTS_##shape(Args, prepare);                                                       \
        if (leaders ? flag > 0 : !grid.may_run(flag))                                           \
            return;                                                                             \
        int64_t thread = thread_in_grid() - leaders, threads = threads_in_grid() - leaders;     \
        double sum[N + 1] = {};                                                                 \
        FOR_##shape row;                                                                        \
        END_##mode(finish, SUMS, N);                                                            \
    }                                                                                           \
    extern "C" void RZ_TYPED(rz_##name##_gpu)(ritz_context * ctx, int64_t n, const void *given) \
    {                                                                                           \
        const Args &arguments = *(const Args *)given;                                           \
        int lane_bits = LANE_BITS_##shape;                                                      \
        int64_t blocks =                                                                        \
            rz_ceil_div(rz_max(n, 0) << lane_bits, KERNEL_THREADS) + (mode##_MODE == LED_MODE); \
        double *result_sums =                                                                   \
            mode##_MODE == SHARE_MODE ? ctx->communicator.sums : ctx->reduction_result;         \
        launch(ctx, RZ_TYPED(name), {blocks, KERNEL_THREADS}, n, arguments, lane_bits,          \
               result_sums);                                                                    \
    }

#pragma nv_diag_suppress declared_but_not_referenced /* what this header's kernels do not need */

/* Two items per lane keep more rows in flight, once there are rows enough to fill the GPU. */
[[maybe_unused]] static int lane_bits_for(int64_t usual, int64_t rows)
{
    return (int)rz_min(rz_count_bits(usual) - (rows * usual > 1 << 19), rz_count_bits(WARP));
}

template <int SUMS, int N>
static __device__ bool reduced(const Grid &grid, double *sum)
{
    if constexpr (N > 0)
        return grid.reduce<SUMS, N>(sum);
    else
        return false;
}

/* Whether `sum` now holds the sums of all ranks. `shared` is null if there are no others. */
template <int N>
static __device__ bool has_global_sums(double *sum, double *shared, int64_t n)
{
    for (int s = 0; s < N && shared; s++)
        if (n == RZ_ONLY_FINISH)
            sum[s] = shared[s];
        else
            shared[s] = sum[s];
    return !shared || n == RZ_ONLY_FINISH;
}

ROW void set_stop_flag(const Grid &grid, int flag)
{
    if (flag && is_leader()) {
        *grid.stop = -flag;
        *grid.stopped = 1;
    }
}
