/* CG with one exchange between thread blocks in an iteration, by predicting the next rho and then
 * recomputing it (Meurant, 1987; Chen and Carson, 2020). With z = M r and w = M q:
 *
 *     q = A p,  and the sums  p^H q,  rho = r^H z,  z^H q,  w^H q,  and the norms of r,
 *     alpha = rho / p^H q,  beta = (rho - 2 alpha z^H q + alpha^2 w^H q) / rho,
 *     d += alpha p,  r -= alpha q,  p = z - alpha w + beta p
 *
 * A block sends z and w along with its sums, and computes p for its ghosts as their owners do. An
 * iteration is checked for convergence with the norms that the next one exchanges. */
#include "backend/cuda/block_exchange.cuh"
#include "solvers/krylov/cg/persistent_memory.cuh"

namespace
{

/* Launches stay short, as a GPU that drives a display ends long ones. */
constexpr int MAX_ITERATIONS = 4096;

/* Threads that the SpMV leaves idle still fetch ghosts, which wait in registers for alpha. */
constexpr int MIN_THREADS = 512, GHOSTS_PER_BATCH = 2560;

/* The sums go in pairs, and each of the first warps finishes one. The others fetch ghosts. */
enum { CURVATURE_AND_RHO, PREDICTION, NORMS, PAIRS };
constexpr int SUMMING_THREADS = PAIRS * WARP;
static_assert(2 * PAIRS * sizeof(SumMessage) == RZ_EXCHANGE_BYTES_PER_BLOCK);

struct RowUpdate {
    scalar z, w;
};
using RowMessage = Message<RowUpdate, real>;

__device__ SumMessage *get_sum_messages(const rz_persistent_args &v, unsigned round, int pair)
{
    return (SumMessage *)v.exchange + (round % 2 * PAIRS + pair) * RZ_MAX_PERSISTENT_BLOCKS;
}

__device__ RowMessage *get_row_messages(const rz_persistent_args &v, unsigned round)
{
    return (RowMessage *)get_sum_messages(v, 1, PAIRS) + round % 2 * v.rows;
}

/* Every block keeps the whole state, and makes the same decisions. */
struct State {
    cg_scalars scalars[2]; /* by the round's parity */
    rz_convergence_state convergence;
    double2 prediction; /* z^H q and w^H q */
    double inverse_rho;
    double2 warp_sums[PAIRS][WARP];
};

__device__ RowUpdate compute_row_update(const cg_args &local, unsigned i, scalar q)
{
    double s = get_row_scale(&local, i);
    return {fused_io_load(&local.io, i, local.r[i], s, 1), fused_io_load(&local.io, i, q, s, 1)};
}

/* The SpMV's view of the vectors. */
struct Direction : PlainPanel {
    using Sum = Pack<1>;
    const BlockData &data;

    __device__ Sum load(unsigned j) const
    {
        return {BlockData::at(j)};
    }
    __device__ void store(unsigned i, Sum sum, Extras)
    {
        data.q[i - data.first] = sum.of[0];
    }
};

/* Sends z and w of each row, and stores each warp's partial sums. */
__device__ __forceinline__ void send_row_updates(const rz_persistent_args &v, const BlockData &data,
                                                 const cg_args &local, State &state, unsigned round)
{
    if (threadIdx.x / WARP * WARP >= data.count)
        return;
    double sum[PAIRS][2] = {};
#pragma unroll 2
    for (unsigned i = threadIdx.x; i < data.count; i += blockDim.x) {
        scalar p = data.p[i], q = data.q[i], r = data.r[i];
        RowUpdate update = compute_row_update(local, i, q);
        RowMessage::pack(update, round).send(get_row_messages(v, round) + data.first + i);
        sum[CURVATURE_AND_RHO][0] += inner(p, q);
        sum[CURVATURE_AND_RHO][1] += inner(update.z, r);
        sum[PREDICTION][0] += inner(update.z, q);
        sum[PREDICTION][1] += inner(update.w, q);
        add_squares(sum[NORMS], local.weight, r, get_row_scale(&local, i));
    }
    double total[PAIRS];
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair++)
        total[pair] = sum_by_parity({sum[pair][0], sum[pair][1]});
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair++)
        if (threadIdx.x % WARP < 2)
            ((double *)&state.warp_sums[pair][threadIdx.x / WARP])[threadIdx.x % WARP] =
                total[pair];
}

__device__ __forceinline__ void finish_sums(const rz_persistent_args &v, const BlockData &data,
                                            const cg_args &local, State &state, unsigned round)
{
    unsigned pair = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    bool has_part = lane * WARP < min(data.count, blockDim.x);
    double2 part = warp_sum(has_part ? state.warp_sums[pair][lane] : double2{});
    double2 sum =
        sum_over_blocks<RZ_MAX_PERSISTENT_BLOCKS>(get_sum_messages(v, round, pair), round, part);
    if (lane)
        return;
    cg_scalars s = state.scalars[(round + 1) % 2];
    if (pair == CURVATURE_AND_RHO) {
        retire_iteration(&s);
        s.curvature = sum.x;
        s.rho = s.rho_used = sum.y;
        compute_alpha(&local, &s);
        state.scalars[round % 2] = s;
        state.inverse_rho = 1 / s.rho;
    } else if (pair == PREDICTION) {
        state.prediction = sum;
    } else if (round > 0) {
        double square[] = {sum.x, sum.y};
        update_convergence(&state.convergence, square, s.alpha, get_last_beta(&s));
    }
}

struct Coefficients {
    real alpha, beta;

    /* The owner and the readers of a row must round identically, so every FMA is explicit. */
    __device__ scalar direction(RowMessage message, scalar p) const
    {
        auto combined = [&](real z, real w, real old) { return fma(beta, old, fma(-alpha, w, z)); };
        RowUpdate update = message.unpack();
        return RZ_FROM_PARTS(combined(real_part(update.z), real_part(update.w), real_part(p)),
                             combined(imag_part(update.z), imag_part(update.w), imag_part(p)));
    }
};

/* As many of a thread's ghosts as its registers hold. */
template <int N>
struct Ghosts {
    RowMessage message[N];
    scalar *p[N];

    static __device__ unsigned get_ghost_index(unsigned first, int u)
    {
        return first + threadIdx.x - SUMMING_THREADS + u * (blockDim.x - SUMMING_THREADS);
    }
    __device__ void fetch(const rz_persistent_args &v, const BlockData &data, unsigned first,
                          unsigned round)
    {
        const RowMessage *from[N];
#pragma unroll
        for (int u = 0; u < N; u++) {
            unsigned g = get_ghost_index(first, u);
            unsigned row = data.ghost[min(g, data.ghosts - 1)];
            from[u] = g < data.ghosts ? get_row_messages(v, round) + row : nullptr;
            p[u] = &BlockData::at(row);
        }
        receive(message, from, round);
    }
    __device__ void update_directions(const BlockData &data, unsigned first, Coefficients c) const
    {
        scalar next[N];
#pragma unroll
        for (int u = 0; u < N; u++)
            if (get_ghost_index(first, u) < data.ghosts)
                next[u] = c.direction(message[u], *p[u]);
#pragma unroll
        for (int u = 0; u < N; u++)
            if (get_ghost_index(first, u) < data.ghosts)
                *p[u] = next[u];
    }
};

/* Returns false, with nothing changed but q, if the iteration before was the last. */
template <class Spmv>
__device__ __forceinline__ bool iterate(const rz_persistent_args &v, const BlockData &data,
                                        const cg_args &local, State &state, unsigned round)
{
    Direction panel = {{}, data};
    Spmv::multiply(v, data, panel);
    __syncthreads();
    send_row_updates(v, data, local, state, round);
    __syncthreads();

    constexpr int BATCH = GHOSTS_PER_BATCH / Spmv::threads / (sizeof(scalar) > 8 ? 2 : 1);
    bool fetches = threadIdx.x - SUMMING_THREADS < data.ghosts;
    Ghosts<BATCH> ghosts;
    if (fetches)
        ghosts.fetch(v, data, 0, round);
    else if (threadIdx.x < SUMMING_THREADS)
        finish_sums(v, data, local, state, round);
    __syncthreads();

    double alpha = state.scalars[round % 2].alpha;
    if (state.convergence.stop || state.scalars[round % 2].breakdown || round == MAX_ITERATIONS)
        return false;
    double rho_decrease = alpha * (2 * state.prediction.x - alpha * state.prediction.y);
    Coefficients c = {(real)alpha, (real)fmax(1 - rho_decrease * state.inverse_rho, 0.0)};
    for (unsigned first = 0; fetches;) {
        ghosts.update_directions(data, first, c);
        first += BATCH * (blockDim.x - SUMMING_THREADS);
        if (first >= data.ghosts)
            break;
        ghosts.fetch(v, data, first, round);
    }
    for (unsigned i = threadIdx.x; i < data.count; i += blockDim.x) {
        scalar p = data.p[i], q = data.q[i], r = data.r[i], d = data.d[i];
        data.p[i] = c.direction(RowMessage::pack(compute_row_update(local, i, q), round), p);
        data.d[i] = d + c.alpha * p;
        data.r[i] = r - c.alpha * q;
    }
    __syncthreads();
    return true;
}

template <class Spmv>
__global__ void __launch_bounds__(Spmv::threads, 1)
    persistent_cg(const __grid_constant__ rz_persistent_args v)
{
    __shared__ State state;
    if (v.trial_fits)
        return;
    const cg_args &global = v.cg;
    const BlockData data = BlockData::create<Spmv>(v);
    data.assign_pages(v);
    for (unsigned i = threadIdx.x; i < data.count; i += blockDim.x) {
        data.r[i] = global.r[data.first + i];
        data.p[i] = global.p[data.first + i];
        data.d[i] = global.d[data.first + i];
        data.scale[i] = global.scale ? global.scale[data.first + i] : 0;
    }
    for (unsigned g = threadIdx.x; g < data.ghosts; g += blockDim.x)
        BlockData::at(data.ghost[g]) = global.p[data.ghost[g]];
    if (threadIdx.x == 0) {
        state.scalars[1] = *global.scalars;
        state.convergence = *global.convergence;
        if (blockIdx.x)
            state.convergence.history = nullptr;
    }
    __syncthreads();

    cg_args local = global;
    local.convergence = &state.convergence;
    local.r = data.r;
    local.scale = global.scale ? data.scale : nullptr;
    local.io.z = nullptr;
    local.weight = state.convergence.weight;
    unsigned round = 0;
    while (iterate<Spmv>(v, data, local, state, round))
        round++;

    for (unsigned i = threadIdx.x; i < data.count; i += blockDim.x) {
        global.r[data.first + i] = data.r[i];
        global.p[data.first + i] = data.p[i];
        global.d[data.first + i] = data.d[i];
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        *global.scalars = state.scalars[(round + 1) % 2];
        *global.convergence = state.convergence;
        if (!state.convergence.stop)
            global.convergence->stop = state.scalars[round % 2].breakdown;
    }
}

template <class Spmv>
__global__ void __launch_bounds__(Spmv::threads, 1)
    measure_shared_memory(const __grid_constant__ rz_persistent_args v)
{
    BlockData data = BlockData::create<Spmv>(v);
    if (threadIdx.x == 0)
        atomicMax((unsigned *)v.exchange, data.bytes());
}

template <class Spmv>
void launch_kernel(ritz_context *ctx, void (*kernel)(rz_persistent_args),
                   const rz_persistent_args &v)
{
    int64_t pass_count = rz_ceil_div(v.lanes, Spmv::threads);
    int64_t threads = rz_max(rz_ceil_div(v.lanes, pass_count * WARP) * WARP, MIN_THREADS);
    void *arguments[] = {(void *)&v};
    cudaStream_t stream = ctx->gpu->stream;
    rz_gpu_allow_shared(ctx, (const void *)kernel, v.shared_bytes);
    if (ctx->status)
        return;
    cudaError_t error =
        v.is_size_query
            ? cudaLaunchKernel((const void *)kernel, v.blocks, (unsigned)threads, arguments,
                               v.shared_bytes, stream)
            : cudaLaunchCooperativeKernel((const void *)kernel, v.blocks, (unsigned)threads,
                                          arguments, v.shared_bytes, stream);
    if (v.trial_fits &&
        (error == cudaErrorCooperativeLaunchTooLarge || error == cudaErrorNotSupported)) {
        cudaGetLastError();
        *v.trial_fits = false;
    } else {
        rz_cuda_ok(ctx, error);
    }
}

} // namespace

extern "C" void RZ_TYPED(rz_persistent_cg_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_persistent_args &v = *(const rz_persistent_args *)arguments;
    rz_fill_bytes(ctx, v.exchange, 0, v.exchange_bytes);
    dispatch_spmv(v, [&](auto tag) {
        using Spmv = typename decltype(tag)::type;
        launch_kernel<Spmv>(ctx,
                            v.is_size_query ? measure_shared_memory<Spmv> : persistent_cg<Spmv>, v);
    });
}
